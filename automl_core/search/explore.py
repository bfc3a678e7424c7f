"""Putting a search's parts together, and running its trials."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, replace

from optuna.samplers import BaseSampler

from automl_core.recipe.goal import Goal
from automl_core.recipe.heldout import HeldOut
from automl_core.runs.folder import Run
from automl_core.search.budget import Budget
from automl_core.search.clock import Clock
from automl_core.search.driver import Driver, Progress
from automl_core.search.durations import TableSize
from automl_core.search.pilot import Pilot, choose_scored_rows
from automl_core.search.plan import Plan
from automl_core.search.portfolio import portfolio, within
from automl_core.search.proposer import Proposer, choose_sampler
from automl_core.search.schedule import Schedule
from automl_core.trials.workbench import Workbench
from automl_core.trials.workers.pool import Pool


@dataclass(frozen=True)
class Session:
    """One call of search or resume. `started` is when its time began, by `time.monotonic()`."""

    plan: Plan
    pool: Pool
    started: float
    report: Callable[[Progress], None] = lambda progress: None
    optuna_sampler: BaseSampler | None = None


def run_trials(
    run: Run,
    goal: Goal,
    session: Session,
    clock: Clock,
    n_trials: int | None,
    stop: threading.Event,
) -> None:
    """Until the time, the `n_trials` or the candidates are used up, or `stop` is set."""
    settings, task, pool = run.settings, run.task, session.pool
    space = session.plan.sized_space(task)
    starts = within(space, portfolio(space, settings, session.plan.inherited))
    budget = Budget(clock, TableSize.of(task, run.encoders[0]), space, settings.grid, pool.size)
    # A seed of its own for each resumption, or TPE would repeat its first proposals.
    seed = settings.random_state + len(run.records)
    withheld = run.manifest.withheld_models
    sampler = choose_sampler(session.optuna_sampler, space, seed, withheld, settings.grid)
    proposer = Proposer(space, goal, sampler)
    schedule = Schedule(
        starts, space, proposer, budget, run.records, n_trials=n_trials, grid=settings.grid
    )

    def workbench(held: HeldOut) -> Workbench:
        folder = run.task_folder.resolve()
        return Workbench(folder, held, run.encoders, goal, settings.random_state, settings.device)

    if not run.has_scored_rows:
        pilot = Pilot(starts, space, pool, budget, workbench)
        rows, notes = choose_scored_rows(task, settings.random_state, clock.total, pilot.predict)
        if notes:
            run.save_manifest(replace(run.manifest, notes=notes))
        run.save_scored_rows(rows)
    pool.share(workbench(run.held))
    clock.expect(len(run.held.y) * task.n_classes)
    Driver(run, space, goal, pool, budget, schedule, session.report).run(stop)

"""Starting a search, and resuming one."""

import hashlib
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from automl_core.errors import InputError
from automl_core.history.fitting import with_history
from automl_core.recipe.goal import Goal
from automl_core.report.facts import Facts
from automl_core.report.writing import rehearse, start_importances, write_report
from automl_core.runs.assemble import build_pipeline
from automl_core.runs.claim import check_unused, new_folder
from automl_core.runs.folder import Run
from automl_core.runs.manifest import Manifest
from automl_core.runs.outcome import conclude, goal_of
from automl_core.search.clock import Clock
from automl_core.search.driver import Progress
from automl_core.search.explore import Session, run_trials
from automl_core.search.joint import JointSpace
from automl_core.search.plan import Plan
from automl_core.settings import Settings
from automl_core.system.signals import stop_on_signal
from automl_core.table import Labels, Schema, save_table
from automl_core.task.given_folds import Split
from automl_core.task.likeness import like_new_rows
from automl_core.task.prepare import grades_of, prepare_task
from automl_core.task.source import Source
from automl_core.task.stakes import Stakes
from automl_core.task.task import Task
from automl_core.workflows.publish import publish

_LEAST_RESUMED_SECONDS = 10.0


def search(
    read: Callable[[], pd.DataFrame],
    out: Path | None,
    session: Session,
    splits: Sequence[Split] = (),
) -> Facts:
    """Nothing is written until the table and every option have been accepted."""
    plan, settings = session.plan, session.plan.settings
    if out is not None:
        check_unused(out)
    if settings.device == "cuda" and not session.pool.has_gpus():
        raise InputError(
            "--device cuda needs an NVIDIA GPU wherever trials run, and nvidia-smi lists none. "
            "Leave --device out."
        )
    table = read()
    task, plan = _prepare(table, plan, splits)
    session = replace(session, plan=plan)
    settings = plan.settings
    labels = Labels.from_state(task.labels)
    goal = Goal.resolve(settings.objective, plan.registry, task.class_counts, labels)

    with Run.create(out or new_folder()) as run:
        save_table(table, run.table_path)
        del table
        manifest = Manifest(
            settings=settings,
            plugins=plan.plugins(),
            inherited=plan.inherited,
            data_hash=_digest(task),
        )
        run.start(task, plan.registry.local_entries, manifest)
        del task  # From here on it is mapped from the folder.
        return _explore(run, goal, session, settings.seconds, settings.n_trials)


def _prepare(table: pd.DataFrame, plan: Plan, splits: Sequence[Split]) -> tuple[Task, Plan]:
    """The task, and the plan as the table changes it."""

    def prepare(settings: Settings) -> Task:
        return prepare_task(table, settings, plan.kinds, plan.space.features.text_use, splits)

    # Recorded, so that `--from` keeps the order of a `Categorical` for a file that cannot hold it.
    asked = replace(plan.settings, grades=grades_of(table, plan.settings))
    task, settings = like_new_rows(table, asked, prepare)
    if (miss_cost := settings.objective.miss_cost) is not None:
        # Refuses a bad column now.
        Stakes.fit(miss_cost, Source.of(table, settings), Schema.from_state(task.schema))
    if settings.entity:
        task = with_history(task, table, settings, plan.history_features())
    return task, replace(plan, settings=settings).suiting(task)


def resume(run: Run, session: Session, seconds: float | None, n_trials: int | None) -> Facts:
    """Add so many seconds or trials. With neither, use what is left of the run's own budget."""
    with run.locked():
        settings = run.settings
        replace(settings, time_budget=seconds, n_trials=n_trials)  # Refuses bad values.
        if run.manifest.teacher is not None:
            raise InputError(f"{run.folder} is distilled. Distil the run it came from again.")
        if run.manifest.only_trial is not None:
            raise InputError(f"{run.folder} holds one chosen trial. Resume the run it came from.")
        if seconds is None and n_trials is None:
            seconds, n_trials = _budget_left(run)
        elif settings.grid and n_trials:
            _extend_grid(run, session.plan.space, n_trials)
            session = replace(session, plan=replace(session.plan, settings=run.settings))
        return _explore(run, goal_of(run, session.plan.registry), session, seconds, n_trials)


def _explore(
    run: Run, goal: Goal, session: Session, seconds: float | None, n_trials: int | None
) -> Facts:
    clock = Clock(session.started, seconds)

    def report(progress: Progress) -> None:
        session.report(progress)
        if seconds is not None:
            clock.drawing_seconds = rehearse()

    with stop_on_signal() as stop:
        run_trials(run, goal, replace(session, report=report), clock, n_trials, stop)
        if stop.is_set():
            session.pool.close()  # Its trials are still running.
        outcome = conclude(run, goal)
        pipeline = build_pipeline(run, outcome.recipe, goal)
        seconds_left = 0.0 if stop.is_set() else clock.left
        importances = start_importances(run, pipeline, session.pool, seconds_left)
        facts = publish(run, session.plan.registry, goal, outcome, pipeline)
        write_report(facts, importances, clock.left)
    return facts


def _budget_left(run: Run) -> tuple[float | None, int | None]:
    settings, records = run.settings, run.records.values()
    seconds, n_trials = settings.seconds, settings.n_trials
    if n_trials is not None:
        n_trials = max(0, n_trials - sum(record.seconds > 0 for record in records))
    if seconds is not None:
        seconds -= max((record.finished_at for record in records), default=0.0)
        seconds = seconds if run.complete else max(seconds, _LEAST_RESUMED_SECONDS)
    return seconds, n_trials


def _extend_grid(run: Run, space: JointSpace, n_trials: int) -> None:
    """Give every pair enough further turns to hold so many more trials."""
    pairs = len(space.samplers) * len(space.models)
    total = pairs * math.ceil((len(run.records) + n_trials) / pairs)
    settings = replace(run.settings, n_trials=max(total, run.settings.n_trials or 0))
    run.save_manifest(replace(run.manifest, settings=settings))


def _digest(task: Task) -> str:
    digest = hashlib.sha256(repr((task.names, task.class_names)).encode())
    for array in (task.X, task.y):
        for start in range(0, len(array), 100_000):
            digest.update(array[start : start + 100_000].tobytes())
    for texts in task.texts.values():
        digest.update("\0".join(texts.pool).encode(errors="replace") + texts.codes.tobytes())
    return digest.hexdigest()

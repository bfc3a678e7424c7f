"""Search, resume and retune. The command and `AutoMLClassifier` both call these."""

import hashlib
import math
import signal
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import joblib
import pandas as pd

from automl_core.errors import InputError
from automl_core.files import atomic_file, write_bytes, write_json
from automl_core.finish.goal import Goal
from automl_core.leaderboard import Leaderboard, as_table
from automl_core.outcome import Outcome, build_pipeline, conclude, goal_of, save_predictions
from automl_core.pipeline import Pipeline
from automl_core.record import Record
from automl_core.registry import Registry
from automl_core.report.facts import Facts
from automl_core.report.writing import no_importances, start_importances, write_report
from automl_core.run import Run, check_unused, new_folder
from automl_core.scoring import on_all_cores
from automl_core.search.budget import Clock
from automl_core.search.driver import Driver, Progress
from automl_core.search.joint import JointSpace
from automl_core.search.plan import Plan
from automl_core.space import table_caps
from automl_core.spreadsheet import csv_bytes
from automl_core.summary import summarise
from automl_core.table import Labels, save_table
from automl_core.task.prepare import prepare_task
from automl_core.task.task import Task
from automl_core.trial import scored
from automl_core.workers.pool import Pool

_LEAST_RESUMED_SECONDS = 10.0


@dataclass(frozen=True)
class Sitting:
    """One process's turn at a run. `started` is when its time began, by `time.monotonic()`."""

    plan: Plan
    pool: Pool
    started: float
    report: Callable[[Progress], None] = lambda progress: None


def search(read: Callable[[], pd.DataFrame], out: Path | None, sitting: Sitting) -> Run:
    """Nothing is written until the table and every option have been accepted."""
    plan, settings = sitting.plan, sitting.plan.settings
    if out is not None:
        check_unused(out)
    table = read()
    task = prepare_task(table, settings, plan.kinds)
    code_of = Labels.from_state(task.labels).code_of
    goal = Goal.resolve(settings.objective, plan.registry, task.class_counts, code_of)

    with Run(out or new_folder()).locked() as run:
        check_unused(run.folder)
        save_table(table, run.table_path)
        del table
        run.start(
            task,
            plan.registry.local_entries,
            settings=asdict(settings),
            plugins=plan.plugins(),
            inherited=plan.inherited,
            data_hash=_digest(task),
        )
        del task  # From here on it is mapped from the folder.
        _explore(run, goal, sitting, settings.seconds, settings.n_trials)
    return run


def resume(run: Run, sitting: Sitting, seconds: float | None, n_trials: int | None) -> None:
    """Add so many seconds or trials. With neither, use what is left of the run's own budget."""
    with run.locked():
        settings = run.settings
        replace(settings, time_budget=seconds, n_trials=n_trials)  # Refuses bad values.
        if "only_trial" in run.manifest:
            raise InputError(f"{run.folder} holds one chosen trial. Resume the run it came from.")
        if seconds is None and n_trials is None:
            seconds, n_trials = _budget_left(run)
        elif settings.grid and n_trials:
            _extend_grid(run, sitting.plan.space, n_trials)
        _explore(run, goal_of(run, sitting.plan.registry), sitting, seconds, n_trials)


def retune(run: Run, out: Path, options: Mapping[str, Any], trial: int | None = None) -> Run:
    """A new run with the same trials, under another objective or reduced to one trial."""
    check_unused(out)
    if not run.complete:
        raise InputError(f"{run.folder} has no complete trial. Run: automl resume {run.folder}")
    manifest = {key: value for key, value in run.manifest.items() if key != "only_trial"}
    settings = run.settings.updated(options)
    if trial is not None:
        _check_savable(run, trial)
        manifest["only_trial"] = trial
    manifest["settings"] = asdict(settings)

    # Decide first, on the old folder, so that a refusal leaves nothing behind.
    draft = Run(run.folder)
    draft.manifest = manifest
    registry = Registry.discover(run.local_plugins)
    goal = goal_of(draft, registry)
    rescored = _rescored(run, goal) if settings.objective != run.settings.objective else {}
    draft.records = run.records | rescored
    outcome = conclude(draft, goal, trial)
    with Run(out).locked() as new:
        check_unused(out)
        run.copy_to(new)
        for record in rescored.values():
            new.save_record(record)
        new.save_manifest(manifest)
        pipeline = build_pipeline(new, outcome.recipe, goal)
        write_report(_publish(new, registry, goal, outcome, pipeline), no_importances)
    return new


def sized_space(plan: Plan, task: Task) -> JointSpace:
    """The plan's space, with the bounds that suit this table."""
    folds = task.n_folds // len(task.fold)
    rows, rarest = (n * (folds - 1) // folds for n in (len(task.y), int(task.class_counts.min())))
    return plan.space.capped(table_caps(rows=rows, columns=len(task.levels), rarest=rarest))


def _explore(
    run: Run, goal: Goal, sitting: Sitting, seconds: float | None, n_trials: int | None
) -> None:
    clock = Clock(sitting.started, seconds)
    space = sized_space(sitting.plan, run.task)
    with _stop_on_signal() as stop:
        Driver(run, space, goal, sitting.pool, clock, n_trials, stop, sitting.report).run()
        if stop.is_set():
            sitting.pool.close()  # Its trials are still running.
        outcome = conclude(run, goal)
        pipeline = build_pipeline(run, outcome.recipe, goal)
        seconds_left = 0.0 if stop.is_set() else clock.left
        importances = start_importances(run, pipeline, sitting.pool, seconds_left)
        write_report(_publish(run, sitting.plan.registry, goal, outcome, pipeline), importances)


def _publish(
    run: Run, registry: Registry, goal: Goal, outcome: Outcome, pipeline: Pipeline
) -> Facts:
    with atomic_file(run.pipeline_path) as file:
        joblib.dump(pipeline, file)
    pins = "".join(f"{name}=={version}\n" for name, version in pipeline.state["libraries"].items())
    write_bytes(run.folder / "requirements.txt", pins.encode())
    save_predictions(run, outcome.predictions)
    write_json(run.summary_path, summarise(run, goal, outcome, pipeline))
    rows = Leaderboard(run, registry).rows()
    write_bytes(run.folder / "leaderboard.csv", csv_bytes(as_table(rows)))
    return Facts(run, goal, rows)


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
    run.save_manifest({**run.manifest, "settings": asdict(settings)})


def _rescored(run: Run, goal: Goal) -> dict[int, Record]:
    def rescore(record: Record) -> Record:
        return scored(record, run.calibrated(record.trial), run.held, goal)

    return {record.trial: record for record in on_all_cores(rescore, run.complete)}


def _check_savable(run: Run, trial: int) -> None:
    if trial not in run.records or not run.records[trial].complete:
        raise InputError(f"Trial {trial} is not complete. See: automl leaderboard {run.folder}")
    if not run.has_models(trial):
        raise InputError(f"Trial {trial} lost its models to the disk cap. Choose a stronger one.")


def _digest(task: Task) -> str:
    digest = hashlib.sha256(repr((task.names, task.class_names)).encode())
    for array in (task.X, task.y):
        for start in range(0, len(array), 100_000):
            digest.update(array[start : start + 100_000].tobytes())
    return digest.hexdigest()


@contextmanager
def _stop_on_signal() -> Iterator[threading.Event]:
    """Ctrl-C or SIGTERM ends the trials, and lets the run finish with those it has."""
    stop = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield stop
        return
    numbers = (signal.SIGINT, signal.SIGTERM)
    previous = {number: signal.signal(number, lambda *_: stop.set()) for number in numbers}
    try:
        yield stop
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)

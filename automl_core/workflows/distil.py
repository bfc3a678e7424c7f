"""A new run whose pipeline is one small model, taught by another run's pipeline.

A student is a trial. Each fold's own models teach that fold's student, so the out-of-fold scores
are honest. One last student learns from the whole pipeline, and is the one that is saved.
"""

import math
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from automl_core.components.registry import Registry
from automl_core.distilling.course import Graduate
from automl_core.distilling.syllabus import Syllabus
from automl_core.errors import InputError, SearchError
from automl_core.pipeline import Pipeline
from automl_core.recipe.goal import Goal
from automl_core.recipe.recipe import Calibrated
from automl_core.report.facts import Facts
from automl_core.report.writing import no_importances, write_report
from automl_core.runs.assemble import build_pipeline
from automl_core.runs.claim import check_unused
from automl_core.runs.folder import Run
from automl_core.runs.manifest import Component, Manifest
from automl_core.runs.outcome import conclude, goal_of
from automl_core.settings import DEFAULT_SECONDS
from automl_core.specs import FeatureSpec, MetricSpec, SamplerSpec
from automl_core.trials.record import Record
from automl_core.trials.trial import Result, scored
from automl_core.trials.workers.pool import LocalPool, default_size
from automl_core.trials.workers.process import JobFailed, Limits
from automl_core.workflows.publish import publish

_NO_SAMPLER = "none"
# Scoring the students, timing them and writing the run take this long, and more on a large table.
_SECONDS_TO_FINISH, _SECONDS_A_SCORED_CELL = 3.5, 8e-6
_TIMED_ROWS = 3_000


def distil(
    run: Run,
    out: Path,
    model: str | None = None,
    max_columns: int | None = None,
    seconds: float | None = None,
    *,
    started: float,
    report: Callable[[str], None] = lambda line: None,
) -> Facts:
    """`started` is when its `seconds` began, by `time.monotonic()`."""
    check_unused(out)
    seconds = DEFAULT_SECONDS if seconds is None else seconds
    if not 0 < seconds < math.inf:
        raise InputError(f"--time must be a number of seconds above 0, not {seconds}.")
    registry = Registry.discover(run.local_plugins)
    syllabus, goal = Syllabus.of(run, registry, model, max_columns), goal_of(run, registry)
    finishing = _SECONDS_TO_FINISH + _SECONDS_A_SCORED_CELL * len(run.held.y) * run.task.n_classes
    by_fold = _teach(syllabus, goal, started + seconds - finishing, report)
    manifest = _manifest(syllabus, registry)

    with Run.create(out) as new:
        run.copy_to(new, steps=[name for each in syllabus.features.values() for name in each])
        for number, graduates in enumerate(zip(*by_fold, strict=True)):
            new.save_result(_as_trial(syllabus, number, list(graduates), goal))
        new.save_manifest(manifest)
        outcome = conclude(new, goal)
        pipeline = build_pipeline(new, outcome.recipe, goal)
        facts = publish(new, registry, goal, outcome, pipeline)
        write_report(facts, no_importances)
    return facts


def _teach(
    syllabus: Syllabus, goal: Goal, until: float, report: Callable[[str], None]
) -> list[list[Graduate]]:
    """For each fold, and then for all rows, a student of each kind."""
    total = syllabus.run.task.n_folds + 1
    workers = min(syllabus.run.settings.workers(default_size()), default_size(), total)
    imports = [Graduate.__module__, *(str(s.student).partition(":")[0] for s in syllabus.students)]
    with closing(LocalPool([imports] * workers)) as pool:
        futures = [pool.submit(each, Limits()) for each in syllabus.courses(goal, until, workers)]
        by_fold = []
        for done, future in enumerate(futures):
            report(f"Trained {done} of {total}: a student for each fold, and one for all rows")
            try:
                by_fold.append(future.result())
            except JobFailed as failure:
                raise SearchError(f"A student could not be taught: {failure}") from failure
    return by_fold


def _as_trial(syllabus: Syllabus, number: int, graduates: list[Graduate], goal: Goal) -> Result:
    held, last = syllabus.run.held, graduates[-1]
    proba = np.concatenate([each.proba for each in graduates])
    calibrated = Calibrated.fit(proba, held)
    record = Record(
        trial=number,
        sampler=_NO_SAMPLER,
        model=syllabus.students[number].name,
        params=syllabus.params,
        origin="distil",
        status="complete",
        seconds=sum(each.seconds for each in graduates),
        rows=last.rows,
        steps=[each.steps for each in graduates],
        columns=last.columns,
        cost=syllabus.students[number].cost_of([last.model]),
        calibrations=[asdict(each) for each in calibrated.calibrations],
        losses=calibrated.losses(held),
    )
    return Result(scored(record, calibrated, held, goal), proba, [each.model for each in graduates])


def _manifest(syllabus: Syllabus, registry: Registry) -> Manifest:
    old = syllabus.run.manifest
    specs = (
        *(registry.get(FeatureSpec, name) for name in syllabus.features),
        registry.get(SamplerSpec, _NO_SAMPLER),
        *syllabus.students,
        registry.get(MetricSpec, old.settings.objective.metric),
    )
    summary = syllabus.run.summary
    return replace(
        old,
        plugins=[Component.of(registry.entry(spec)) for spec in specs],
        inherited=[],
        only_trial=None,
        teacher={key: summary[key] for key in ("estimate", "blend")},
    )


def seconds_a_row(run: Run) -> float:
    """The processor time that the run's pipeline takes for each row of a batch, once it is read."""
    pipeline = Pipeline.load(run.folder)
    table = replace(run.task.coded, native=run.task.columns(pipeline.schema.names))
    rows = table.take(np.arange(_TIMED_ROWS) % len(table))
    pipeline.proba_of(rows)  # The first call also pays for opening the models.
    started = time.process_time()
    pipeline.proba_of(rows)
    return (time.process_time() - started) / len(rows)

"""Writing `report.html`: at the end of a search in the time left, or in full on request."""

import math
from collections.abc import Callable
from pathlib import Path

from automl_core.components.registry import Registry
from automl_core.pipeline import Pipeline
from automl_core.report.collect import collect
from automl_core.report.export import export
from automl_core.report.facts import Facts
from automl_core.report.importance import Importances, ShuffleColumns
from automl_core.report.parts import Page
from automl_core.report.render import render_page
from automl_core.runs.assemble import fold_pipelines
from automl_core.runs.folder import Run
from automl_core.runs.leaderboard import Leaderboard
from automl_core.system.files import write_bytes
from automl_core.trials.workers.pool import Pool
from automl_core.trials.workers.process import JobFailed, Limits

PendingImportances = Callable[[], Importances | None]

_SECONDS_TO_RENDER = 0.15
_LEAST_SECONDS = 0.3
# With no time limit, importances are measured once they are a small part of the whole search.
_LEAST_UNTIMED_TRIALS = 10


def no_importances() -> None:
    return None


def start_importances(
    run: Run, pipeline: Pipeline, pool: Pool, seconds_left: float
) -> PendingImportances:
    """Have an idle worker, which has the models' libraries loaded, measure while the run saves."""
    seconds = seconds_left - _SECONDS_TO_RENDER
    untimed = math.isinf(seconds)
    if seconds < _LEAST_SECONDS or (untimed and len(run.complete) < _LEAST_UNTIMED_TRIALS):
        return no_importances
    limits = Limits() if untimed else Limits(0.9 * seconds, seconds)
    future = pool.submit(ShuffleColumns(fold_pipelines(run, pipeline)), limits)

    def wait() -> Importances | None:
        try:
            return future.result()
        except JobFailed:
            return None

    return wait


def write_report(facts: Facts, importances: PendingImportances) -> Page:
    page = collect(facts, importances)
    write_bytes(facts.run.report_path, render_page(page).encode(errors="replace"))
    return page


def complete_report(run: Run, registry: Registry, folder: Path | None = None) -> list[Path]:
    """Write the page with every part. With a `folder`, export to it, and return the files."""
    with run.locked():
        job = ShuffleColumns(fold_pipelines(run, Pipeline.load(run.folder)))
        leaderboard = Leaderboard(run, registry)
        facts = Facts(run, leaderboard.goal, leaderboard.rows())
        page = write_report(facts, lambda: job.measure(run.task, run.held))
        return [] if folder is None else export(page, facts, folder)

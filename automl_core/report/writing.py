"""Writing `report.html`: at the end of a search in the time left, or in full on request."""

import math
import time
import timeit
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path

from automl_core.components.registry import Registry
from automl_core.pipeline import Pipeline
from automl_core.report.collect import collect
from automl_core.report.data import importance_section
from automl_core.report.export import export
from automl_core.report.facts import Facts
from automl_core.report.importance import Importances, ShuffleColumns
from automl_core.report.parts import Chart, Page, Series
from automl_core.report.render import drawings, inline, render_page
from automl_core.report.rows import row_files
from automl_core.runs.assemble import fold_pipelines
from automl_core.runs.folder import Run
from automl_core.runs.leaderboard import Leaderboard
from automl_core.system.files import write_bytes
from automl_core.trials.workers.pool import Pool
from automl_core.trials.workers.process import JobFailed, Limits

type PendingImportances = Callable[[], Importances | None]

# To draw one more figure, and write the page.
_SECONDS_TO_RENDER = 0.2
# In rehearsed charts: a report leads with up to seven figures, and most are busier than that one.
_USUAL_FIGURES = 9
_LEAST_SECONDS = 0.3
# With no time limit, importances are measured once they are a small part of the whole search.
_LEAST_UNTIMED_TRIALS = 10


@cache
def rehearse() -> float:
    """Import matplotlib, and return the seconds that a report's figures take on this machine.

    A search calls this while it waits for its workers. They share its cores, so CPU time is taken.
    """
    lines = [Series(name, (0.0, 1.0), (0.0, 1.0)) for name in "abcdef"]
    chart = Chart(name="", title="", x_title="x", y_title="y", series=lines)
    inline(chart)  # The first also loads the fonts.
    return _USUAL_FIGURES * timeit.timeit(lambda: inline(chart), timer=time.thread_time, number=1)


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


def write_report(facts: Facts, importances: PendingImportances, seconds: float = math.inf) -> Page:
    """Figures in folded sections are drawn only as far as the `seconds` allow."""
    deadline = time.monotonic() + seconds - _SECONDS_TO_RENDER
    page = collect(facts)
    figures = {
        part.name: inline(part)
        for section in page.sections
        for part in drawings(section)
        if not section.folded or time.monotonic() < deadline
    }
    measured = importance_section(importances())  # Only now, as it may wait for a worker.
    figures |= {part.name: inline(part) for part in drawings(measured)}
    page = replace(
        page, sections=[measured if s.name == measured.name else s for s in page.sections]
    )
    write_bytes(facts.run.report_path, render_page(page, figures))
    return page


def complete_report(run: Run, registry: Registry, folder: Path | None = None) -> list[Path]:
    """Write the page with every part. With a `folder`, export to it, and return the files."""
    with run.locked():
        job = ShuffleColumns(fold_pipelines(run, Pipeline.load(run.folder)))
        leaderboard = Leaderboard(run, registry)
        facts = Facts(run, leaderboard.goal, leaderboard.rows())
        page = write_report(facts, lambda: job.measure(run.task, run.held))
        return [] if folder is None else export(page, row_files(facts), folder, "--export")

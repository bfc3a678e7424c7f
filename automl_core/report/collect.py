"""The report's sections, in the order of the page."""

from collections.abc import Callable

from automl_core.report import curves, data, estimate, panels, trials
from automl_core.report.facts import Facts
from automl_core.report.importance import Importances
from automl_core.report.parts import Page


def collect(facts: Facts, importances: Callable[[], Importances | None]) -> Page:
    """`importances` may wait for a worker, so it is called as late as can be."""
    sweeps = curves.class_sweeps(facts)
    before = [
        estimate.estimate_section(facts),
        estimate.classes_section(facts),
        curves.ranking_section(facts, sweeps),
        curves.probability_section(facts, sweeps),
        trials.leaderboard_section(facts),
        trials.samplers_section(facts),
        trials.time_section(facts),
    ]
    after = [
        data.sampling_section(facts),
        data.columns_section(facts),
        data.disputes_section(facts),
        trials.failures_section(facts),
        panels.panels_section(facts),
    ]
    sections = [*before, data.importance_section(importances()), *after]
    task = facts.run.task
    sizes = {
        "Rows": len(task.y),
        "Columns used": len(facts.summary["columns_used"]),
        "Classes": task.n_classes,
        "Trials": len(facts.ranked),
    }
    return Page(
        title=f"Predicting “{facts.run.settings.target}”",
        subtitle=" · ".join(f"{name}: {size:,}" for name, size in sizes.items()),
        sections=[section for section in sections if section],
    )

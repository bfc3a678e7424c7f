"""The report's sections, in the order of the page."""

from automl_core.report import curves, data, estimate, panels, trials
from automl_core.report.facts import Facts
from automl_core.report.parts import Page


def collect(facts: Facts) -> Page:
    """All but the importances, which may come later. The search's details are folded, and last."""
    classes = curves.class_cases(facts)
    sections = [
        estimate.estimate_section(facts),
        estimate.classes_section(facts),
        curves.ranking_section(facts, classes),
        curves.grades_section(facts),
        curves.probability_section(facts, classes),
        trials.periods_section(facts),
        data.importance_section(None),
        data.disputes_section(facts),
        estimate.record_section(facts),
        data.columns_section(facts),
        trials.leaderboard_section(facts),
        trials.samplers_section(facts),
        data.sampling_section(facts),
        trials.time_section(facts),
        trials.failures_section(facts),
        panels.panels_section(facts),
    ]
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
        footer="RUN stands for the run's folder. This page holds no cell of any row"
        f"{', but the first and last time of each period' if task.ordered else ''}.",
    )

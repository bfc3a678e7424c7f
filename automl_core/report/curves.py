"""The report's sections on held-out probabilities: ranking, calibration and thresholds."""

from collections.abc import Mapping

import numpy as np

from automl_core.components.sweep import Sweep
from automl_core.report.charts import calibration_chart, grade_charts, ranking_charts, thinned
from automl_core.report.facts import RATE_TITLES, Facts
from automl_core.report.parts import Chart, Interval, Section, Series, Table
from automl_core.validation.cases import Cases

_MOST_CLASSES, _MOST_MODELS = 10, 16


def class_cases(facts: Facts) -> dict[str, Cases]:
    """By name: the positive class, and each of many. One needs held-out rows in and out of it."""
    codes = facts.classes(_MOST_CLASSES) if len(facts.class_names) > 2 else []
    every = {facts.class_names[code]: facts.cases.of_class(code) for code in codes}
    every[facts.positive] = facts.cases
    return {name: cases for name, cases in every.items() if cases.mixed}


def ranking_section(facts: Facts, classes: Mapping[str, Cases]) -> Section:
    run, charts = facts.run, []
    if cases := classes.get(facts.positive):
        sweeps = {"pipeline": cases.sweep}
        for record in facts.best_of_each("model")[:_MOST_MODELS]:
            proba = run.calibrated(record.trial).proba(-1)[run.held.scored]
            scores = proba[:, cases.positives].sum(axis=1)
            sweeps[record.model] = Sweep.of(scores, cases.event, cases.predictions.weight)
        areas = facts.summary["estimate"] if len(facts.class_names) == 2 else None
        subject = f"“{facts.positive}”, with each model's best trial"
        charts += ranking_charts(sweeps, subject, lead=cases, areas=areas)
    if len(classes) > 1 and not facts.goal.graded:  # Grades have a section of their own.
        sweeps = {name: each.sweep for name, each in classes.items()}
        charts += ranking_charts(sweeps, "the pipeline, class by class", "-by-class")
    text = (
        "Each point of a curve is one threshold on the probability, and a higher curve is better. "
        "For a rare class, precision and recall say more than ROC does."
    )
    return Section(name="curves", title="How well it ranks rows", text=[text], parts=charts)


def grades_section(facts: Facts) -> Section | None:
    names = facts.class_names
    if not facts.goal.graded or len(names) == 2:
        return None
    cuts = facts.cases.grade_cuts(names)
    table = Table(
        name="grade-cuts",
        title="Decisions at each cut",
        header=["Grade", *RATE_TITLES.values()],
        rows=[[name, *map(Interval.of, cut.rates().values())] for name, cut in cuts.items()],
        caption="A row is flagged if its predicted grade is that or worse. The intervals allow "
        "for chance in the held-out rows, but not in the training.",
    )
    text = f"The grades run from “{names[0]}” to “{names[-1]}”, which counts as the worst."
    parts = [*grade_charts(cuts), table]
    return Section(name="grades", title="Each grade or worse", text=[text], parts=parts)


def probability_section(facts: Facts, classes: Mapping[str, Cases]) -> Section:
    charts = []
    if cases := classes.get(facts.positive):
        charts = [calibration_chart({facts.positive: cases, **classes}), _thresholds(facts, cases)]
    return Section(name="probabilities", title="Probabilities and thresholds", parts=charts)


def _thresholds(facts: Facts, cases: Cases) -> Chart:
    sweep = cases.sweep
    rates = {
        "sensitivity": sweep.recall,
        "specificity": 1 - sweep.alarms / sweep.alarms[-1],
        "precision": sweep.precision,
        "share flagged": sweep.flagged / sweep.flagged[-1],
    }
    series = [Series(name, *thinned(sweep.thresholds, y)) for name, y in rates.items()]
    if (threshold := _threshold(facts, cases)) is not None:
        series.append(Series("in use", [threshold] * 2, (0.0, 1.0), "guide", f"{threshold:.3g}"))
    return Chart(
        name="thresholds",
        title=f"Thresholds for “{facts.positive}”",
        x_title="Threshold probability",
        y_title="Proportion",
        series=series,
        y_range=(0.0, 1.0),
        caption="To move the threshold, with no training: automl retune RUN --out NEW with "
        "--min-precision, --min-recall or --max-flag-rate.",
    )


def _threshold(facts: Facts, cases: Cases) -> float | None:
    """The saved rule's. An older summary lacks it: there, the one that flags as many rows."""
    if "threshold" in facts.summary:
        return facts.summary["threshold"]
    flagged = cases.predictions.weight @ cases.flagged
    if len(facts.class_names) > 2 or not flagged:
        return None
    return cases.sweep.thresholds[np.abs(cases.sweep.flagged - flagged).argmin()]

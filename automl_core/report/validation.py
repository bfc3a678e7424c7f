"""The validation page, which `evaluate --out` writes."""

from collections.abc import Iterator

import numpy as np

from automl_core.report import validation_tables as tables
from automl_core.report.charts import (
    calibration_chart,
    confusion_heatmap,
    grade_charts,
    ranking_charts,
)
from automl_core.report.cohorts import cohorts_table
from automl_core.report.facts import largest_classes, metric_title
from automl_core.report.parts import Chart, Interval, Page, Part, Ranges, Section, Series
from automl_core.validation.benefit import net_benefit
from automl_core.validation.evaluation import Evaluation

_MOST_CURVES, _MOST_CLASSES = 10, 40
_THRESHOLDS = 50
_OURS = "this pipeline"


def validation_page(evaluation: Evaluation) -> Page:
    result, state = evaluation.result, evaluation.pipeline.state
    names = evaluation.pipeline.labels.names
    shown = _largest(evaluation, _MOST_CLASSES)
    confusion = confusion_heatmap(evaluation.cases.predictions.confusion, names, shown)
    sections = [
        Section(
            name="found",
            title="What these rows give",
            headline=_in_plain_words(evaluation),
            text=[f"Note: {note}" for note in result["notes"]],
            parts=[tables.scores(result), *tables.decisions(result), confusion],
        ),
        Section(name="curves", title="How well it ranks rows", parts=_ranking(evaluation)),
        Section(
            name="grades",
            title="Each grade or worse",
            parts=[*grade_charts(evaluation.grade_cuts), *tables.grades(result)],
        ),
        Section(
            name="probabilities",
            title="Whether its probabilities come true",
            parts=_calibration(evaluation),
        ),
        Section(name="benefit", title="Whether acting on it helps", parts=_benefit(evaluation)),
        Section(name="against", title="Comparisons", parts=list(tables.comparisons(result))),
        Section(
            name="by", title="Subgroups", parts=[*_forests(evaluation), *tables.subgroups(result)]
        ),
        Section(name="rows", title="How the rows differ", parts=[cohorts_table(evaluation)]),
    ]
    grouped = f" · Intervals allow for groups of {result['grouped_by']}" * bool(
        result["grouped_by"]
    )
    return Page(
        title=f"Validation: predicting “{state.roles.target}”",
        subtitle=f"Rows: {result['rows']:,}{tables.weighting(result)} · "
        f"Rows of “{result['positive']}”: {result['positive_rows']:,}{grouped}",
        sections=[section for section in sections if section.parts],
        footer="Intervals are 95% ones. This page names subgroups and common values of columns.",
    )


def _in_plain_words(evaluation: Evaluation) -> str:
    result = evaluation.result
    name, rates = f"“{result['positive']}”", result["rates"]
    if not result["positive_rows"]:
        return f"No row is {name}, so there is no telling how many are found."
    recall, precision = (
        "{value:.0%} ({low:.0%} to {high:.0%})".format(**figure) if figure["high"] else None
        for figure in (rates["recall"], rates["precision"])
    )
    found = f"The pipeline finds {recall} of the {result['positive_rows']:,} rows of {name}"
    found += f"{tables.weighting(result)}."
    if precision is None:
        return f"{found} It flags no row."
    return f"{found} Of the rows that it flags, {precision} really are."


def _largest(evaluation: Evaluation, most: int) -> list[int]:
    cases = evaluation.cases
    return largest_classes(cases.predictions.confusion.sum(axis=1), cases.positives, most)


def _ranking(evaluation: Evaluation) -> list[Chart]:
    cases, result = evaluation.cases, evaluation.result
    if not cases.mixed:
        return []
    rivals = {name: rival.theirs for name, rival in evaluation.rivals.items()}
    sweeps = {name: each.sweep for name, each in rivals.items() if each.mixed}
    areas = result["estimate"] if len(result["per_class"]) == 2 else None
    subject = f"“{result['positive']}”"
    return ranking_charts({_OURS: cases.sweep, **sweeps}, subject, lead=cases, areas=areas)


def _calibration(evaluation: Evaluation) -> list[Part]:
    cases, result, names = evaluation.cases, evaluation.result, evaluation.pipeline.labels.names
    if not cases.mixed:
        return [tables.calibration(result)]
    others = _largest(evaluation, _MOST_CURVES) if len(names) > 2 else []
    classes = {result["positive"]: cases} | {names[code]: cases.of_class(code) for code in others}
    slope = Interval.of(result["calibration"]["slope"])
    note = f"slope {' '.join(slope.texts(2))}" if slope else ""
    chart = calibration_chart({name: each for name, each in classes.items() if each.mixed}, note)
    return [chart, tables.calibration(result)]


def _benefit(evaluation: Evaluation) -> list[Chart]:
    cases = evaluation.cases
    if not cases.mixed:
        return []
    # Past the risks that it gives to nearly all of the class, the pipeline flags too few to tell.
    top = np.clip(np.ceil(np.quantile(cases.risk[cases.event], 0.9) * 20) / 20, 0.05, 0.8)
    thresholds = np.linspace(0, top, _THRESHOLDS + 1)

    def benefit(risk: np.ndarray) -> np.ndarray:
        return net_benefit(cases.event, risk, thresholds, cases.sample)

    value, low, high = benefit(cases.risk)
    rivals = {name: r.theirs for name, r in evaluation.rivals.items() if r.kind == "pipeline"}
    chart = Chart(
        name="decision-curve",
        title=f"Decision curve for “{evaluation.result['positive']}”",
        x_title="Threshold probability",
        y_title="Net benefit",
        series=[
            Series(_OURS, thresholds, value, "lead", band=(low, high)),
            *(Series(n, thresholds, benefit(r.risk)[0]) for n, r in rivals.items()),
            Series("treat all", thresholds, benefit(np.ones(len(cases.risk)))[0], "guide"),
            Series("treat none", (0.0, top), (0.0, 0.0), "guide"),
        ],
        x_range=(0.0, top),
        y_range=(-0.2 * value[0], 1.05 * high[0]),
        caption="Net benefit is the share of rows that are rightly flagged, less the share of "
        "false alarms times the odds of the threshold. Acting on the pipeline helps at the "
        "thresholds where it is above both treating all and treating none. The band is its 95% "
        "interval.",
    )
    return [chart]


def _forests(evaluation: Evaluation) -> Iterator[Ranges]:
    estimate = evaluation.result["estimate"]
    # Unlike most scores, the AUC does not move with how common the class is in a group.
    metric = "auc" if "auc" in estimate else next(iter(estimate))
    if (overall := estimate[metric]["value"]) is None:
        return
    for place, (column, groups) in enumerate(evaluation.result["by"].items(), start=1):
        yield Ranges(
            name=f"by-{place}",
            title=f"{metric_title(metric)} by {column}",
            x_title=f"{metric_title(metric)} (95% interval)",
            labels=list(groups),
            figures=[Interval.of(each["estimate"][metric]) for each in groups.values()],
            reference=overall,
            caption="The dashed line is the score on all rows.",
        )

"""The charts that the report and the validation page share."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np

from automl_core.components.sweep import Sweep
from automl_core.report.parts import Chart, Heatmap, Histogram, Interval, Series
from automl_core.validation.cases import Cases

# The curve to look at gets enough points for print. The others keep the page small.
_LEAD_POINTS, _POINTS = 400, 80
_CALIBRATION_BINS, _HISTOGRAM_BINS = 10, 40
_UNIT = (0.0, 1.0)


def thinned(x: np.ndarray, y: np.ndarray, most: int = _POINTS) -> tuple[np.ndarray, np.ndarray]:
    """The curve's corners or, if it has too many, some that are evenly spaced along it."""
    flat, upright = np.diff(y) == 0, np.diff(x) == 0
    corner = np.ones(len(x), bool)
    corner[1:-1] = ~((flat[1:] & flat[:-1]) | (upright[1:] & upright[:-1]))
    x, y = x[corner], y[corner]
    if len(x) <= most:
        return x, y
    length = np.cumsum(np.abs(np.diff(x, prepend=x[0])) + np.abs(np.diff(y, prepend=y[0])))
    kept = np.union1d(np.searchsorted(length, np.linspace(0, length[-1], most)[:-1]), len(x) - 1)
    return x[kept], y[kept]


def ranking_charts(
    sweeps: Mapping[str, Sweep],
    subject: str,
    suffix: str = "",
    lead: Cases | None = None,
    areas: Mapping[str, Any] | None = None,
) -> list[Chart]:
    """The ROC and the precision-recall curves, each with its area.

    With `lead`, the first sweep is of those cases: it stands out, with a mark at its decisions.
    `areas` may have its `auc` and `map` with their intervals.
    """
    roc, precision = [], []
    for place, (name, sweep) in enumerate(sweeps.items()):
        leads = lead is not None and place == 0
        style: Literal["lead", "line"] = "lead" if leads else "line"
        most, known = (_LEAD_POINTS, areas or {}) if leads else (_POINTS, {})
        alarms, recall = np.append(0, sweep.alarms / sweep.alarms[-1]), np.append(0, sweep.recall)
        note = _area("AUC", np.trapezoid(recall, alarms), known.get("auc"))
        roc.append(Series(name, *thinned(alarms, recall, most), style, note))
        note = _area("AP", np.diff(recall) @ sweep.precision, known.get("map"))
        points = thinned(recall, np.append(sweep.precision[0], sweep.precision), most)
        precision.append(Series(name, *points, style, note))
    roc.append(Series("guessing", _UNIT, _UNIT, "guide"))
    if lead is not None:
        rates = {name: [each["value"] or 0.0] for name, each in lead.rates().items()}
        chance = next(iter(sweeps.values())).precision[-1]
        precision.append(Series("guessing", _UNIT, (chance, chance), "guide"))
        precision.append(Series("its decisions", rates["recall"], rates["precision"], "mark"))
        roc.append(Series("its decisions", [1 - rates["specificity"][0]], rates["recall"], "mark"))
    square: dict[str, Any] = {"x_range": _UNIT, "y_range": _UNIT}
    return [
        Chart(
            name=f"roc{suffix}",
            title=f"ROC: {subject}",
            x_title="1 − specificity",
            y_title="Sensitivity",
            series=roc,
            corner="lower right",
            **square,
        ),
        Chart(
            name=f"precision-recall{suffix}",
            title=f"Precision and recall: {subject}",
            x_title="Sensitivity (recall)",
            y_title="Precision (PPV)",
            series=precision,
            **square,
        ),
    ]


def grade_charts(cuts: Mapping[str, Cases]) -> list[Chart]:
    sweeps = {name: cut.sweep for name, cut in cuts.items() if cut.mixed}
    return ranking_charts(sweeps, "each grade or worse", "-by-grade") if sweeps else []


def _area(name: str, value: float, figure: Mapping[str, Any] | None) -> str:
    interval = Interval.of(figure)
    return f"{name} {' '.join(interval.texts()) if interval else format(value, '.3f')}"


def calibration_chart(classes: Mapping[str, Cases], note: str = "") -> Chart:
    """A curve for each of the `classes`. The first has a band, a histogram and the `note`."""
    (name, first), *others = classes.items()
    risks, shares, low, high = _reliability(first)
    curves = [Series(name, risks, shares, "joined", note, band=(low, high))]
    for other, cases in others:
        x, y, _, _ = _reliability(cases)
        curves.append(Series(other, x, y, "joined"))
    top = min(1.0, 1.05 * max(high.max(), *(np.max([each.x, each.y]) for each in curves)))
    edges, weight = np.linspace(0, top, _HISTOGRAM_BINS + 1), first.predictions.weight
    inside, outside = (
        np.histogram(first.risk.clip(0, top), edges, weights=weight * rows)[0] / (weight @ rows)
        for rows in (first.event, ~first.event)
    )
    return Chart(
        name="calibration",
        title="Calibration",
        x_title="Predicted probability",
        y_title="Observed proportion",
        series=[*curves, Series("ideal", (0.0, top), (0.0, top), "guide")],
        x_range=(0.0, top),
        y_range=(0.0, top),
        histogram=Histogram(edges, (f"{name} rows", "other rows"), (inside, outside)),
        caption="On the diagonal, a probability of 0.3 comes true three times in ten. The band is "
        "each point's 95% interval. Below it are the probabilities of the rows in and out of the "
        "class, each to its own scale.",
    )


def _reliability(cases: Cases) -> np.ndarray:
    """Per bin: the mean probability, the true share, and the ends of its interval.

    Bins are narrow where the rare rows are: each has an equal share of the rows and the expected
    events together.
    """
    sweep = cases.sweep
    expected = np.cumsum(sweep.thresholds * np.diff(sweep.flagged, prepend=0))
    progress = (expected / max(expected[-1], 1e-300) + sweep.flagged / sweep.flagged[-1]) / 2
    ends = np.searchsorted(progress, np.arange(1, _CALIBRATION_BINS) / _CALIBRATION_BINS)
    bins = np.searchsorted(np.unique(sweep.thresholds[ends]), cases.risk, side="right")
    risk, event, points = cases.risk, cases.event, []
    for rows in (np.flatnonzero(bins == each) for each in range(_CALIBRATION_BINS)):
        if (sample := cases.sample.take(rows)).weight.any():
            share = sample.share(event[rows], np.ones(len(rows), bool))
            points.append([np.average(risk[rows], weights=sample.weight), *share.values()])
    return np.transpose(points)


def confusion_heatmap(counts: np.ndarray, names: Sequence[str], shown: Sequence[int]) -> Heatmap:
    """`shown` has places in `names`, which is in the order of the rows and columns of `counts`."""
    shares = counts / counts.sum(axis=1, keepdims=True).clip(1e-12)
    cut = f" Only {len(shown)} of {len(counts)} classes are shown." * (len(shown) < len(counts))
    return Heatmap(
        name="confusion",
        title="Confusion matrix",
        row_title="True class",
        column_title="Predicted class",
        rows=[names[place] for place in shown],
        columns=[names[place] for place in shown],
        values=counts[np.ix_(shown, shown)].round().astype(int).tolist(),
        shades=shares[np.ix_(shown, shown)],
        caption=f"Numbers of held-out rows, shaded by their share of the true class.{cut}",
    )

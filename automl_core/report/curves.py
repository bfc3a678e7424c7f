"""Curves of the held-out probabilities: ROC, precision-recall, calibration and thresholds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from automl_core.components.scoring import Predictions, class_rates
from automl_core.report.facts import Facts
from automl_core.report.parts import Chart, Section, Series

_POINTS = 80
_CALIBRATION_BINS = 10
_MOST_CLASSES, _MOST_MODELS = 10, 16
_DIAGONAL = ((0.0, 1.0), (0.0, 1.0))


@dataclass(frozen=True, eq=False)
class Sweep:
    """One class against the rest, as the threshold falls through each distinct probability."""

    thresholds: np.ndarray
    hits: np.ndarray
    flagged: np.ndarray

    @classmethod
    def of(cls, scores: np.ndarray, rows: Predictions, code: int) -> Self:
        order = np.argsort(-scores)
        ends = np.append(np.flatnonzero(np.diff(scores[order])), len(order) - 1)
        weight = rows.weight[order].clip(1e-12)
        hits = np.cumsum(weight * (rows.y[order] == code))
        return cls(scores[order[ends]], hits[ends], np.cumsum(weight)[ends])

    @property
    def recall(self) -> np.ndarray:
        return self.hits / self.hits[-1]

    @property
    def precision(self) -> np.ndarray:
        return self.hits / self.flagged

    def roc(self) -> tuple[np.ndarray, np.ndarray]:
        alarms = self.flagged - self.hits
        return _thinned(np.append(0, alarms / alarms[-1]), np.append(0, self.recall))

    def precision_recall(self) -> tuple[np.ndarray, np.ndarray]:
        return _thinned(np.append(0, self.recall), np.append(self.precision[0], self.precision))

    def calibration(self) -> tuple[np.ndarray, np.ndarray]:
        """Mean probability and true share in bins, which are narrow where the rare rows are."""
        expected = np.cumsum(self.thresholds * np.diff(self.flagged, prepend=0))
        progress = (expected / max(expected[-1], 1e-300) + self.flagged / self.flagged[-1]) / 2
        ends = np.searchsorted(progress, np.arange(1, _CALIBRATION_BINS) / _CALIBRATION_BINS)
        ends = np.union1d(ends, len(progress) - 1)
        totals = np.diff([expected[ends], self.hits[ends], self.flagged[ends]], prepend=0)
        return totals[0] / totals[2], totals[1] / totals[2]


def _thinned(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """About `_POINTS` points, evenly spaced along the curve."""
    length = np.cumsum(np.abs(np.diff(x, prepend=x[0])) + np.abs(np.diff(y, prepend=y[0])))
    kept = np.searchsorted(length, np.linspace(0, length[-1], _POINTS)[:-1])
    kept = np.union1d(kept, len(x) - 1)
    return x[kept], y[kept]


def class_sweeps(facts: Facts) -> dict[int, Sweep]:
    """The pipeline's, by class code. A class needs held-out rows both in and out of it."""
    rows = facts.predictions
    codes = facts.classes(_MOST_CLASSES) if len(facts.class_names) > 2 else [facts.goal.positive]
    mixed = (code for code in codes if 0 < np.count_nonzero(rows.y == code) < len(rows.y))
    return {code: Sweep.of(rows.proba[:, code], rows, code) for code in mixed}


def ranking_section(facts: Facts, sweeps: Mapping[int, Sweep]) -> Section:
    run, rows, code = facts.run, facts.predictions, facts.goal.positive
    charts: list[Chart] = []
    if code in sweeps:
        lines = {"pipeline": sweeps[code]}
        for record in facts.best_of_each("model")[:_MOST_MODELS]:
            scores = run.calibrated(record.trial).proba(-1)[run.held.scored, code]
            lines[record.model] = Sweep.of(scores, rows, code)
        roc, precision = _pair(lines, lead=True)
        rates = {name: each[code] for name, each in class_rates(rows.confusion).items()}
        chance = sweeps[code].precision[-1]
        roc += [Series("guessing", *_DIAGONAL, "guide")]
        precision += [Series("guessing", (0.0, 1.0), (chance, chance), "guide")]
        roc += [Series("its decisions", [1 - rates["specificity"]], [rates["recall"]], "mark")]
        precision += [Series("its decisions", [rates["recall"]], [rates["precision"]], "mark")]
        charts += _charts(roc, precision, "", f"“{facts.positive}”, with each model's best trial")
    if len(sweeps) > 1:
        lines = {facts.class_names[code]: sweep for code, sweep in sweeps.items()}
        charts += _charts(*_pair(lines), "-by-class", "the pipeline, class by class")
    text = (
        "Each point of a curve is one threshold on the probability, and a higher curve is better. "
        "For a rare class, precision and recall say more than ROC does."
    )
    return Section(name="curves", title="How well it ranks rows", text=[text], parts=charts)


def _pair(sweeps: Mapping[str, Sweep], lead: bool = False) -> tuple[list[Series], list[Series]]:
    """The ROC and the precision-recall lines. With `lead`, the first stands out."""
    roc, precision = [], []
    for place, (name, sweep) in enumerate(sweeps.items()):
        style: Literal["lead", "line"] = "lead" if lead and place == 0 else "line"
        roc.append(Series(name, *sweep.roc(), style))
        precision.append(Series(name, *sweep.precision_recall(), style))
    return roc, precision


def _charts(
    roc: Sequence[Series], precision: Sequence[Series], suffix: str, subject: str
) -> list[Chart]:
    return [
        Chart(
            name=f"roc{suffix}",
            title=f"ROC: {subject}",
            x_title="False alarms, as a share of other rows",
            y_title="Recall",
            series=roc,
            unit_square=True,
        ),
        Chart(
            name=f"precision-recall{suffix}",
            title=f"Precision and recall: {subject}",
            x_title="Recall",
            y_title="Precision",
            series=precision,
            unit_square=True,
        ),
    ]


def probability_section(facts: Facts, sweeps: Mapping[int, Sweep]) -> Section:
    charts = []
    if sweep := sweeps.get(facts.goal.positive):
        points = {facts.class_names[code]: each.calibration() for code, each in sweeps.items()}
        top = max(np.max(each) for each in points.values())
        lines = [Series(name, *each, "joined") for name, each in points.items()]
        calibration = Chart(
            name="calibration",
            title="Calibration",
            x_title="Predicted probability",
            y_title="Share that really is of the class",
            series=[*lines, Series("perfect", (0.0, top), (0.0, top), "guide")],
            caption="On the diagonal, a probability of 0.3 comes true three times in ten.",
        )
        rates = {
            "recall": sweep.recall,
            "precision": sweep.precision,
            "share flagged": sweep.flagged / sweep.flagged[-1],
        }
        thresholds = Chart(
            name="thresholds",
            title=f"Thresholds for “{facts.positive}”",
            x_title="Flag rows from this probability up",
            y_title="Share",
            series=[
                *(Series(name, *_thinned(sweep.thresholds, y)) for name, y in rates.items()),
                *_own_threshold(facts, sweep),
            ],
            caption="To move the threshold, with no training: automl retune RUN --out NEW with "
            "--min-precision, --min-recall or --max-flag-rate.",
        )
        charts = [calibration, thresholds]
    return Section(name="probabilities", title="Probabilities and thresholds", parts=charts)


def _own_threshold(facts: Facts, sweep: Sweep) -> list[Series]:
    """Where as many rows are flagged as the rule flags. With more classes it is no threshold."""
    flagged = facts.predictions.confusion[:, facts.goal.positive].sum()
    if len(facts.class_names) > 2 or not flagged:
        return []
    threshold = sweep.thresholds[np.abs(sweep.flagged - flagged).argmin()]
    return [Series(f"in use: {threshold:.2g}", (threshold, threshold), (0.0, 1.0), "guide")]

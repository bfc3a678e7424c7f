"""The threshold that keeps a floor on precision or recall, or a cap on flags, on new rows.

All three are floors on a rate, `part / (part + rest)`: a cap is one on the rows left unflagged.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from automl_core.components.sweep import Sweep
from automl_core.recipe.heldout import HeldOut
from automl_core.recipe.outlook import Outlook, drift_variance, reweighted
from automl_core.settings import Objective

# Standard errors of margin. Two cover the error of the tuning rows together with that of a new
# batch a third their size, about five times in six. A flag rate is measured on far more rows, and
# averaging the folds' models tends to lower it.
_MARGINS = {"min_precision": 2.0, "min_recall": 2.0, "max_flag_rate": 1.7}
# The stricter floors to tune for, where the user's own does not hold on the scored rows.
_STRICTER = 1 / (1 + np.exp(-np.arange(-12, 12, 0.02)))


def floor_thresholds(
    objective: Objective, scores: Sequence[np.ndarray], positives: list[int], held: HeldOut
) -> list[tuple[float, float | None]]:
    """Per split, the threshold and, if none keeps the floor, the best floor that one does keep.

    The thresholds are then tried on the blocks that they were not tuned on. If the floor fails
    there, as under drift that no margin foresaw, all are tuned for a stricter one until it holds.
    """
    aim = objective.aims[0]
    capped = aim == "max_flag_rate"
    floor = 1 - getattr(objective, aim) if capped else getattr(objective, aim)
    floors = np.append(floor, _STRICTER)
    options = [
        _Options.of(_Rate(aim, each[fitted], positives, held, fitted, outlook), floor)
        for each, (fitted, _), outlook in zip(scores, held.splits, held.aims, strict=True)
    ]
    assured = np.array([np.minimum(floors, each.assured[-1]) for each in options])
    if not held.replay:
        thresholds = [each.threshold(floors) for each in options]
        assured[-1] = np.minimum(assured[-1], _tried(aim, scores, thresholds, positives, held))
    kept = assured >= floor - 1e-12
    tuned_for = floors[kept[-1].argmax()]
    best = 1 - assured.max(axis=1) if capped else assured.max(axis=1)
    return [
        (float(each.threshold(tuned_for)), None if kept[split].any() else float(best[split]))
        for split, each in enumerate(options)
    ]


@dataclass(eq=False)
class _Rate:
    """The rate that `aim` bounds, on some places that are weighted to an outlook's class shares."""

    aim: str
    scores: np.ndarray
    positives: list[int]
    held: HeldOut
    places: np.ndarray
    outlook: Outlook

    def __post_init__(self) -> None:
        held, y = self.held, self.held.y[self.places]
        weight = held.multiplicity if self.aim == "max_flag_rate" else held.weight
        factors = reweighted(y, held.weight[self.places], self.outlook.shares)
        self.weight, self.is_positive = weight[self.places] * factors, np.isin(y, self.positives)
        self.sweep = Sweep.of(self.scores, self.is_positive, self.weight)

    def assured(self, floor: float) -> np.ndarray:
        """Per threshold of the sweep, a lower bound on the rate among new rows."""
        part, rest = _parts(self.aim, self.sweep.hits, self.sweep.flagged, self.sweep)
        part_worth, rest_worth = self._worths()
        # Every split keeps the saved rule's margin, or the estimate would be of a stricter rule.
        larger = 1 if self.held.replay else len(self.held.y) / len(self.places)
        part, rest = part * part_worth * larger, rest * rest_worth * larger
        # Drift leaves as much doubt as fewer rows would.
        fewer = 1 + self._drift(floor) * part * rest / (part + rest).clip(1e-12)
        bound = _wilson_bound(part / fewer, (part + rest) / fewer, _MARGINS[self.aim])
        return bound / (bound + (1 - bound) * part_worth / rest_worth)

    def _worths(self) -> tuple[float, float]:
        """How many independent observations a unit of weight is worth, in the part and the rest.

        Repeats and uneven weights add weight but no observations (Kish's effective size).
        """
        squares = self.weight**2 / self.held.multiplicity[self.places] * self.held.repeats
        totals = np.bincount(self.is_positive, self.weight, 2) + 1e-12
        others, own = totals / (np.bincount(self.is_positive, squares, 2) + 1e-12)
        if self.aim == "max_flag_rate":
            return min(own, others), min(own, others)
        return own, others if self.aim == "min_precision" else own

    def _drift(self, floor: float) -> float:
        """The variance of the rate's log-odds in the next period, sampling error apart."""
        if not self.held.ordered:
            return 0.0
        # One threshold serves for all. It must not depend on a floor that may be refused, or the
        # best floor that the refusal offers could be refused in turn.
        sweep, capped = self.sweep, self.aim == "max_flag_rate"
        wanted = (1 - floor) * sweep.flagged[-1] if capped else sweep.hits[-1]
        at = np.abs(sweep.flagged - wanted).argmin()
        blocks, odds, chances = self.held.block[self.places], [], []
        part_worth, rest_worth = self._worths()
        for inside in (blocks == block for block in np.unique(blocks)):
            own = Sweep.of(self.scores[inside], self.is_positive[inside], self.weight[inside])
            part, rest = _parts(self.aim, *own.above(sweep.thresholds[at]), own)
            part, rest = part * part_worth + 0.5, rest * rest_worth + 0.5
            # The block's own class shares say nothing here: the outlook speaks for them.
            balance = (own.hits[-1] * part_worth + 0.5) / (own.alarms[-1] * rest_worth + 0.5)
            odds.append(np.log(part / rest / (balance if self.aim == "min_precision" else 1)))
            chances.append(1 / part + 1 / rest)
        follows_share = {"min_precision": 1, "min_recall": 0, "max_flag_rate": sweep.precision[at]}
        doubt = follows_share[self.aim] * self.outlook.doubt[self.positives].mean()
        return drift_variance(np.array(odds), float(np.mean(chances))) + doubt**2


@dataclass(frozen=True, eq=False)
class _Options:
    """The thresholds worth having, from the one that finds most to the one that assures most."""

    thresholds: np.ndarray
    assured: np.ndarray

    @classmethod
    def of(cls, rate: _Rate, floor: float) -> Self:
        sweep, assured = rate.sweep, rate.assured(floor)
        merit = {
            "min_precision": sweep.hits + 1e-6 * sweep.precision,
            "min_recall": sweep.precision,
            "max_flag_rate": sweep.flagged,
        }[rate.aim]
        order = np.argsort(-merit, kind="stable")
        order = order[np.diff(np.maximum.accumulate(assured[order]), prepend=-1) > 0]
        between = np.append((sweep.thresholds[:-1] + sweep.thresholds[1:]) / 2, 0.0)
        return cls(between[order], assured[order])

    def threshold(self, floor: np.ndarray) -> np.ndarray:
        """The best that assures each floor or, if none does, the one that comes nearest."""
        return self.thresholds[np.searchsorted(self.assured[:-1], floor - 1e-12)]


def _tried(
    aim: str,
    scores: Sequence[np.ndarray],
    thresholds: Sequence[np.ndarray],
    positives: list[int],
    held: HeldOut,
) -> np.ndarray:
    """The rate on the scored rows, for each column of the splits' `thresholds`."""
    weight = np.zeros(len(held.y))
    scale = reweighted(held.y[held.scored], held.weight[held.scored], held.shares)
    counted = held.multiplicity if aim == "max_flag_rate" else held.weight
    weight[held.scored] = counted[held.scored] * (scale if held.ordered else 1)
    parts = np.zeros((2, len(thresholds[0])))
    for split, (_, scored) in enumerate(held.splits[:-1]):
        sweep = Sweep.of(scores[split][scored], np.isin(held.y[scored], positives), weight[scored])
        parts += _parts(aim, *sweep.above(thresholds[split]), sweep)
    return 1 - parts[1] / parts.sum(axis=0).clip(1e-12)


def _parts(
    aim: str, hits: np.ndarray, flagged: np.ndarray, sweep: Sweep
) -> tuple[np.ndarray, np.ndarray]:
    """The weight that counts for the rate, and the weight that counts against it."""
    if aim == "max_flag_rate":
        return sweep.flagged[-1] - flagged, flagged
    return hits, (flagged if aim == "min_precision" else sweep.hits[-1]) - hits


def _wilson_bound(part: np.ndarray, whole: np.ndarray, z: float) -> np.ndarray:
    spread = np.sqrt((part * (whole - part)).clip(0) / np.maximum(whole, 1e-12) + z * z / 4)
    return (part + z * z / 2 - z * spread) / (whole + z * z)

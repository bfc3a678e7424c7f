"""The decision rule `argmax(proba @ W)`: a matrix for a metric, a floor or a table of costs."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from automl_core.components.scoring import Metric
from automl_core.recipe.floors import floor_thresholds
from automl_core.recipe.goal import Goal
from automl_core.recipe.heldout import HeldOut

# How far the rule trusts the labels, against what the calibrated probabilities themselves expect.
# The expectation is smooth, so it keeps a class with few rows from pulling the rule about.
_TRUST_IN_LABELS = 1 / 3
_PRIOR_POWERS = (1.0, 0.75, 0.5, 0.25, 0.0)
_SWEEPS = (np.linspace(-2.0, 2.0, 21), np.linspace(-0.5, 0.5, 21))
_MOST_CLASSES_TO_SWEEP = 20


@dataclass(frozen=True, eq=False)
class Rule:
    """
    Attributes:
        threshold: The positive class is flagged above this probability, if that is all there is
            to the rule: with two classes, or under a floor.
        best_floor: Set when the user's floor cannot be met. It is the best one that can.
    """

    matrix: np.ndarray
    threshold: float | None = None
    best_floor: float | None = None


def decide(proba: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return (proba @ matrix).argmax(axis=1)


def fit_rules(goal: Goal, probas: Sequence[np.ndarray], held: HeldOut) -> list[Rule]:
    """A rule for each of `held.splits`, given that split's probabilities for every place."""
    if goal.costs is not None:
        return [_rule_of(-goal.costs, goal.positive)] * len(probas)
    if goal.objective.aims:
        scores = [proba[:, goal.positive] for proba in probas]
        found = floor_thresholds(goal.objective, scores, goal.positive, held)
        return [
            Rule(_threshold_matrix(threshold, goal.positive, aim.shares), threshold, best)
            for (threshold, best), aim in zip(found, held.aims, strict=True)
        ]
    rules = []
    for proba, (fitted, _), aim in zip(probas, held.splits, held.aims, strict=True):
        weight = held.weight_for(aim, fitted)
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            matrix = np.diag(_class_weights(goal.tuned, proba[fitted], held.y[fitted], weight))
        rules.append(_rule_of(matrix, goal.positive))
    return rules


def _rule_of(matrix: np.ndarray, positive: int) -> Rule:
    if len(matrix) > 2:
        return Rule(matrix)
    other = 1 - positive
    gain = matrix[positive, positive] - matrix[positive, other]
    loss = matrix[other, other] - matrix[other, positive]
    return Rule(matrix, float(loss / (gain + loss)) if gain + loss > 0 else None)


def _threshold_matrix(threshold: float, positive: int, totals: np.ndarray) -> np.ndarray:
    """Flags rows above the threshold, and gives others the likeliest class for its frequency."""
    matrix = threshold + np.diag(1e-10 * totals.min() / totals)
    matrix[positive] = 0.0
    matrix[:, positive] = 0.0
    matrix[positive, positive] = 1 - threshold
    return matrix


def _class_weights(
    metric: Metric, proba: np.ndarray, y: np.ndarray, weight: np.ndarray
) -> np.ndarray:
    """The best power of 1 / class frequency, then one class's weight at a time."""
    n_classes = proba.shape[1]
    mass = (1 - _TRUST_IN_LABELS) * weight * proba.T  # A row per true class.
    mass[y, np.arange(len(y))] += _TRUST_IN_LABELS * weight
    logs = np.log(proba.clip(1e-300))

    def merit(confusion: np.ndarray) -> float:
        try:
            value = metric.sign * metric.of_confusion(confusion)
        except Exception:  # Scoring reports the reason. The rule stays at its start.
            return -math.inf
        return value if math.isfinite(value) else -math.inf

    def merit_of(bias: np.ndarray) -> float:
        return merit(_tally(mass, (logs + bias).argmax(axis=1), n_classes))

    rarity = -np.log(weight @ proba)
    bias = max((power * rarity for power in _PRIOR_POWERS), key=merit_of)
    if n_classes <= _MOST_CLASSES_TO_SWEEP:
        for offsets in _SWEEPS:
            for label in np.argsort(-rarity)[: 1 if n_classes == 2 else None]:
                merits = [merit(each) for each in _confusions(logs + bias, mass, label, offsets)]
                # Of equally good offsets, the smallest move.
                bias[label] += offsets[np.lexsort((-np.abs(offsets), np.array(merits)))[-1]]
    return np.exp((bias - bias.max()).round(6))  # So that a tie falls alike in every block.


def _tally(mass: np.ndarray, bins: np.ndarray, n_bins: int) -> np.ndarray:
    return np.array([np.bincount(bins, row, n_bins) for row in mass])


def _confusions(
    scores: np.ndarray, mass: np.ndarray, label: int, offsets: np.ndarray
) -> np.ndarray:
    """The confusion matrix for each offset added to one class's score, in a single pass."""
    n_classes = scores.shape[1]
    own = scores[:, label].copy()
    scores[:, label] = -np.inf
    rival = scores.argmax(axis=1)
    wins_from = np.searchsorted(offsets, scores[np.arange(len(own)), rival] - own, side="right")
    tally = _tally(mass, wins_from * n_classes + rival, (len(offsets) + 1) * n_classes)
    won = tally.reshape(n_classes, -1, n_classes).cumsum(axis=1).transpose(1, 0, 2)
    confusions = won[-1] - won[:-1]
    confusions[:, :, label] = won[:-1].sum(axis=2)
    return confusions

"""The decision rule `argmax(proba @ W)`: a matrix for a metric, a floor or a table of costs."""

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from automl_core.components.scoring import Metric
from automl_core.recipe.cuts import fit_cuts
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
        least_loss: Set when `--miss-cost` is a column. Rows that stand to lose more are flagged,
            and `matrix` is only the rule for a usual row.
    """

    matrix: np.ndarray
    threshold: float | None = None
    best_floor: float | None = None
    least_loss: float | None = None


def decide(proba: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return (proba @ matrix).argmax(axis=1)


def fit_rules(goal: Goal, probas: Sequence[np.ndarray], held: HeldOut) -> list[Rule]:
    """A rule for each of `held.splits`, given that split's probabilities for every place."""
    if goal.costs is not None:
        return [_rule_of(-goal.costs, goal.positive)] * len(probas)
    if held.stake is not None:
        return _money_rules(goal, probas, held, held.stake)
    if goal.objective.aims:
        scores = [proba[:, goal.positives].sum(axis=1) for proba in probas]
        found = floor_thresholds(goal.objective, scores, goal.positives, held)
        return [
            Rule(_threshold_matrix(threshold, goal, aim.shares), threshold, best)
            for (threshold, best), aim in zip(found, held.aims, strict=True)
        ]
    rules = []
    for proba, (fitted, _), aim in zip(probas, held.splits, held.aims, strict=True):
        weight = held.weight_for(aim, fitted)
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            matrix = _tuned_matrix(goal, proba[fitted], held.y[fitted], weight)
        rules.append(_rule_of(matrix, goal.positive))
    return rules


def _money_rules(
    goal: Goal, probas: Sequence[np.ndarray], held: HeldOut, stake: np.ndarray
) -> list[Rule]:
    """A flag pays where the expected loss is above a review's cost. A cap may ask for more."""
    objective = goal.objective
    caps: list[tuple[float, float | None]] = [(0.0, None)] * len(probas)
    if objective.max_flag_rate is not None:
        losses = [proba[:, goal.positives].sum(axis=1) * stake for proba in probas]
        caps = floor_thresholds(objective, losses, goal.positives, held)
    rules, usual = [], float(np.median(stake[stake > 0]))
    for (capped, best), aim in zip(caps, held.aims, strict=True):
        least_loss = max(capped, objective.review_cost or 0.0)
        threshold = min(least_loss / usual, 1.0)
        matrix = _threshold_matrix(threshold, goal, aim.shares)
        by_row = isinstance(objective.miss_cost, str)
        rules.append(
            Rule(matrix, None, best, least_loss) if by_row else Rule(matrix, threshold, best)
        )
    return rules


def _rule_of(matrix: np.ndarray, positive: int) -> Rule:
    if len(matrix) > 2:
        return Rule(matrix)
    other = 1 - positive
    gain = matrix[positive, positive] - matrix[positive, other]
    loss = matrix[other, other] - matrix[other, positive]
    return Rule(matrix, float(loss / (gain + loss)) if gain + loss > 0 else None)


def _threshold_matrix(threshold: float, goal: Goal, shares: np.ndarray) -> np.ndarray:
    """Flags rows above the threshold. On either side, the likeliest class for its share wins.

    Of grades the likeliest wins outright, since the rarest are the extremes.
    """
    flags = np.isin(np.arange(len(shares)), goal.positives)
    sides = np.equal.outer(flags, flags) * np.where(flags, 1 - threshold, threshold)
    return sides + 1e-10 * np.diag(np.ones(len(shares)) if goal.graded else shares.min() / shares)


def _tuned_matrix(goal: Goal, proba: np.ndarray, y: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """A weight for each class or, where grades score better so, cut points between them."""
    mass = (1 - _TRUST_IN_LABELS) * weight * proba.T  # A row per true class.
    mass[y, np.arange(len(y))] += _TRUST_IN_LABELS * weight
    merit = partial(_merit, goal.tuned)
    rules = [_class_weights(proba, mass, merit, rarity=-np.log(weight @ proba))]
    if (goal.graded or goal.tuned.spec.needs_grades) and proba.shape[1] > 2:
        rules.append(fit_cuts(proba, mass, merit))
    return max(rules, key=lambda rule: rule[1])[0]


def _merit(metric: Metric, confusion: np.ndarray) -> float:
    try:
        value = metric.sign * metric.of_confusion(confusion)
    except Exception:  # Scoring reports the reason. The rule stays at its start.
        return -math.inf
    return value if math.isfinite(value) else -math.inf


def _class_weights(
    proba: np.ndarray, mass: np.ndarray, merit: Callable[[np.ndarray], float], rarity: np.ndarray
) -> tuple[np.ndarray, float]:
    """The best power of 1 / class frequency, then one class's weight at a time; and its merit."""
    n_classes, logs = proba.shape[1], np.log(proba.clip(1e-300))

    def merit_of(bias: np.ndarray) -> float:
        return merit(_tally(mass, (logs + bias).argmax(axis=1), n_classes))

    bias = max((power * rarity for power in _PRIOR_POWERS), key=merit_of)
    if n_classes <= _MOST_CLASSES_TO_SWEEP:
        for offsets in _SWEEPS:
            for label in np.argsort(-rarity)[: 1 if n_classes == 2 else None]:
                merits = [merit(each) for each in _confusions(logs + bias, mass, label, offsets)]
                # Of equally good offsets, the smallest move.
                bias[label] += offsets[np.lexsort((-np.abs(offsets), np.array(merits)))[-1]]
    # Rounded so that a tie falls alike in every block.
    return np.diag(np.exp((bias - bias.max()).round(6))), merit_of(bias)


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

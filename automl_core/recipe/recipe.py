"""A recipe: each member's calibration, the blend's weights, and the decision rule.

Any score that is shown comes from recipes fitted without the rows that they score.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from automl_core.components.scoring import Predictions
from automl_core.recipe.blend import greedy_weights
from automl_core.recipe.calibrate import Calibration, fit_calibrations, level
from automl_core.recipe.goal import Goal
from automl_core.recipe.heldout import HeldOut
from automl_core.recipe.rule import Rule, decide, fit_rule


@dataclass(frozen=True, eq=False)
class Calibrated:
    """One trial's out-of-fold probabilities, with a calibration for each of `HeldOut.splits`."""

    levelled: np.ndarray
    calibrations: Sequence[Calibration]

    @classmethod
    def fit(cls, raw: np.ndarray, held: HeldOut) -> Self:
        levelled = level(raw, held)
        return cls(levelled, fit_calibrations(levelled, held))

    def proba(self, split: int) -> np.ndarray:
        return self.calibrations[split](self.levelled)

    def losses(self, held: HeldOut) -> list[float]:
        """Per split, the log loss on the rows that it is fitted on."""
        losses = []
        for split, (places, _) in enumerate(held.splits):
            truth = self.proba(split)[places, held.y[places]]
            losses.append(float(np.average(-np.log(truth), weights=held.weight[places])))
        return losses


@dataclass(frozen=True, eq=False)
class Recipe:
    """`weights` and `calibrations` are keyed by trial number."""

    weights: dict[int, float]
    calibrations: dict[int, Calibration]
    rule: Rule


def cross_fit(
    trials: Mapping[int, Calibrated],
    shortlists: Sequence[Sequence[int]],
    held: HeldOut,
    goal: Goal,
    least_gain: float = 0.0,
) -> tuple[Recipe, Predictions]:
    """The final recipe, and what recipes fitted on the other blocks predict for each block.

    `shortlists` names, for each of `held.splits`, the trials that its blend may draw on.
    """
    evidence = _evidence_per_weight(held)
    everywhere = np.arange(len(held.y))
    blocks, decisions = [], []
    for split, (fitted, scored) in enumerate(held.splits):
        probas = {number: trials[number].proba(split) for number in shortlists[split]}
        # As they are, the other blocks would hint at this one's labels by what they lack.
        shares, weight = np.ones(1), held.balanced_weight(fitted)
        if len(probas) > 1:
            truth = np.array([proba[everywhere, held.y][fitted] for proba in probas.values()])
            shares = greedy_weights(truth, weight, least_gain)
        weights = {n: float(share) for n, share in zip(probas, shares, strict=True) if share}
        blended = np.sum([share * probas[n] for n, share in weights.items()], axis=0)
        rule = fit_rule(goal, blended[fitted], held.y[fitted], weight, evidence)
        # Single precision makes ties of probabilities that differ only by rounding.
        blocks.append(blended[scored].astype(np.float32))
        decisions.append(decide(blended[scored], rule.matrix))
    recipe = Recipe(weights, {n: trials[n].calibrations[-1] for n in weights}, rule)
    return recipe, held.predictions(np.concatenate(blocks), np.concatenate(decisions))


def cross_fit_one(trial: Calibrated, held: HeldOut, goal: Goal) -> Predictions:
    return cross_fit({0: trial}, [[0]] * len(held.splits), held, goal)[1]


def _evidence_per_weight(held: HeldOut) -> float:
    """Repeats and uneven user weights add weight but no observations (Kish's effective size)."""
    user_weight = held.weight / held.multiplicity
    repeats = len(held.row) / len(np.unique(held.row))
    return float(held.weight.sum() / (held.weight @ user_weight) / repeats)

"""A recipe: each member's calibration, the blend's weights and calibration, and the rule.

Any score that is shown comes from recipes fitted without the rows that they score.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Self

import numpy as np

from automl_core.components.scoring import Predictions
from automl_core.recipe.blend import Price, greedy_weights
from automl_core.recipe.calibrate import Calibration, fit_calibrations, level
from automl_core.recipe.goal import Goal
from automl_core.recipe.heldout import HeldOut
from automl_core.recipe.money import decide_by_loss
from automl_core.recipe.rule import Rule, decide, fit_rules

# Under `--order`, each block counts this many times the one before it in choosing the blend. The
# saved models learn from all rows, and the early blocks' from so few that other models may lead.
_NEXT_BLOCK_COUNTS = 3.0


@dataclass(frozen=True, eq=False)
class Calibrated:
    """One trial's out-of-fold probabilities, with a calibration for each of `HeldOut.splits`."""

    levelled: np.ndarray
    calibrations: Sequence[Calibration]

    @classmethod
    def fit(cls, raw: np.ndarray, held: HeldOut) -> Self:
        levelled = level(raw, held)
        return cls(levelled, fit_calibrations(levelled, held, dict(enumerate(held.pasts))))

    def proba(self, split: int) -> np.ndarray:
        return self.calibrations[split](self.levelled)

    def truth(self, held: HeldOut, split: int) -> np.ndarray:
        """For each row that the split is fitted on, the probability of its true class."""
        places = held.splits[split][0]
        return self.proba(split)[places, held.y[places]]

    def losses(self, held: HeldOut) -> list[float]:
        """Per split, the log loss on the rows that it is fitted on."""
        return [
            float(np.average(-np.log(self.truth(held, split)), weights=held.weight[places]))
            for split, (places, _) in enumerate(held.splits)
        ]


@dataclass(frozen=True, eq=False)
class Recipe:
    """`weights` and `calibrations` are keyed by trial number. `final` calibrates their blend."""

    weights: dict[int, float]
    calibrations: dict[int, Calibration]
    final: Calibration | None
    rule: Rule


def cross_fit(
    trials: Mapping[int, Calibrated],
    shortlists: Sequence[Sequence[int]],
    held: HeldOut,
    goal: Goal,
    price: Price,
) -> tuple[list[Recipe], Predictions]:
    """A recipe for each of `held.splits`, and what each predicts for the block that it left out.

    `shortlists` names, for each split, the trials that its blend may draw on.
    """
    blends = [
        _fit_blend({n: trials[n] for n in shortlist}, held, split, price)
        for split, shortlist in enumerate(shortlists)
    ]
    rules = fit_rules(goal, [proba for _, _, proba in blends], held)
    recipes, blocks, decisions = [], [], []
    for split, ((weights, final, proba), rule) in enumerate(zip(blends, rules, strict=True)):
        calibrations = {number: trials[number].calibrations[split] for number in weights}
        recipes.append(Recipe(weights, calibrations, final, rule))
        places = held.splits[split][1]
        scored = proba[places]
        # Single precision makes ties of probabilities that differ only by rounding.
        blocks.append(scored.astype(np.float32))
        if rule.least_loss is None or held.stake is None:
            decisions.append(decide(scored, rule.matrix))
        else:
            stake = held.stake[places]
            decisions.append(decide_by_loss(scored, stake, goal.positives, rule.least_loss))
    return recipes, held.predictions(np.concatenate(blocks), np.concatenate(decisions))


def cross_fit_one(trial: Calibrated, held: HeldOut, goal: Goal) -> tuple[list[Recipe], Predictions]:
    return cross_fit({0: trial}, [[0]] * len(held.splits), held, goal, Price())


def _fit_blend(
    trials: Mapping[int, Calibrated], held: HeldOut, split: int, price: Price
) -> tuple[dict[int, float], Calibration | None, np.ndarray]:
    """One split's weights and final calibration, and the probabilities that they give.

    A mean of calibrated members is too timid, since their errors partly cancel, so it is
    calibrated again. Under `--order` that also moves it to the next period's class shares.
    """
    fitted, shares = held.splits[split][0], np.ones(1)
    if len(trials) > 1:
        truth = np.array([each.truth(held, split) for each in trials.values()], np.float32)
        weight = held.weight_for(held.pasts[split], fitted)
        if held.ordered:
            weight = weight * _NEXT_BLOCK_COUNTS ** (held.block[fitted] - held.block[fitted].max())
        shares = greedy_weights(truth, weight, price, list(trials))
    weights = {n: float(share) for n, share in zip(trials, shares, strict=True) if share}
    mixed = reduce(np.add, (share * trials[n].proba(split) for n, share in weights.items()))
    if len(weights) == 1 and not held.ordered:
        return weights, None, mixed
    (final,) = fit_calibrations(mixed, held, {split: held.aims[split]})
    return weights, final, final(mixed)

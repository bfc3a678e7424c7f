"""Choose how much each model counts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

_STEPS = 20
# Reading and encoding a row take about so many microseconds, whatever the models do.
_FIXED_COST = 5.0


@dataclass(frozen=True)
class Price:
    """What a blend's members must earn, as shares of its log loss.

    Attributes:
        least_gain: For each member, since even a quick one adds a library and a share of noise.
        per_doubling: For twice the time at prediction.
        costs: By trial, about the microseconds that it takes for a row.
    """

    least_gain: float = 0.0
    per_doubling: float = 0.0
    costs: Mapping[int, float] = field(default_factory=dict)

    def factor(self, cost: Any) -> Any:
        """What the loss of models that cost so much is multiplied by."""
        return 1 + self.per_doubling * np.log2(1 + cost / _FIXED_COST)


def greedy_weights(
    truth: np.ndarray, weight: np.ndarray, price: Price, trials: Sequence[int]
) -> np.ndarray:
    """Forward selection with replacement (Caruana et al., 2004), by log loss at its price.

    `truth` has a row for each of `trials`: the probability that it gave to each row's true class.
    """
    truth, weight = truth.astype(np.float32).clip(1e-9), (weight / weight.sum()).astype(np.float32)
    costs = np.array([price.costs.get(trial, 0.0) for trial in trials])
    picks, total = np.zeros(len(truth)), np.zeros(truth.shape[1], np.float32)
    for step in range(1, _STEPS + 1):
        losses = -np.log((total + truth) / step) @ weight
        best = np.argmin(losses * price.factor(costs @ (picks > 0) + costs * (picks == 0)))
        picks[best] += 1
        total += truth[best]

    def loss(picks: np.ndarray) -> float:
        mixed = (picks / picks.sum()).astype(np.float32) @ truth
        return float(-np.log(mixed) @ weight * price.factor(costs @ (picks > 0)))

    allowed = loss(picks) * (1 + price.least_gain)
    while np.count_nonzero(picks) > 1:
        without = [picks * (np.arange(len(picks)) != member) for member in np.flatnonzero(picks)]
        smaller = min(without, key=loss)
        if loss(smaller) > allowed:
            break
        picks, allowed = smaller, min(allowed, loss(smaller) * (1 + price.least_gain))
    return picks / picks.sum()

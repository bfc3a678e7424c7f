"""What each possible threshold on a score would flag."""

from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True, eq=False)
class Sweep:
    """One class against the rest, as the threshold falls through each distinct score.

    Attributes:
        thresholds: The distinct scores, from the highest.
        hits: Per threshold, the weight of the class's rows at or above it.
        flagged: Per threshold, the weight of all rows at or above it.
    """

    thresholds: np.ndarray
    hits: np.ndarray
    flagged: np.ndarray

    @classmethod
    def of(cls, scores: np.ndarray, positive: np.ndarray, weight: np.ndarray) -> Self:
        """`positive` says which rows are of the class."""
        order = np.argsort(-scores)
        ranked, weight = scores[order], weight[order]
        ends = np.append(np.flatnonzero(np.diff(ranked)), len(order) - 1)
        return cls(ranked[ends], np.cumsum(weight * positive[order])[ends], np.cumsum(weight)[ends])

    def above(self, threshold: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The `hits` and `flagged` of any thresholds, counting the scores that exceed them."""
        passed = np.searchsorted(-self.thresholds, -threshold)
        return np.append(0.0, self.hits)[passed], np.append(0.0, self.flagged)[passed]

    @property
    def alarms(self) -> np.ndarray:
        """Per threshold, the weight of the other classes' rows at or above it."""
        return self.flagged - self.hits

    @property
    def recall(self) -> np.ndarray:
        return self.hits / np.maximum(self.hits[-1], 1e-300)

    @property
    def precision(self) -> np.ndarray:
        return self.hits / np.maximum(self.flagged, 1e-300)

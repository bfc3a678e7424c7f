"""Whether pairs of related rows share their labels more often than chance would have it."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

# Many columns are tried, and pairs overlap, so chance alone must be far out of reach.
_STANDARD_ERRORS = 5.0


@dataclass(frozen=True)
class Sharing:
    """Of `pairs` that start at a row outside the commonest class, how many end in the same class.

    Attributes:
        expected: How many would, were the two rows unrelated.
    """

    pairs: int
    found: int
    expected: float

    @classmethod
    def of(cls, y: np.ndarray, first: np.ndarray, second: np.ndarray, chance: np.ndarray) -> Self:
        """`first` and `second` are the rows of each pair, which agree by `chance`."""
        counted = y[first] != np.bincount(y).argmax()
        found = (y[first] == y[second])[counted]
        return cls(len(found), int(found.sum()), float(chance[counted].clip(0, 1).sum()))

    @property
    def beyond_chance(self) -> bool:
        # The square root steadies the spread of a count, even of a very small one.
        distance = 2 * (math.sqrt(self.found) - math.sqrt(self.expected))
        return distance > _STANDARD_ERRORS * math.sqrt(1 - self.expected / max(self.pairs, 1))

    @property
    def excess(self) -> float:
        """0 where pairs agree as by chance, and 1 where they always do."""
        return (self.found - self.expected) / max(self.pairs - self.expected, 1)


def neighbours(group: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row with the next of its group. Rows in group -1 have none."""
    order = np.sort(group * len(group) + np.arange(len(group))) % len(group)  # A quick stable sort.
    paired = (group[order[:-1]] == group[order[1:]]) & (group[order[1:]] >= 0)
    return order[:-1][paired], order[1:][paired]


def originals(unit: np.ndarray) -> np.ndarray:
    """One row of each set of pasted copies, shuffled, since a file may be sorted by its label."""
    one_of = np.empty(int(unit.max()) + 1, np.intp)
    one_of[unit] = np.arange(len(unit))
    return np.random.default_rng(0).permutation(one_of)

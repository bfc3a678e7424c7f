"""Intervals from formulas, for rows that may be weighted or come in groups."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

Z = 1.959963984540054  # 95% of a normal distribution lies within so many deviations.

type Figure = dict[str, Any]


def figure(value: float, low: float, high: float) -> Figure:
    return {"value": float(value), "low": float(low), "high": float(high)}


def no_figure(reason: str) -> Figure:
    return {"value": None, "low": None, "high": None, "reason": reason}


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows with one `unit`, such as a patient's visits, are not independent of each other."""

    weight: np.ndarray
    unit: np.ndarray

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(self.weight[rows], self.unit[rows])

    @cached_property
    def _dense_unit(self) -> np.ndarray:
        return np.unique(self.unit, return_inverse=True)[1]

    @cached_property
    def plain(self) -> bool:
        """Whether the textbook formulas hold: every row counts once, and stands alone."""
        return bool(np.all(self.weight == 1)) and self._dense_unit.max() + 1 == len(self.unit)

    def totals(self, values: np.ndarray) -> np.ndarray:
        """Per unit, the weighted sum of its rows' values."""
        return np.bincount(self._dense_unit, self.weight * values)

    def mean(self, values: np.ndarray) -> tuple[float, float]:
        """The weighted mean, and its standard error."""
        mean = float(np.average(values, weights=self.weight))
        return mean, float(np.linalg.norm(self.totals(values - mean)) / self.weight.sum())

    def share(self, hit: np.ndarray, among: np.ndarray) -> Figure:
        """The share of the rows `among` that are a `hit`, with Wilson's interval.

        Weighted or grouped rows count as the number of independent ones that would be as precise.
        """
        sizes = self.totals(among)
        if not (total := sizes.sum()):
            return no_figure("there are no such rows")
        hits = self.totals(hit & among)
        share = hits.sum() / total
        # Where all rows agree, nothing shows how alike a unit's rows are, so each counts as one.
        rows = total**2 / np.square(sizes).sum()
        if variance := np.square(hits - share * sizes).sum() / total**2:
            at_most = total**2 / np.square(self.weight[among]).sum()
            rows = min(at_most, share * (1 - share) / variance)
        pull = Z**2 / rows
        centre = (share + pull / 2) / (1 + pull)
        half = np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
        return figure(share, np.clip(centre - half, 0, share), np.clip(centre + half, share, 1))

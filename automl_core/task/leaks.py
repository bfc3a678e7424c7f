"""Finding columns that give the label away."""

from enum import Enum, auto

import numpy as np
import pandas as pd

from automl_core.table.columns import Category, Column, Number

_ROWS_TO_PROBE = 2_000
_MIN_ROWS_A_CLASS = 10
_BINS = 64
# A column is suspected of leaking if it alone gives this mean recall. The bar is higher for one
# with many values, since an honest laboratory measurement can reach 0.97.
_SUSPICIOUS_WITH_FEW_VALUES = 0.9
_SUSPICIOUS_WITH_MANY = 0.98


class Leak(Enum):
    COPY = auto()
    NEAR_COPY = auto()


class LeakFinder:
    """Tests one column at a time on a sample with about as many rows of each class."""

    def __init__(self, y: np.ndarray) -> None:
        self._y = y
        sizes = np.bincount(y)
        quota = max(2 * _MIN_ROWS_A_CLASS, _ROWS_TO_PROBE // len(sizes))
        by_class = np.split(np.argsort(y, kind="stable"), np.cumsum(sizes)[:-1])
        rng = np.random.default_rng(0)
        samples = [rng.choice(rows, min(quota, len(rows)), replace=False) for rows in by_class]
        self._rows = np.concatenate(samples)
        self._labels = y[self._rows]
        self._sizes = np.bincount(self._labels)
        self._judged = self._sizes >= _MIN_ROWS_A_CLASS

    def check(self, column: Column, cells: pd.Series) -> Leak | None:
        if not isinstance(column, Number | Category):
            return None
        values = column.encode(cells.iloc[self._rows])[:, 0]
        distinct, bins = np.unique(values, return_inverse=True)
        if (
            len(distinct) == len(self._sizes)
            and _same_partition(bins, self._labels)
            and _same_partition(column.encode(cells)[:, 0], self._y)
        ):
            return Leak.COPY
        few = len(distinct) <= 2 * len(self._sizes)
        ordered = isinstance(column, Number) and not few
        recall = self._mean_recall(self._quantiles(bins) if ordered else bins, ordered)
        suspicious = _SUSPICIOUS_WITH_FEW_VALUES if few else _SUSPICIOUS_WITH_MANY
        return Leak.NEAR_COPY if recall >= suspicious else None

    def _quantiles(self, ranks: np.ndarray) -> np.ndarray:
        """Bins of neighbouring values, in which every class weighs the same."""
        weights = np.bincount(ranks, 1 / self._sizes[self._labels])
        middles = (np.cumsum(weights) - weights / 2) / weights.sum()
        return (middles * max(_BINS, 4 * len(self._sizes))).astype(np.intp)[ranks]

    def _mean_recall(self, bins: np.ndarray, ordered: bool) -> float:
        """Of guessing each bin's class from half of the rows, on the other half."""
        if self._judged.sum() < 2:
            return 0.0
        classes = len(self._sizes)
        cells = bins[::2] * classes + self._labels[::2]
        counts = np.bincount(cells, minlength=(bins.max() + 1) * classes).reshape(-1, classes)
        seen = counts.any(axis=1)
        guess = np.where(seen, (counts / self._sizes).argmax(axis=1), -1)
        if ordered:  # An empty bin follows its neighbour.
            guess = guess[seen][(np.cumsum(seen) - 1).clip(0)]
        truth = self._labels[1::2]
        hits = np.bincount(truth, guess[bins[1::2]] == truth, minlength=classes)
        return float(np.mean((hits / np.bincount(truth, minlength=classes))[self._judged]))


def _same_partition(values: np.ndarray, y: np.ndarray) -> bool:
    """Whether each class has one value, which no other class has. A gap counts as a value."""
    values = np.nan_to_num(values, nan=np.inf)
    value_of_class = np.empty(y.max() + 1, dtype=values.dtype)
    value_of_class[y] = values
    distinct = len(np.unique(value_of_class)) == len(value_of_class)
    return distinct and np.array_equal(value_of_class[y], values)

"""Finding columns that give the label away."""

from enum import Enum, auto

import numpy as np
import pandas as pd

from automl_core.table.columns import Category, Column, Number

_ROWS_TO_PROBE = 2_000
_MIN_ROWS_A_CLASS = 10
_BINS = 64
_SUSPICIOUS_RECALL = 0.95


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
        count = max(_BINS, 4 * len(self._sizes))
        if isinstance(column, Number) and len(distinct) > count:
            count = min(count, len(values) // 8)
            ranks = np.cumsum(np.bincount(bins))[bins] - 1
            bins = np.where(np.isnan(values), count, ranks * count // len(values))
        return Leak.NEAR_COPY if self._mean_recall(bins) >= _SUSPICIOUS_RECALL else None

    def _mean_recall(self, bins: np.ndarray) -> float:
        """Of guessing each bin's class from half of the rows, on the other half."""
        if self._judged.sum() < 2:
            return 0.0
        classes = len(self._sizes)
        cells = bins[::2] * classes + self._labels[::2]
        counts = np.bincount(cells, minlength=(bins.max() + 1) * classes).reshape(-1, classes)
        guess = np.where(counts.any(axis=1), (counts / self._sizes).argmax(axis=1), -1)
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

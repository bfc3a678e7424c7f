"""The two numeric views of a table that models train on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import Self

import numpy as np

from automl_core.interfaces.texts import Texts
from automl_core.system.privacy import public_quantiles

# The bound on a native value: well inside float32, so that sums of them stay finite too.
LARGEST = np.float32(1e30)
_MAX_ONE_HOT_LEVELS = 100
MAX_DEVIATIONS = 8.0
_SAFE_TO_SQUARE = 1e19  # In float32.
# Medians and spreads are estimated from a sample of this many cells: more would not change them.
_CELLS_TO_FIT = 1_000_000
_MIN_ROWS_TO_FIT = 1_000
# Encoding makes several passes, which are quicker over a block that stays in the cache.
_CELLS_IN_CACHE, _LEAST_ROWS_AT_ONCE = 100_000, 32


@dataclass(frozen=True, eq=False)
class Encoder:
    """Fills, scales and one-hot encodes, from the statistics of one fold's training rows.

    A number becomes `arcsinh((x - centre) / width)`, standardised: linear in the bulk, logarithmic
    in the tails, and invertible. The dense columns are the numbers, then an indicator for each
    column that had gaps, then one for each common level of a category.
    """

    names: tuple[str, ...]
    levels: tuple[int, ...]
    numeric: np.ndarray
    scales: np.ndarray  # Rows: centre, width, median, mean, deviation; a column per number.
    gappy: np.ndarray
    hot_columns: np.ndarray
    hot_levels: np.ndarray

    @classmethod
    def fit(
        cls,
        native: np.ndarray,
        names: Sequence[str],
        levels: Sequence[int],
        rows: np.ndarray | None = None,
    ) -> Self:
        rows = np.arange(len(native)) if rows is None else rows
        most = max(_MIN_ROWS_TO_FIT, _CELLS_TO_FIT // max(1, len(levels)))
        if len(rows) > most:
            rows = np.sort(np.random.default_rng(0).choice(rows, most, replace=False))
        sample = native[rows]
        numeric = np.flatnonzero(np.equal(levels, 0))
        gappy = numeric[np.isnan(sample[:, numeric]).any(axis=0)]
        pairs = [
            (column, level)
            for column in np.flatnonzero(levels)
            for level in _common_levels(sample[:, column])
        ]
        hot_columns, hot_levels = np.array(pairs, dtype=np.int32).reshape(-1, 2).T
        scales = _fit_scales(sample[:, numeric].astype(np.float64))
        return cls(tuple(names), tuple(levels), numeric, scales, gappy, hot_columns, hot_levels)

    @property
    def sources(self) -> np.ndarray:
        return np.concatenate([self.numeric, self.gappy, self.hot_columns])

    def encode(self, native: np.ndarray) -> np.ndarray:
        dense = np.empty((len(native), len(self.sources)), np.float32)
        step = max(_LEAST_ROWS_AT_ONCE, _CELLS_IN_CACHE // max(1, dense.shape[1]))
        for start in range(0, len(native), step):
            dense[start : start + step] = self._encode(native[start : start + step])
        return dense

    def _encode(self, native: np.ndarray) -> np.ndarray:
        centre, width, median, mean, deviation = self.scales
        numbers = native[:, self.numeric]
        if (gaps := np.isnan(numbers)).any():
            numbers = np.where(gaps, median, numbers)
        with np.errstate(over="ignore"):
            scaled = (_arcsinh((numbers - centre) / width) - mean) / deviation
        parts = [
            scaled.clip(-MAX_DEVIATIONS, MAX_DEVIATIONS),
            np.isnan(native[:, self.gappy]),
            native[:, self.hot_columns] == self.hot_levels.astype(np.float32),
        ]
        return np.concatenate(parts, axis=1, dtype=np.float32)

    def decode_numbers(self, dense: np.ndarray) -> np.ndarray:
        """The numeric columns of dense rows, back on their own scale."""
        centre, width, _, mean, deviation = self.scales
        return np.sinh(dense[:, : len(self.numeric)] * deviation + mean) * width + centre

    def select(self, columns: np.ndarray) -> Self:
        """The encoder of only these native columns, which must be in ascending order."""
        numbers, hot = np.isin(self.numeric, columns), np.isin(self.hot_columns, columns)
        return type(self)(
            names=tuple(self.names[column] for column in columns),
            levels=tuple(self.levels[column] for column in columns),
            numeric=np.searchsorted(columns, self.numeric[numbers]),
            scales=self.scales[:, numbers],
            gappy=np.searchsorted(columns, self.gappy[np.isin(self.gappy, columns)]),
            hot_columns=np.searchsorted(columns, self.hot_columns[hot]),
            hot_levels=self.hot_levels[hot],
        )

    def joined(self, other: Self) -> Self:
        """The encoder of these native columns followed by the other's."""

        def after(own: np.ndarray, theirs: np.ndarray) -> np.ndarray:
            return np.concatenate([own, theirs + len(self.names)])

        return type(self)(
            names=self.names + other.names,
            levels=self.levels + other.levels,
            numeric=after(self.numeric, other.numeric),
            scales=np.concatenate([self.scales, other.scales], axis=1),
            gappy=after(self.gappy, other.gappy),
            hot_columns=after(self.hot_columns, other.hot_columns),
            hot_levels=np.concatenate([self.hot_levels, other.hot_levels]),
        )


def _arcsinh(x: np.ndarray) -> np.ndarray:
    """NumPy's own is four times slower on most processors, and would be most of a prediction."""
    size = np.minimum(np.abs(x), _SAFE_TO_SQUARE)
    square = size * size
    excess = size + square / (1 + np.sqrt(1 + square))
    rounded = 1 + excess
    # The second term gives back what rounding took from a small excess.
    return np.copysign(np.log(rounded) + (excess - (rounded - 1)) / rounded, x)


def _common_levels(codes: np.ndarray) -> np.ndarray:
    seen, counts = np.unique(codes[~np.isnan(codes)], return_counts=True)
    if len(seen) == 2 and counts.sum() == len(codes):
        return seen[[counts.argmin()]]
    return np.sort(seen[np.argsort(-counts, kind="stable")[:_MAX_ONE_HOT_LEVELS]])


def _fit_scales(numbers: np.ndarray) -> np.ndarray:
    """Per column, centre on the median or on the low end, whichever leaves it less skewed.

    The scales are saved, so they rest on rounded values, and on none of the most extreme.
    """
    shares = np.array([0, 0.1, 0.25, 0.5, 0.75, 1])
    least, tenth, lower, median, upper, most = public_quantiles(np.sort(numbers, axis=0), shares)
    filled = np.where(np.isnan(numbers), median, numbers).clip(least, most)
    fallback = np.abs(filled - median).mean(axis=0)
    fallback[fallback < 1e-30] = 1.0

    candidates, skews = [], []
    for centre, width in ((median, 2 * (upper - lower)), (least, tenth - least)):
        width = np.where(width > 1e-30, width, fallback)
        squashed = np.arcsinh((filled - centre) / width)
        mean, deviation = squashed.mean(axis=0), squashed.std(axis=0)
        deviation[deviation < 1e-12] = 1.0
        standard = (squashed - mean) / deviation
        candidates.append(np.stack([centre, width, median, mean, deviation]))
        skews.append(np.abs((standard * standard * standard).mean(axis=0)))
    return np.where(skews[1] + 0.25 < skews[0], candidates[1], candidates[0]).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Features:
    """Rows of a table, as one fold sees them.

    `native` has a column per feature: numbers as they are, categories as codes from 0, and gaps
    as NaN. `dense` is filled, scaled and one-hot encoded. Both are shared, so never change them.

    Only feature steps are handed `texts` and `order_day`.

    Attributes:
        texts: By the user's name for it, each column that holds words.
        order_day: The `--order` date in days since 1970, where the table has another date. Models
            never see it, since later rows lie beyond all that they were trained on.
    """

    native: np.ndarray
    encoder: Encoder
    texts: Mapping[str, Texts] = field(default_factory=dict)
    order_day: np.ndarray | None = None

    @classmethod
    def fit(cls, native: np.ndarray, levels: Sequence[int] | None = None) -> Self:
        """Features of a plain array, scaled by its own statistics. Use `like` for other rows."""
        columns = range(native.shape[1])
        levels = [0] * len(columns) if levels is None else levels
        return cls(native, Encoder.fit(native, [f"x{column}" for column in columns], levels))

    def __len__(self) -> int:
        return len(self.native)

    @cached_property
    def dense(self) -> np.ndarray:
        return self.encoder.encode(self.native)

    @property
    def levels(self) -> tuple[int, ...]:
        """Per native column, its number of category levels, or 0 for a number."""
        return self.encoder.levels

    @property
    def names(self) -> tuple[str, ...]:
        """Per native column, its name."""
        return self.encoder.names

    @property
    def sources(self) -> np.ndarray:
        """Per dense column, the native column that it comes from."""
        return self.encoder.sources

    def like(self, native: np.ndarray) -> Self:
        """Other rows, encoded as these are."""
        return type(self)(native, self.encoder)

    def take(self, rows: np.ndarray | slice) -> Self:
        texts = {name: each.take(rows) for name, each in self.texts.items()}
        day = None if self.order_day is None else self.order_day[rows]
        return type(self)(self.native[rows], self.encoder, texts, day)

    def append(self, *others: Features) -> Self:
        """These rows with the others' columns after their own, in both views."""
        if not others:
            return self.like(self.native)
        parts: list[Features] = [self, *others]
        native = np.concatenate([part.native for part in parts], axis=1, dtype=np.float32)
        return type(self)(native, reduce(Encoder.joined, (part.encoder for part in parts)))

    def select(self, columns: np.ndarray) -> Self:
        return type(self)(self.native[:, columns], self.encoder.select(columns))

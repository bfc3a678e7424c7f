"""What each column was like in training, in figures that give away no one's value."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from automl_core.system.privacy import CROWD, public_quantiles
from automl_core.table.columns import Category, Column, Date, Number, Text

QUANTILES = (0.01, 0.1, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.7, 0.75, 0.8, 0.9, 0.99)
# More levels than this are names of things, such as shops, and new ones are to be expected.
FEW_LEVELS = 20
_LEVELS_KEPT = 50
# A value is far out if it lies this many times the usual range beyond it. It is of another size if
# it is this many times smaller or larger than the usual ones: units differ by more, trends by less.
_FAR = 3
# Later rows have later dates, so only decades show a fault, such as days counted from another year.
_FAR_YEARS, _DAYS_A_YEAR = 20, 365.25
_CELLS_TO_SORT, _LEAST_ROWS_TO_SORT = 1_000_000, 2_000
_CELLS_A_STEP = 1_000_000


@dataclass(frozen=True, kw_only=True)
class Profile:
    """One column in training. Shares of values are among the cells that are not gaps.

    Attributes:
        gaps: The share of rows with a gap.
        quantiles: Rounded values at `QUANTILES`. For text they are lengths, and for lists the
            first place. Categories and dates have none.
        under, below: Per quantile, the shares of values that are smaller, and no larger.
        sizes: Rounded sizes that most numbers lie between, without their sign and apart from 0.
        years: For dates, the years that most lie between, unless their time is no feature.
        far, odd_size: The shares of values that are far out, and of another size.
        levels, shares: The codes of a category's commonest levels, and their shares.
        new_levels: The share of later cells that may be expected to hold a new level.
    """

    rows: int
    gaps: float = 0.0
    quantiles: Sequence[float] = ()
    under: Sequence[float] = ()
    below: Sequence[float] = ()
    sizes: Sequence[float] = ()
    years: Sequence[int] = ()
    far: float = 0.0
    odd_size: float = 0.0
    levels: Sequence[int] = ()
    shares: Sequence[float] = ()
    new_levels: float = 0.0

    def quantile(self, share: float) -> float:
        return self.quantiles[QUANTILES.index(share)]


@dataclass(frozen=True, eq=False)
class Gauge:
    """Counts the unusual cells of all columns at once, since a call may have only one row.

    Attributes:
        places: Per column, its first place in the native matrix, which stands for it.
        texts: The columns in which a length of 0 is a gap.
        bounds: Per column, the least and most that are not far out, then not of another size.
    """

    places: np.ndarray
    texts: np.ndarray
    bounds: np.ndarray

    @classmethod
    def of(cls, columns: Sequence[Column], profiles: Sequence[Profile | None]) -> Self:
        widths = np.array([len(column.outputs) for column in columns], dtype=np.intp)
        bounds = np.tile(np.array([[-np.inf], [np.inf], [0], [np.inf]], np.float32), len(columns))
        for place, profile in enumerate(profiles):
            if profile and profile.sizes:
                low, high = profile.quantiles[0], profile.quantiles[-1]
                margin = _FAR * (high - low) or np.inf
                small, large = profile.sizes[0] / _FAR, profile.sizes[1] * _FAR or np.inf
                bounds[:, place] = low - margin, high + margin, small, large
            elif profile and profile.years:
                years = np.add(profile.years, [-_FAR_YEARS, _FAR_YEARS + 1])
                bounds[:2, place] = (years - 1970) * _DAYS_A_YEAR
        texts = np.flatnonzero([isinstance(column, Text) for column in columns])
        return cls(np.cumsum(widths) - widths, texts, bounds)

    def values(self, native: np.ndarray) -> np.ndarray:
        """A column per column of the user's, with NaN for a gap."""
        values = native[:, self.places]
        if len(self.texts):
            values[:, self.texts] = np.where(values[:, self.texts], values[:, self.texts], np.nan)
        return values

    def count(self, native: np.ndarray) -> np.ndarray:
        """Per column: its gaps, and its values that are far out, not 0, and of another size."""
        counts = np.zeros((4, len(self.places)), dtype=np.int64)
        low, high, small, large = self.bounds
        step = max(1, _CELLS_A_STEP // max(1, len(self.places)))
        for start in range(0, len(native), step):
            values = self.values(native[start : start + step])
            sizes = np.abs(values)
            sized = sizes > 0
            far, odd = (values < low) | (values > high), sized & ((sizes < small) | (sizes > large))
            for count, flags in zip(counts, (np.isnan(values), far, sized, odd), strict=True):
                count += flags.sum(axis=0, dtype=np.int32)
        return counts


def fit_profiles(
    columns: Sequence[Column], native: np.ndarray, time: np.ndarray | None
) -> list[Profile]:
    """A profile for each of the used `columns`. `time` is that of `--order`."""
    rows = len(native)
    most = max(_LEAST_ROWS_TO_SORT, _CELLS_TO_SORT // max(1, len(columns)))
    sample = (
        native[np.random.default_rng(0).choice(rows, most, replace=False)]
        if rows > most
        else native
    )
    plain = Gauge.of(columns, [None] * len(columns))
    values = plain.values(sample)
    quantiles = public_quantiles(np.sort(values, axis=0), np.array(QUANTILES)).astype(np.float32)
    filled = (~np.isnan(values)).sum(axis=0).clip(1)
    under = np.array([(values < each).sum(axis=0) / filled for each in quantiles])
    below = np.array([(values <= each).sum(axis=0) / filled for each in quantiles])
    nonzero = np.sort(np.where(values == 0, np.nan, np.abs(values)), axis=0)
    sizes = public_quantiles(nonzero, np.array([0.1, 0.9])).astype(np.float32)
    sizes[:, (~np.isnan(nonzero)).sum(axis=0) < 2 * CROWD] = 0  # Too few to tell, or to publish.

    profiles = []
    for place, column in enumerate(columns):
        if isinstance(column, Category):
            profiles.append(_of_levels(native[:, plain.places[place]], len(column.digests), time))
        elif isinstance(column, Date):
            years = [1970 + int(days // _DAYS_A_YEAR) for days in quantiles[[0, -1], place]]
            profiles.append(Profile(rows=rows, years=years if column.parts[0] == "time" else []))
        else:
            profiles.append(
                Profile(
                    rows=rows,
                    quantiles=_short(quantiles[:, place]),
                    under=under[:, place].round(4).tolist(),
                    below=below[:, place].round(4).tolist(),
                    sizes=_short(sizes[:, place]) if isinstance(column, Number) else [],
                )
            )
    counts = Gauge.of(columns, profiles).count(native).T.tolist()
    return [
        replace(each, gaps=gaps / rows, far=far / max(1, rows - gaps), odd_size=odd / max(1, sized))
        for each, (gaps, far, sized, odd) in zip(profiles, counts, strict=True)
    ]


def _short(numbers: np.ndarray) -> list[float]:
    """Python's floats would spell a float32 0.1 as 0.10000000149."""
    return [float(str(number)) for number in numbers]


def _of_levels(codes: np.ndarray, n_levels: int, time: np.ndarray | None) -> Profile:
    known = ~np.isnan(codes)
    levels = codes[known].astype(np.intp)
    counts = np.bincount(levels, minlength=n_levels)
    commonest = np.argsort(-counts, kind="stable")[:_LEVELS_KEPT]
    total = max(1, len(levels))
    # Where many rows have rare levels, there are others that training missed.
    new_levels = counts[counts < CROWD].sum() / total
    # Invoices and customers come and go. But a table with no time may be sorted by a short list.
    if len(levels) and (time is not None or n_levels > FEW_LEVELS):
        when = np.flatnonzero(known) if time is None else time[known]
        late = when > np.quantile(when, 0.75)
        met_before = np.bincount(levels[~late], minlength=n_levels) > 0
        new_levels = max(new_levels, (~met_before[levels[late]]).sum() / max(1, late.sum()))
    return Profile(
        rows=len(codes),
        levels=commonest.tolist(),
        shares=(counts[commonest] / total).round(4).tolist(),
        new_levels=float(new_levels),
    )

"""Summaries of a column that a saved pipeline may hold, because they give away no one's value."""

import numpy as np

# A value that so many rows have is no one's own. Fewer than this is the usual limit for a cell of
# a published statistical table.
CROWD = 5


def public_values(ordered: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The values at `places` of sorted columns, as near as can be told without exposing a row.

    None is taken from the few rows at either end, and one that few rows share is rounded. Both
    arrays have a column per column of the table. Gaps sort last, and a column of gaps gives 0.
    """
    last = (~np.isnan(ordered)).sum(axis=0).clip(1) - 1
    depth = np.minimum(CROWD - 1, last // 2)

    def at(rows: np.ndarray) -> np.ndarray:
        inside = np.atleast_2d(np.clip(rows, 0, last))
        return np.nan_to_num(np.take_along_axis(ordered, inside, axis=0).astype(np.float64))

    places = np.clip(places, depth, last - depth)
    values = at(places)
    alike = sum(
        (at(places + step) == values) & (places + step >= 0) & (places + step <= last)
        for step in range(1 - CROWD, CROWD)
    )
    spread = at(last - last // 10) - at(last // 10)
    # Two digits of the value, or of the spread where that is smaller, as it is for years.
    size = np.where(spread > 0, np.minimum(np.abs(values), spread), np.abs(values))
    step = 10 ** np.floor(np.log10(size.clip(1e-30)) - 1)
    return np.where(alike >= CROWD, values, np.rint(values / step) * step)


def public_quantiles(ordered: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """`public_values` with a row for each of `shares`, from 0 for the least to 1 for the most."""
    last = (~np.isnan(ordered)).sum(axis=0).clip(1) - 1
    return public_values(ordered, (shares[:, None] * last).astype(np.intp))

"""Telling row numbers and identifiers from measurements, without looking at labels."""

import math
import re

import numpy as np
import pandas as pd

from automl_core.table.frames import EXACT_IN_FLOAT32

_MIN_ROWS = 10
_ROWS_TO_PROBE = 2_000
_MOST_LONG_CODES = 1_000  # Timestamps repeat too, but there are more of them.
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uid|index|idx|row)$|^unnamed: |编号$|序号$)|[a-z]I[dD]$")


def is_named_as_identifier(name: str) -> bool:
    return bool(_ID_NAME.search(name.strip()))


def is_row_number(name: str, numbers: np.ndarray) -> bool:
    """Whether these numbers were handed out to rows rather than measured."""
    probe = numbers[:: len(numbers) // _ROWS_TO_PROBE + 1]
    probe = probe[np.isfinite(probe)]
    if (probe != np.rint(probe)).any() or 2 * len(np.unique(probe)) < len(probe):
        return False
    numbers = numbers[np.isfinite(numbers)].astype(np.float64)
    ordered = np.sort(numbers)
    gaps = np.diff(ordered)
    gaps = gaps[gaps > 0]
    distinct = len(gaps) + 1
    if distinct < _MIN_ROWS or 2 * distinct < len(numbers):
        return False
    return (
        (distinct > 0.9 * len(numbers) and is_named_as_identifier(name))
        or _counts_along(numbers)
        or _repeats_too_seldom(len(numbers), gaps)
    )


def _counts_along(numbers: np.ndarray) -> bool:
    steps = np.diff(numbers)
    steps = steps[steps != 0]
    return bool(np.mean(steps == np.median(steps)) >= 0.95)


def _repeats_too_seldom(rows: int, gaps: np.ndarray) -> bool:
    """Finds row numbers after shuffling or filtering, and spares a measurement that is sorted.

    Measured whole numbers collide by chance, and least often when they are spread evenly.
    """
    # Numbers are often handed out in a few ranges that lie far apart.
    span = np.minimum(gaps, 100 * np.median(gaps)).sum() + 1
    expected_distinct = -span * math.expm1(-rows / span)
    variance = min(rows, span) - expected_distinct
    return bool(len(gaps) + 1 - expected_distinct > 4 * math.sqrt(max(variance, 1)))


def are_long_codes(cells: pd.Series, numbers: np.ndarray, largest: float) -> bool:
    """Whether these are whole numbers, such as accounts, that float32 would run together."""
    if not EXACT_IN_FLOAT32 < largest < math.inf or (numbers % 1 > 0).any():
        return False
    with np.errstate(over="ignore"):
        narrowed = pd.Series(numbers.astype(np.float32)).nunique()
    if narrowed > _MOST_LONG_CODES:
        return False
    distinct = cells[~np.isnan(numbers)].nunique()
    repeat = distinct <= min(_MOST_LONG_CODES, len(cells) / 2)
    return narrowed < 0.9 * distinct and (repeat or narrowed == 1)


def is_mostly_unique(counts: np.ndarray) -> bool:
    """Whether texts with these numbers of rows name the rows rather than sort them into levels."""
    rows = counts.sum()
    return bool(
        len(counts) >= _MIN_ROWS
        and 2 * len(counts) > rows
        and np.mean(counts == 1) > 0.85
        and counts.max() <= max(10, 0.05 * rows)
    )

"""Cells as 64-bit keys, so that events are matched without keeping anyone's identifier."""

from collections.abc import Iterable
from hashlib import blake2b

import numpy as np
import pandas as pd

from automl_core.table.cells import GAPS, spellings
from automl_core.table.numbers import level_key

NO_KEY = 0
# The constants of SplitMix64, a generator whose last step spreads any bit over all 64.
_STEP, _FIRST, _SECOND = map(
    np.uint64, (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB)
)
_DIGITS_THAT_FIT = 18


def keys_of(cells: pd.Series) -> np.ndarray:
    """One key for all spellings of a value, such as 17, 17.0 and "017". A gap is `NO_KEY`."""
    if isinstance(cells.dtype, np.dtype) and cells.dtype.kind == "i":
        whole = cells.to_numpy().astype(np.int64)
        if (np.abs(whole) < 10**_DIGITS_THAT_FIT).all():
            return _scrambled(whole.view(np.uint64))
    places, texts = spellings(cells)
    levels = [level_key(text) for text in texts]
    keys = _scrambled(np.array([*map(_as_integer, levels)], dtype=np.int64).view(np.uint64))
    keys[[level in GAPS for level in levels]] = NO_KEY
    return keys[places]


def keys_of_numbers(numbers: np.ndarray) -> np.ndarray:
    plain = np.where(np.isnan(numbers), np.inf, numbers + 0.0)  # Adding 0 makes -0.0 into 0.0.
    return plain.astype(np.float64).view(np.uint64)


def combined(columns: Iterable[np.ndarray], rows: int) -> np.ndarray:
    """A key per row, which rows share if they are equal in all of these columns of keys."""
    keys = np.full(rows, _STEP)
    for column in columns:
        keys = _scrambled(keys ^ column)
    return keys


def _as_integer(level: str) -> int:
    digits = level.removeprefix("-")
    if digits.isdecimal() and len(digits) <= _DIGITS_THAT_FIT:
        return int(level)
    digest = blake2b(level.encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


def _scrambled(keys: np.ndarray) -> np.ndarray:
    keys = keys + _STEP
    keys = (keys ^ (keys >> 30)) * _FIRST
    keys = (keys ^ (keys >> 27)) * _SECOND
    return keys ^ (keys >> 31)

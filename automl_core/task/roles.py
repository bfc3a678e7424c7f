"""The columns that steer a search instead of feeding it: --group, --order and --weight."""

import re

import numpy as np
import pandas as pd

from automl_core.errors import InputError
from automl_core.table.cells import GAPS, as_text, spellings
from automl_core.table.dates import holds_dates, parse_date, to_seconds
from automl_core.table.numbers import holds_numbers, level_key, to_numbers

_YEAR_AND_PART = re.compile(r"\s*(\d{4})[-_/ ]?[QqWwHhMm](\d\d?)\s*")


def read_groups(cells: pd.Series) -> np.ndarray:
    """A number per group, from 0. A row with no group is a group of its own."""
    if holds_numbers(cells):
        groups = pd.factorize(cells)[0]
    else:
        places, texts = spellings(cells)
        keys = pd.Series([None if key in GAPS else key for key in map(level_key, texts)])
        groups = pd.factorize(keys)[0][places]
    return pd.factorize(np.where(groups < 0, -1 - np.arange(len(groups)), groups))[0]


def read_periods(cells: pd.Series) -> np.ndarray:
    """The dense rank of each row's time."""
    times = _times(cells)
    _refuse_any(np.isnan(times), cells, "--order needs a date or a number in every row")
    return np.unique(times, return_inverse=True)[1].astype(np.int32)


def _times(cells: pd.Series) -> np.ndarray:
    if isinstance(cells.dtype, pd.CategoricalDtype) and cells.cat.ordered:
        return np.where(cells.isna(), np.nan, cells.cat.codes)
    if holds_dates(cells):
        return to_seconds(cells)
    if not holds_numbers(cells):
        places, texts = spellings(cells)
        if not np.isnan([parse_date(text) for text in texts[:100]]).all():
            return to_seconds(cells)
        if any(matches := [_YEAR_AND_PART.fullmatch(text) for text in texts]):
            parts = [100 * int(each[1]) + int(each[2]) if each else np.nan for each in matches]
            return np.array(parts, dtype=np.float64)[places]
    return to_numbers(cells)


def read_weights(cells: pd.Series, y: np.ndarray, class_names: list[str]) -> np.ndarray:
    """Row weights, scaled to a mean of 1."""
    weights = to_numbers(cells).astype(np.float64)
    valid = np.isfinite(weights) & (weights >= 0)
    _refuse_any(~valid, cells, "--weight needs a number from 0 up in every row")
    if len(weightless := np.setdiff1d(y, y[weights > 0])):
        raise InputError(
            f"Every weight of the class {class_names[weightless[0]]!r} is zero. "
            "Give it weight, or remove its rows."
        )
    weights /= weights.max()  # So that the mean cannot overflow.
    return (weights / weights.mean()).astype(np.float32)


def _refuse_any(bad: np.ndarray, cells: pd.Series, rule: str) -> None:
    if bad.any():
        first = int(bad.argmax())
        text = as_text(cells.iloc[first])
        raise InputError(
            f"{rule}, but row {cells.index[first] + 1:,} of {cells.name!r} is "
            f"{repr(text[:40]) if text else 'empty'} ({bad.sum():,} such in all). "
            "Correct or remove those rows."
        )

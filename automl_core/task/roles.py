"""The columns that steer a search instead of feeding it: --group and --weight."""

import numpy as np
import pandas as pd

from automl_core.errors import InputError
from automl_core.table.cells import GAPS, as_text, spellings
from automl_core.table.numbers import holds_numbers, level_key, to_numbers


def read_groups(cells: pd.Series) -> np.ndarray:
    """A number per group, from 0. A row with no group is a group of its own."""
    if holds_numbers(cells):
        groups = pd.factorize(cells)[0]
    else:
        places, texts = spellings(cells)
        keys = pd.Series([None if key in GAPS else key for key in map(level_key, texts)])
        groups = pd.factorize(keys)[0][places]
    return pd.factorize(np.where(groups < 0, -1 - np.arange(len(groups)), groups))[0]


def read_weights(cells: pd.Series, y: np.ndarray, class_names: list[str]) -> np.ndarray:
    """Row weights, scaled to a mean of 1."""
    weights = to_numbers(cells).astype(np.float64)
    valid = np.isfinite(weights) & (weights >= 0)
    refuse_any(~valid, cells, "--weight needs a number from 0 up in every row")
    if len(weightless := np.setdiff1d(y, y[weights > 0])):
        raise InputError(
            f"Every weight of the class {class_names[weightless[0]]!r} is zero. "
            "Give it weight, or remove its rows."
        )
    weights /= weights.max()  # So that the mean cannot overflow.
    return (weights / weights.mean()).astype(np.float32)


def refuse_any(bad: np.ndarray, cells: pd.Series, rule: str) -> None:
    if bad.any():
        first = int(bad.argmax())
        text = as_text(cells.iloc[first])
        raise InputError(
            f"{rule}, but row {cells.index[first] + 1:,} of {cells.name!r} is "
            f"{repr(text[:40]) if text else 'empty'} ({bad.sum():,} such in all). "
            "Correct or remove those rows."
        )

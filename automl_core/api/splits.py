"""Turning `cv` into pairs of training and validation rows."""

import os
from collections.abc import Iterable
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from automl_core.errors import InputError, describe
from automl_core.settings import Settings
from automl_core.table import find_column
from automl_core.task.given_folds import MOST_FOLDS, Split


def read_splits(cv: Any, X: Any, table: pd.DataFrame, settings: Settings) -> list[Split]:
    """`X` is the caller's own, since a splitter may read its index. `table` has the labels too."""
    X, rows = table if isinstance(X, str | os.PathLike) else X, len(table)
    y, groups = (
        None if name is None else table[find_column(table, name)].to_numpy()
        for name in (settings.target, settings.group)
    )
    is_splitter = hasattr(cv, "split")
    if isinstance(cv, str | type) or not (is_splitter or isinstance(cv, Iterable)):
        raise InputError(
            "cv must be a number of folds, a splitter such as StratifiedKFold(), or pairs of "
            f"training and validation rows, not {cv!r}. A column of folds goes in --fold-column."
        )
    try:
        pairs = list(islice(cv.split(X, y, groups) if is_splitter else cv, MOST_FOLDS + 1))
    except (ValueError, TypeError) as error:
        raise InputError(f"cv could not split these rows. {describe(error)}") from error
    splits = [_split(pair, number, rows) for number, pair in enumerate(pairs, 1)]
    if len(pairs) > MOST_FOLDS:
        raise InputError(f"cv gives more than {MOST_FOLDS} splits, which is the limit. Use fewer.")
    if not pairs:
        raise InputError("cv gives no splits. A generator works only once, so give a list.")
    return splits


def _split(pair: Any, number: int, rows: int) -> Split:
    try:
        train, validation = (_mask(np.asarray(side), rows) for side in pair)
    except ValueError, TypeError:
        raise InputError(
            f"Split {number} of cv is not a pair of training and validation rows. Give each as "
            f"positions from 0 to {rows - 1}, with none repeated, or as a mask of {rows} booleans."
        ) from None
    if (train & validation).any():
        raise InputError(
            f"Split {number} of cv trains on rows that it also validates, such as position "
            f"{(train & validation).argmax()}, which would inflate the scores. Keep them apart."
        )
    return Split(train, validation)


def _mask(side: np.ndarray, rows: int) -> np.ndarray:
    if side.dtype == bool and side.shape == (rows,):
        return side
    if side.size and (side.dtype.kind not in "iu" or side.max() >= rows):
        raise ValueError("not positions")
    counts = np.bincount(side.astype(np.intp), minlength=rows)  # Refuses negative positions.
    if counts.max() > 1:
        raise ValueError("a repeated position")
    return counts > 0

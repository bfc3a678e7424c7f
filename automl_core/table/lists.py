"""Cells that hold a list of numbers, such as an embedding."""

import re
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from automl_core.table.cells import ANY_GAP, as_text, fold
from automl_core.table.numbers import parse_number

_CELLS_TO_PROBE = 50
_SHARE_OF_ONE_LENGTH = 0.9
_BRACKETS = ("[]", "()", "{}")  # In pairs: (10, 20] is a band of a category.


def parse_list(cell: Any) -> np.ndarray | None:
    """A list, an array, or either written out as in a CSV file. None for anything else."""
    if isinstance(cell, str) and (text := cell.strip())[:1] + text[-1:] in _BRACKETS:
        cell = re.sub("None|null", "nan", text[1:-1]).replace(",", " ").split()
    if isinstance(cell, list | tuple | np.ndarray):
        with suppress(ValueError, TypeError, OverflowError):
            numbers = np.asarray(cell, dtype=np.float64)
            return numbers if numbers.ndim == 1 else None
    return None


def is_blank(cell: Any) -> bool:
    text = fold(as_text(cell))
    return text in ANY_GAP or text == "[]"


def list_length(cells: pd.Series) -> int:
    """The length of the lists that nearly all cells hold, or 0 if they hold something else."""
    if cells.dtype.kind != "O" or isinstance(cells.dtype, pd.CategoricalDtype):
        return 0
    filled = cells.dropna()
    probe = filled.iloc[:: len(filled) // _CELLS_TO_PROBE + 1]
    lists = [parse_list(cell) for cell in probe if not is_blank(cell)]
    lengths = [0 if each is None else len(each) for each in lists]
    if not lengths or any(isinstance(cell, str) and _is_negative(cell) for cell in probe):
        return 0
    usual = max(set(lengths), key=lengths.count)
    return usual if lengths.count(usual) >= _SHARE_OF_ONE_LENGTH * len(lengths) else 0


def _is_negative(cell: str) -> bool:
    """Whether brackets are an accountant's minus sign, as in (1,200)."""
    return cell.lstrip().startswith("(") and not np.isnan(parse_number(cell)[0])

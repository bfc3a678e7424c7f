"""What feature plugins are handed of the user's columns, beside the native matrix."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from automl_core.interfaces.texts import Texts
from automl_core.table.cells import ANY_GAP, fold, spellings
from automl_core.table.columns import Column, Date

_LONGEST_GAP = 20  # With room for stray spaces. Longer texts need not be looked at.

type CellsOf = Callable[[Column], pd.Series]


def raw_texts(columns: Sequence[Column], cells_of: CellsOf) -> dict[str, Texts]:
    return {column.name: _texts(cells_of(column)) for column in columns if column.worded}


def _texts(cells: pd.Series) -> Texts:
    places, texts = spellings(cells)
    pool = ["" if len(text) <= _LONGEST_GAP and fold(text) in ANY_GAP else text for text in texts]
    return Texts(places, pool)


def order_day(columns: Sequence[Column], cells_of: CellsOf) -> np.ndarray | None:
    date = order_date(columns)
    return None if date is None else date.encode(cells_of(date))[:, 0]


def order_date(columns: Sequence[Column]) -> Date | None:
    """The `--order` date, which alone lacks its time, if there is another date to compare with.

    It is given as a column of that time alone.
    """
    dates = [column for column in columns if isinstance(column, Date) and column.parts]
    timeless = [column for column in dates if "time" not in column.parts]
    if not timeless or len(dates) < 2:
        return None
    return replace(timeless[0], parts=["time"])

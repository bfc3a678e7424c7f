"""CSV output in which users' text stays text when a spreadsheet opens it."""

import re
from typing import Any

import pandas as pd

# What a spreadsheet would evaluate. Plain numbers such as -1, and signs alone, it would not.
_FORMULA = re.compile(r"\s*(=.|[-+@](?!([\d.,]+([eE][-+]?\d+)?%?|[-+/\s]*)$))", re.DOTALL)


def as_text(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def csv_bytes(frame: pd.DataFrame, header: bool = True) -> bytes:
    safe = frame.set_axis([as_text(name) for name in frame.columns], axis=1)
    for place, dtype in enumerate(safe.dtypes):
        if dtype.kind == "O":
            column = safe.iloc[:, place]
            risky = {cell: as_text(cell) for cell in column.unique() if as_text(cell) is not cell}
            if risky:
                safe.isetitem(place, column.astype(object).replace(risky))
    return safe.to_csv(index=False, header=header, lineterminator="\n").encode()

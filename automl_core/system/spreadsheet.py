"""CSV output in which users' text stays text in a spreadsheet and on a terminal."""

import re
from typing import Any

import pandas as pd

# What a spreadsheet would evaluate. Plain numbers such as -1, and signs alone, it would not.
_FORMULA = re.compile(r"\s*(=.|[-+@](?!([\d.,]+([eE][-+]?\d+)?%?|[-+/\s]*)$))", re.DOTALL)
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def as_text(cell: Any) -> Any:
    if not isinstance(cell, str):
        return cell
    # A carriage return would end the row, because only a line feed gets its cell quoted.
    text = re.sub(r"\r\n?", "\n", cell) if "\r" in cell else cell
    text = _CONTROL.sub(lambda code: f"\\x{ord(code[0]):02x}", text)
    return f"'{text}" if _FORMULA.match(text) else text


def csv_bytes(frame: pd.DataFrame, header: bool = True) -> bytes:
    safe = frame.set_axis([as_text(name) for name in frame.columns], axis=1)
    for place, dtype in enumerate(safe.dtypes):
        if dtype.kind == "O":
            cells = safe.iloc[:, place].tolist()
            texts = {cell for cell in cells if isinstance(cell, str)}
            if risky := {text: as_text(text) for text in texts if as_text(text) != text}:
                mended = [risky.get(c, c) if isinstance(c, str) else c for c in cells]
                safe.isetitem(place, pd.Series(mended, safe.index, object))
    return safe.to_csv(index=False, header=header, lineterminator="\n").encode()

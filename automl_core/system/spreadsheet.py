"""CSV output in which users' text stays text in a spreadsheet and on a terminal."""

import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

# What a spreadsheet would evaluate. Plain numbers such as -1, and signs alone, it would not.
_FORMULA = re.compile(r"\s*(=.|[-+@](?!([\d.,]+([eE][-+]?\d+)?%?|[-+/\s]*)$))", re.DOTALL)
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_NEEDS_QUOTES = re.compile(r'[",\n]')
_TEXT = pa.large_string()


def as_text(cell: Any) -> Any:
    if not isinstance(cell, str):
        return cell
    # A carriage return would end the row, because only a line feed gets its cell quoted.
    text = re.sub(r"\r\n?", "\n", cell) if "\r" in cell else cell
    text = _CONTROL.sub(lambda code: f"\\x{ord(code[0]):02x}", text)
    return f"'{text}" if _FORMULA.match(text) else text


def csv_bytes(frame: pd.DataFrame, header: bool = True) -> bytes:
    """Put together in Arrow, since `to_csv` takes longer for a row than a small model does."""
    columns = [_fields(cells) for _, cells in frame.items()]
    if header:
        names = _fields(pd.Series(frame.columns, dtype=object))
        columns = [pa.concat_arrays([names[n : n + 1], each]) for n, each in enumerate(columns)]
    if len(columns) == 1:  # A blank line would be no row at all.
        columns = [pc.replace_substring_regex(columns[0], "^$", '""')]
    rows = pc.binary_join_element_wise(*columns, pa.scalar(",", _TEXT))
    if not len(rows):
        return b""
    lines = pa.LargeListArray.from_arrays([0, len(rows)], rows)
    return pc.binary_join(lines, pa.scalar("\n", _TEXT))[0].as_buffer().to_pybytes() + b"\n"


def _fields(cells: pd.Series) -> pa.Array:
    """The cells as CSV writes them. A gap is empty."""
    if cells.dtype in (np.float32, np.float64):
        numbers = pa.array(cells.to_numpy(), from_pandas=True)
        texts = numbers.cast(_TEXT).fill_null("")
        is_whole = pc.any(pc.equal(numbers, pc.trunc(numbers))).as_py()
        return pc.replace_substring_regex(texts, r"^(-?\d+)$", r"\1.0") if is_whole else texts
    if cells.dtype.kind == "O" and pd.api.types.infer_dtype(cells) == "string":
        places, distinct = pd.factorize(cells)  # Each distinct text is made safe only once.
        return pa.array([*map(_field, distinct), ""], _TEXT).take(places % (len(distinct) + 1))
    if cells.dtype.kind == "O":
        return pa.array(
            ["" if gap else _field(c) for c, gap in zip(cells, cells.isna(), strict=True)], _TEXT
        )
    return pa.array(cells.astype(str).where(cells.notna(), "").tolist(), _TEXT)


def _field(cell: Any) -> str:
    text = str(as_text(cell))
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text

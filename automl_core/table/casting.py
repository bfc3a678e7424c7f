"""Columns of text from a file, as plain numbers where nothing is lost by it."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from automl_core.table.cells import GAPS
from automl_core.table.frames import EXACT_IN_FLOAT64
from automl_core.table.numbers import decimal_mark

_CELLS_TO_PROBE = 8
_CELLS_TO_SEARCH = 20_000
_CELLS_TO_VOTE = 100
_EXACT_IN_FLOAT32 = 2**24
_PLAIN = re.compile(r"-?\d+(\.\d*)?([eE][-+]?\d+)?")
_COMMA_NUMBER = (
    r"^[^\pL\d.,]*(\d+|[1-9]\d{0,2}([.\pZ]\d{3})+)(,\d+)?([eE][-+]?\d+)?"
    r"[^\d.,]{0,8}$"  # A currency or a unit.
)


def decimal_marks(table: pa.Table, delimiter: str) -> tuple[str | None, set[str]]:
    """The file's decimal mark, and the columns in which 1,234 is a little over one.

    A column's own cells decide, then the other columns, then the delimiter: a file is saved with
    semicolons because the comma is taken.
    """
    columns = dict(zip(table.column_names, table.columns, strict=True))
    commas = {name for name, cells in columns.items() if _may_contain(cells, b",")}
    if not commas and delimiter != ";":
        return ".", set()
    marks = {name: decimal_mark(_marked_cells(cells)) for name, cells in columns.items()}
    votes = list(marks.values())
    lead = votes.count(",") - votes.count(".")
    if lead > 0 and delimiter != ",":
        return ",", {name for name, mark in marks.items() if mark != "."}
    usual = ("," if lead > 0 else ".") if lead else {",": ".", ";": ","}.get(delimiter)
    with_comma = {name for name in commas if (marks[name] or usual) == ","}
    return (usual if with_comma or usual != "," else "."), with_comma


def _may_contain(cells: pa.ChunkedArray, byte: bytes) -> bool:
    """Searches the column's raw bytes, which is many times faster than searching each cell."""
    buffers = (chunk.buffers()[2] for chunk in cells.chunks)
    return any(buffer is not None and byte in buffer.to_pybytes() for buffer in buffers)


def _marked_cells(cells: pa.ChunkedArray) -> list[str]:
    if not (_may_contain(cells, b",") or _may_contain(cells, b".")):
        return []
    some = _spread(cells, _CELLS_TO_SEARCH)
    marked = some.filter(pc.match_substring_regex(some, r"\d[.,]\d"))
    return _spread(marked, _CELLS_TO_VOTE).to_pylist()


def _spread(cells: pa.ChunkedArray, most: int) -> pa.ChunkedArray:
    return cells.take(np.arange(0, len(cells), len(cells) // most + 1))


def with_decimal_point(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Respell 1.234,5 as 1234.5, and leave dates and words alone."""
    if not (_may_contain(cells, b",") or _may_contain(cells, b".")):
        return cells
    respelled = pc.replace_substring(pc.replace_substring(cells, ".", ""), ",", ".")
    return pc.if_else(pc.match_substring_regex(cells, _COMMA_NUMBER), respelled, cells)


def as_written(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    trimmed = pc.utf8_trim_whitespace(cells)
    return _blank_out(trimmed, pc.equal(trimmed, ""))


def numbers_or_text(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Only a shortcut: a column that stays text is still read as numbers by its schema."""
    if (numbers := _cast(cells)) is not None:
        return numbers
    text = as_written(cells)
    probe = [cell.casefold() for cell in text.slice(0, _CELLS_TO_PROBE).to_pylist() if cell]
    if all(cell in GAPS or _PLAIN.fullmatch(cell) for cell in probe):
        gaps = pc.is_in(pc.ascii_lower(text), pa.array(GAPS))
        if (numbers := _cast(_blank_out(text, gaps))) is not None:
            return numbers
    return text


def _blank_out(cells: pa.ChunkedArray, gaps: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.if_else(gaps, None, cells) if pc.any(gaps).as_py() else cells


def _cast(cells: pa.ChunkedArray) -> pa.ChunkedArray | None:
    # A cast that fails is slow, so the first cells choose which ones to try.
    probe = cells.drop_null().slice(0, _CELLS_TO_PROBE).to_pylist()
    if not probe or not all(map(_PLAIN.fullmatch, probe)):
        return None
    whole = all(cell.lstrip("-").isdigit() for cell in probe)
    for dtype in (pa.int64(), pa.float64()) if whole else (pa.float64(),):
        try:
            numbers = cells.cast(dtype)
        except pa.ArrowInvalid:
            continue
        sizes = np.abs(numbers.to_numpy())
        padded = pc.starts_with(cells, "0").fill_null(False).to_numpy() & (sizes >= 1)
        rounded = whole and dtype == pa.float64() and (sizes >= EXACT_IN_FLOAT64).any()
        return None if padded.any() or rounded else numbers
    return None


def narrowed(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Numbers in half the memory, unless they are as large as identifiers and timestamps are."""
    narrow = {pa.float64(): pa.float32(), pa.int64(): pa.int32()}.get(cells.type)
    if narrow is None or cells.null_count == len(cells):
        return cells
    ends: Mapping[str, float] = pc.min_max(cells).as_py()
    return cells if max(-ends["min"], ends["max"]) >= _EXACT_IN_FLOAT32 else cells.cast(narrow)


def joined(parts: Sequence[pa.ChunkedArray]) -> pa.ChunkedArray:
    """One column from batches or files that may have been given different types."""
    filled = [part for part in parts if part.null_count < len(part)] or parts[:1]
    types = {part.type for part in filled}
    if len(types) == 1:
        dtype = types.pop()
    elif all(map(pa.types.is_integer, types)):
        dtype = pa.int64()
    elif all(pa.types.is_integer(each) or pa.types.is_floating(each) for each in types):
        dtype = pa.float64()
    else:
        dtype = pa.large_string()
    try:
        return _joined_as(parts, dtype)
    except pa.ArrowInvalid:  # Integers that a float cannot hold exactly.
        return _joined_as(parts, pa.large_string())


def _joined_as(parts: Sequence[pa.ChunkedArray], dtype: pa.DataType) -> pa.ChunkedArray:
    chunks = [
        pa.nulls(len(chunk), dtype) if chunk.null_count == len(chunk) else chunk.cast(dtype)
        for part in parts
        for chunk in part.chunks
    ]
    return pa.chunked_array(chunks, dtype)

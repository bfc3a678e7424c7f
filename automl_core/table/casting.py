"""Columns of text from a file, as plain numbers where nothing is lost by it."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from automl_core.table.cells import GAPS
from automl_core.table.frames import EXACT_IN_FLOAT32, EXACT_IN_FLOAT64

_CELLS_TO_PROBE = 8
_PLAIN = re.compile(r"-?\d+(\.\d*)?([eE][-+]?\d+)?")


def as_written(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    trimmed = pc.utf8_trim_whitespace(cells)
    return _blank_out(trimmed, pc.equal(trimmed, ""))


def as_categories(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    text = as_written(cells)
    return _blank_out(text, pc.equal(text, "?")).dictionary_encode()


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
    return cells if max(-ends["min"], ends["max"]) >= EXACT_IN_FLOAT32 else cells.cast(narrow)


def mixes_floats_and_text(parts: Sequence[pa.ChunkedArray]) -> bool:
    types = {part.type for part in parts if part.null_count < len(part)}
    return pa.string() in types and any(map(pa.types.is_floating, types))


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

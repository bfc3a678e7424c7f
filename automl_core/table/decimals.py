"""The decimal mark in the columns of a text file."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from automl_core.errors import InputError
from automl_core.table.numbers import decimal_mark

# A file is saved with semicolons because the comma is taken.
MARK_BY_DELIMITER: Mapping[str | None, str] = {",": ".", ";": ","}
_CELLS_TO_SEARCH = 20_000
_CELLS_TO_VOTE = 100
_COMMA_NUMBER = (
    r"^[^\pL\d.,]*(\d+|[1-9]\d{0,2}([.\pZ]\d{3})+)(,\d+)?([eE][-+]?\d+)?"
    r"[^\d.,]{0,8}$"  # A currency or a unit.
)


def decimal_marks(table: pa.Table, delimiter: str) -> tuple[str | None, set[str]]:
    """The file's decimal mark, and the columns in which 1,234 is a little over one.

    A column's own cells decide, then the other columns, then the delimiter.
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
    usual = ("," if lead > 0 else ".") if lead else MARK_BY_DELIMITER.get(delimiter)
    with_comma = {name for name in commas if (marks[name] or usual) == ","}
    return (usual if with_comma or usual != "," else "."), with_comma


def trained_commas(
    columns: Mapping[str, pa.ChunkedArray], usual: Mapping[str, str], layout_mark: str | None
) -> set[str]:
    """The columns of new rows to read with a decimal comma. No other row changes a cell's meaning.

    A cell such as 1,5 can be read in one way only. One such as 1,234 follows the `usual` mark of
    its column in training, and is refused if the cells around it show the other mark.

    Args:
        layout_mark: The mark that the delimiter suggests, if that differs from training's.
    """
    commas = {name for name, cells in columns.items() if _may_contain(cells, b",")}
    if not commas and "," not in usual.values():
        return set()
    shown = {name: decimal_mark(_marked_cells(cells)) for name, cells in columns.items()}
    changed = next((mark for name, mark in shown.items() if mark not in (None, usual[name])), None)
    with_comma = set()
    for name, cells in columns.items():
        # By the sign in an ambiguous cell. Semicolons are often written with points, too.
        assumed = {",": layout_mark or usual[name], ".": "." if layout_mark == "." else usual[name]}
        mark = shown[name] or changed or assumed["," if name in commas else "."]
        for sign in assumed:
            if assumed[sign] != mark:
                _refuse_ambiguous(name, cells, sign)
        if mark == ",":
            with_comma.add(name)
    return with_comma


def _refuse_ambiguous(name: str, cells: pa.ChunkedArray, sign: str) -> None:
    if not _may_contain(cells, sign.encode()):
        return
    pattern = rf"^[^\pL\d.,]*[1-9]\d{{0,2}}[{sign}]\d{{3}}([^\d.,eE][^\d.,]{{0,7}})?$"
    if len(ambiguous := cells.filter(pc.match_substring_regex(cells, pattern))):
        raise InputError(
            f"{ambiguous[0].as_py()!r} in column {name!r} can be read in two ways, because this "
            "file's decimal mark differs from the training table's. Save the numbers with "
            "training's mark, or as a comma-separated file with decimal points."
        )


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

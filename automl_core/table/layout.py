"""Where the header is in a sheet or text file, and the names that it gives."""

import math
from collections.abc import Sequence

import pyarrow as pa

from automl_core.table.limits import check_width
from automl_core.table.names import check_distinct, match_names
from automl_core.table.numbers import parse_number

ROWS_TO_FIND_HEADER = 40
UNNAMED = "Unnamed: "  # As pandas names them.

Rows = Sequence[Sequence[str]]


def is_comment(row: Sequence[str]) -> bool:
    return len(row) == 1 and row[0].startswith(("# ", "```"))


def find_header(rows: Rows, expected: Sequence[str] = ()) -> int | None:
    """The place of the row that holds the most `expected` names, or else looks like a header."""
    best = _header_by_shape(rows)
    if best is None:
        return None
    most = len(match_names(expected, rows[best]))
    for place, row in enumerate(rows if most < len(expected) else ()):
        found = match_names(expected, row).values()
        # A class may be called as its column is, so a row of data could hold the name too.
        others = ["" if cell in found else cell for cell in row]
        wide = 2 * _filled(row) > _filled(rows[best])
        if len(found) > most and wide and _could_be_names(others, rows[place + 1 :]):
            best, most = place, len(found)
    return best


def _filled(row: Sequence[str]) -> int:
    return 0 if is_comment(row) else sum(bool(cell.strip()) for cell in row)


def _header_by_shape(rows: Rows) -> int | None:
    """The first full row, below any title, export details or row of group names."""
    filled = [_filled(row) for row in rows]
    most = max(filled, default=0)
    if most == 0:
        return None
    # A saved index has no name, so such a header is one cell short.
    full = next(
        place
        for place, (row, count) in enumerate(zip(rows, filled, strict=True))
        if count == most or (count == most - 1 > 1 and not row[0].strip())
    )
    wide = next(place for place, count in enumerate(filled) if 2 * count > most)
    return full if full == wide or _could_be_names(rows[full], rows[full + 1 :]) else wide


def _could_be_names(row: Sequence[str], below: Rows) -> bool:
    names = {(column, cell) for column, cell in enumerate(row) if cell.strip()}
    recurs = any(names.intersection(enumerate(other)) for other in below)
    return not recurs and all(math.isnan(parse_number(cell)[0]) for _, cell in names)


def column_names(header: Sequence[str], below: Rows) -> list[str]:
    below = [row for row in below if len(row) > 1]
    if below and all(len(row) == len(header) + 1 for row in below):
        # Either R's row names come first, or every row ends with a separator.
        header = ["", *header] if any(row[-1].strip() for row in below) else [*header, ""]
    check_width(len(header))
    names = [cell.strip() or f"{UNNAMED}{place}" for place, cell in enumerate(header)]
    check_distinct(names)
    return names


def to_table(rows: Rows, names: Sequence[str]) -> pa.Table:
    """Rows of text, with short ones padded."""
    columns = (
        pa.array([row[place] if place < len(row) else "" for row in rows], pa.string())
        for place in range(len(names))
    )
    return pa.table(dict(zip(names, columns, strict=True)))

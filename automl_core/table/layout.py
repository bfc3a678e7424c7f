"""Where the table is in a sheet or text file: its header, and which rows hold data."""

import math
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from automl_core.table.cells import GAPS, LIKELY_GAPS, fold
from automl_core.table.limits import check_width
from automl_core.table.names import check_distinct
from automl_core.table.numbers import parse_number

ROWS_TO_FIND_HEADER = 40
_ROWS_UNDER_UNITS = 10
UNNAMED = "Unnamed: "  # As pandas names them.
_TOTALS = frozenset(
    {"total", "totals", "grand total", "sum", "summe", "gesamt", "totale", "合计", "总计"}
)

Rows = Sequence[Sequence[str]]


def is_comment(row: Sequence[str]) -> bool:
    return len(row) == 1 and row[0].startswith(("# ", "```"))


def find_header(rows: Rows) -> int | None:
    """The place of the column names, below any title, export details or row of group names."""
    filled = [0 if is_comment(row) else sum(bool(cell.strip()) for cell in row) for row in rows]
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


def data_rows(table: pa.Table) -> pa.Table:
    """A table of text without its empty rows, repeats of the header and closing row of totals."""
    table = _without(table, [""] * table.num_columns)
    if table.num_columns > 1:
        headers = ["" if name.startswith(UNNAMED) else name for name in table.column_names]
        table = _without(table, headers)
    return table.slice(0, len(table) - 1) if len(table) > 2 and _ends_in_totals(table) else table


def without_units(table: pa.Table) -> pa.Table:
    """Drops a first row that has only signs such as kg or %, each above numbers."""
    units = 0
    for column in table.itercolumns():
        first, *below = (fold(cell) for cell in column[:_ROWS_UNDER_UNITS].to_pylist())
        if first in GAPS or first in LIKELY_GAPS:
            continue
        numbers = [not math.isnan(parse_number(cell)[0]) for cell in below if cell not in GAPS]
        if not math.isnan(parse_number(first)[0]) or len(numbers) < 2 or not all(numbers):
            return table
        units += 1
    return table.slice(1) if units > 1 else table


def _without(table: pa.Table, row: Sequence[str]) -> pa.Table:
    same = pa.scalar(True)
    for place, text in enumerate(row):
        same = pc.and_(same, pc.equal(pc.utf8_trim_whitespace(table.column(place)), text))
        if not pc.any(same).as_py():
            return table
    return table.filter(pc.invert(same))


def _ends_in_totals(table: pa.Table) -> bool:
    for column in table.itercolumns():
        if word := column[-1].as_py().strip():
            if fold(word).rstrip(":") not in _TOTALS or pc.sum(pc.equal(column, word)).as_py() > 1:
                return False
            # A category can be called Total too, but not among numbers or in a row with gaps.
            among_numbers = not math.isnan(parse_number(column[-2].as_py())[0])
            return among_numbers or any(not cells[-1].as_py() for cells in table.itercolumns())
    return False

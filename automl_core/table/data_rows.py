"""Which rows below the header hold data, and a record of the others."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from automl_core.table.cells import GAPS, LIKELY_GAPS, fold
from automl_core.table.layout import UNNAMED
from automl_core.table.numbers import parse_number

EMPTY = "empty"
_ROWS_UNDER_UNITS = 10
_TOTALS = frozenset(
    {"total", "totals", "grand total", "sum", "summe", "gesamt", "totale", "合计", "总计"}
)

# By the reason, the rows that were left out. Row 1 is the first below the header.
type Skipped = dict[str, list[int]]


def data_rows(tables: Iterable[pa.Table], skipped: Skipped) -> Iterator[pa.Table]:
    """Tables of text without empty rows, repeats of the header, a row of units or one of totals."""
    filled = chain(_filled_rows(tables, skipped), [None])
    for place, (current, following) in enumerate(pairwise(filled)):
        assert current is not None
        table, numbers = current
        if following is None and len(table) > 2 and _ends_in_totals(table):
            skipped["totals"], table = [int(numbers[-1])], table.slice(0, len(table) - 1)
        if place == 0 and _starts_with_units(table):
            skipped["units or names"], table = [int(numbers[0])], table.slice(1)
        yield table


def describe_skipped(skipped: Skipped) -> str:
    """Such as: row 2 (empty); rows 7, 9-12 (a repeat of the header)."""
    parts = []
    for reason, rows in skipped.items():
        runs = np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1)
        spans = (f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
        parts.append(f"row{'s' * (len(rows) > 1)} {', '.join(spans)} ({reason})")
    return "; ".join(parts)


def _filled_rows(
    tables: Iterable[pa.Table], skipped: Skipped
) -> Iterator[tuple[pa.Table, np.ndarray]]:
    """Each table with the numbers of the rows that it keeps."""
    start = 1
    for table in tables:
        numbers = np.arange(start, start + len(table))
        start += len(table)
        unwanted = {EMPTY: [""] * table.num_columns}
        if table.num_columns > 1:
            names = ["" if name.startswith(UNNAMED) else name for name in table.column_names]
            unwanted["a repeat of the header"] = names
        for reason, row in unwanted.items():
            if (same := _rows_equal_to(table, row)).any():
                skipped.setdefault(reason, []).extend(numbers[same].tolist())
                table, numbers = table.filter(~same), numbers[~same]
        if len(table):
            yield table, numbers


def _rows_equal_to(table: pa.Table, row: Sequence[str]) -> np.ndarray:
    same = np.ones(len(table), dtype=bool)
    for place, text in enumerate(row):
        same &= pc.equal(pc.utf8_trim_whitespace(table.column(place)), text).to_numpy()
        if not same.any():
            break
    return same


def _starts_with_units(table: pa.Table) -> bool:
    """Whether the first row has only signs such as kg or %, each above numbers."""
    units = 0
    for column in table.itercolumns():
        first, *below = (fold(cell) for cell in column[:_ROWS_UNDER_UNITS].to_pylist())
        if first in GAPS or first in LIKELY_GAPS:
            continue
        numbers = [not math.isnan(parse_number(cell)[0]) for cell in below if cell not in GAPS]
        if not math.isnan(parse_number(first)[0]) or len(numbers) < 2 or not all(numbers):
            return False
        units += 1
    return units > 1 or (units == 1 and table.num_columns > 2)


def _ends_in_totals(table: pa.Table) -> bool:
    for column in table.itercolumns():
        if word := column[-1].as_py().strip():
            if fold(word).rstrip(":") not in _TOTALS or pc.sum(pc.equal(column, word)).as_py() > 1:
                return False
            # A category can be called Total too, but not among numbers or in a row with gaps.
            among_numbers = not math.isnan(parse_number(column[-2].as_py())[0])
            return among_numbers or any(not cells[-1].as_py() for cells in table.itercolumns())
    return False

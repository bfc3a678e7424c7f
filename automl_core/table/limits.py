"""How large a table may be."""

from pathlib import Path

from automl_core.errors import InputError

MAX_CLASSES = 1_000
MAX_COLUMNS = 20_000
MAX_CELL_LENGTH = 100_000
MAX_LINE_LENGTH = 20_000_000
# The table, its coded copy and the folds that workers train on are all in memory at once.
_COPIES_IN_MEMORY = 3


def check_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(
            f"The table has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Keep only the columns that may matter."
        )


def check_cell_length(name: object, longest: int) -> None:
    if longest > MAX_CELL_LENGTH:
        raise InputError(
            f"Column {name!r} has a cell of {longest:,} characters, and the limit is "
            f"{MAX_CELL_LENGTH:,}. Shorten it, or leave the column out with --ignore."
        )


def check_line_length(path: Path, length: int) -> None:
    if length > MAX_LINE_LENGTH:
        raise InputError(
            f"{path} has a line of over {MAX_LINE_LENGTH:,} characters, which is the limit. "
            "Check that it is a table, with a line for each row."
        )


def check_memory(rows: int, columns: int) -> None:
    from automl_core.system.machine import total_memory  # Predicting need not import psutil.

    needed, present = _COPIES_IN_MEMORY * 4 * rows * columns, total_memory()
    if needed > present:
        raise InputError(
            f"{rows:,} rows of {columns:,} columns need about {needed / 1e9:.1f} GB of memory, "
            f"and this machine has {present / 1e9:.1f} GB. Use fewer rows or columns."
        )

"""One file of any format, as batches of Arrow columns."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa

from automl_core.errors import InputError, describe
from automl_core.table import casting, decimals
from automl_core.table.data_rows import Skipped, data_rows
from automl_core.table.formats import Request, open_format
from automl_core.table.names import match_names
from automl_core.table.trained import Trained

type Batch = dict[str, pa.ChunkedArray]


class TableFile:
    """
    Attributes:
        verbatim: The columns that are left as written, by the file's own names.
        decimal: The file's decimal mark, if it shows one.
        decimal_comma: The columns in which 1,234 is a little over one.
        skipped: The rows that `batches` has left out so far.
    """

    def __init__(self, path: Path, request: Request) -> None:
        self.path, self._request = path, request
        self.verbatim: set[str] = set()
        self.decimal: str | None = None
        self.decimal_comma: set[str] = set()
        self.skipped: Skipped = {}
        self._trained_names: dict[str, str] = {}
        with self._refusing_damage():
            self.format = open_format(path, request)

    def batches(self, as_text: Sequence[str] = ()) -> Iterator[Batch]:
        """Plain numbers become numbers. `as_text` asks for only those columns, and all as text."""
        first, self.skipped = True, {}
        with self._refusing_damage():
            tables = self.format.tables()
            tables = data_rows(tables, self.skipped) if self.format.free_form else tables
            for table in filter(len, tables):
                columns = dict(zip(table.column_names, table.columns, strict=True))
                if first:
                    self._learn_conventions(table)
                first = False
                if self._request.trained and not self.format.typed:
                    self._follow_training(columns, self._request.trained)
                wanted = match_names(as_text, list(columns)).values() if as_text else columns
                yield {name: self._typed(name, columns[name], bool(as_text)) for name in wanted}
        if first:
            raise InputError(f"{self.path} has no rows of data. Check how it was exported.")

    def _learn_conventions(self, table: pa.Table) -> None:
        names, request = table.column_names, self._request
        self.verbatim = set(match_names(list(dict.fromkeys(request.verbatim)), names).values())
        if request.trained:
            found = match_names(request.trained.names, names)
            self._trained_names = {here: name for name, here in found.items()}
        if self.format.delimiter:
            self.decimal, self.decimal_comma = decimals.decimal_marks(table, self.format.delimiter)
        elif self.format.decimal:
            self.decimal = self.format.decimal
            self.decimal_comma = set(names) if self.decimal == "," else set()

    def _follow_training(self, columns: Batch, trained: Trained) -> None:
        """Decimal marks in the pipeline's columns, which the rest of the file must not change."""
        usual = {
            here: self.format.decimal or ("," if name in trained.decimal_comma else ".")
            for here, name in self._trained_names.items()
        }
        same_layout = self.format.delimiter == trained.conventions.delimiter
        mark = None if same_layout else decimals.MARK_BY_DELIMITER.get(self.format.delimiter)
        numbers = {
            here: columns[here]
            for here, name in self._trained_names.items()
            if name in trained.numbers
        }
        others = {here for here in usual.keys() - numbers if usual[here] == "," and mark != "."}
        commas = decimals.trained_commas(numbers, usual, mark)
        self.decimal_comma = (self.decimal_comma - usual.keys()) | commas | others
        self.decimal = self.decimal or "."

    def _typed(self, name: str, cells: pa.ChunkedArray, as_text: bool) -> pa.ChunkedArray:
        if self.format.typed:
            return cells
        if name in self.verbatim:
            return casting.as_written(cells)
        if name in self.decimal_comma:
            cells = decimals.with_decimal_point(cells)
        if name in self._trained_names and self._request.trained:
            # As a number, the code 250.00 would become 250, but only in a batch with no V58.11.
            as_text = self._trained_names[name] not in self._request.trained.numbers
        if name in self.format.categories:
            return casting.as_categories(cells)
        return casting.as_written(cells) if as_text else casting.numbers_or_text(cells)

    @contextmanager
    def _refusing_damage(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except MemoryError:
            raise InputError(
                f"{self.path} does not fit in memory. Use fewer rows or columns."
            ) from None
        except Exception as error:  # Each library for a format or compression has its own errors.
            raise InputError(
                f"{self.path} cannot be read ({describe(error)}). Export it again."
            ) from error

"""Reading the user's files, whole or a batch at a time."""

import csv
import lzma
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from automl_core.errors import InputError, describe
from automl_core.table import casting, layout, origin
from automl_core.table.dates import EITHER_ORDER, shows_day_first
from automl_core.table.delimited import DelimitedFile
from automl_core.table.frames import from_arrow
from automl_core.table.limits import check_memory, check_width
from automl_core.table.names import check_distinct, listed, match_names
from automl_core.table.workbook import Sheet, is_workbook

_CELLS_A_BATCH = 4_000_000
# Models see float32, so past this size a wider copy of the table only wastes memory.
_CELLS_AT_FULL_PRECISION = 10_000_000
_UNREADABLE = (
    *(OSError, EOFError, csv.Error, pa.ArrowException),
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError),
)

Batch = dict[str, pa.ChunkedArray]


def read_table(
    paths: Sequence[Path], sheet: str | None = None, verbatim: Sequence[str] = ()
) -> pd.DataFrame:
    """One frame from CSV, TSV, Excel or Parquet files that have the same columns.

    Plain numbers become numbers, and all other cells stay text for a `Schema` to interpret.
    The `verbatim` columns stay as they were written: text, or a Parquet file's own type.
    """
    files = [_File(Path(path), sheet, verbatim) for path in paths]
    columns = {
        name: cells
        for name, cells in _joined_columns(files).items()
        if cells.null_count < len(cells) or not name.startswith(layout.UNNAMED)
    }
    return _to_frame(columns, files, _day_first([columns]))


def read_batches(
    path: Path, sheet: str | None = None, verbatim: Sequence[str] = ()
) -> Iterator[pd.DataFrame]:
    """The rows of `read_table`, a few million cells at a time, indexed by their place in it."""
    file = _File(Path(path), sheet, verbatim)
    start, day_first = 0, None
    for batch in file.batches():
        if start == 0 and _dates_in_either_order(batch):
            day_first = _day_first(file.batches())
        frame = _to_frame(batch, [file], day_first)
        frame.index += start
        start += len(frame)
        yield frame


class _File:
    """A file of any supported form, as batches of Arrow columns."""

    def __init__(self, path: Path, sheet: str | None, verbatim: Sequence[str]) -> None:
        if not path.is_file():
            what = "is not a file" if path.exists() else "does not exist"
            raise InputError(f"{path} {what}. Give the path of a CSV, Excel or Parquet file.")
        self.path = path
        self.verbatim: set[str] = set()
        self.decimal: str | None = None
        self.decimal_comma: set[str] = set()
        self._asked = list(dict.fromkeys(verbatim))
        self.text: Sheet | DelimitedFile | None = None
        with self._refusing_damage():
            with path.open("rb") as file:
                start = file.read(4)
            if start != b"PAR1":
                self.text = Sheet(path, sheet) if is_workbook(path, start) else DelimitedFile(path)

    def batches(self) -> Iterator[Batch]:
        first = True
        with self._refusing_damage():
            tables = map(layout.data_rows, self.text.tables()) if self.text else self._parquet()
            for table in filter(len, tables):
                if first:
                    table = layout.without_units(table) if self.text else table
                    self._learn_conventions(table)
                first = False
                columns = zip(table.column_names, table.columns, strict=True)
                yield {name: self._typed(name, cells) for name, cells in columns}
        if first:
            raise InputError(f"{self.path} has no rows of data. Check how it was exported.")

    def _learn_conventions(self, table: pa.Table) -> None:
        self.verbatim = set(match_names(self._asked, table.column_names).values())
        if isinstance(self.text, DelimitedFile):
            self.decimal, self.decimal_comma = casting.decimal_marks(table, self.text.delimiter)
        elif self.text and self.text.decimal_comma:
            self.decimal, self.decimal_comma = ",", set(table.column_names)

    def _typed(self, name: str, cells: pa.ChunkedArray) -> pa.ChunkedArray:
        if not self.text:
            return cells
        if name in self.verbatim:
            return casting.as_written(cells)
        if name in self.decimal_comma:
            cells = casting.with_decimal_point(cells)
        return casting.numbers_or_text(cells)

    def _parquet(self) -> Iterator[pa.Table]:
        import pyarrow.parquet as pq

        with pq.ParquetFile(self.path, buffer_size=2**16, pre_buffer=False) as file:
            names = [name for name in file.schema_arrow.names if "__index_level_" not in name]
            check_distinct(names)
            check_width(len(names))
            rows = max(4096, _CELLS_A_BATCH // max(1, len(names)))
            for batch in file.iter_batches(rows):
                # With `pa.table(batch)`, any one column would keep all the others in memory.
                yield pa.Table.from_batches([batch.select(names)])

    @contextmanager
    def _refusing_damage(self) -> Iterator[None]:
        try:
            yield
        except UnicodeError as error:
            raise InputError(f"{self.path} mixes text encodings. Save it as UTF-8.") from error
        except _UNREADABLE as error:
            raise InputError(
                f"{self.path} cannot be read ({describe(error)}). Export it again."
            ) from error


def _joined_columns(files: Sequence[_File]) -> Batch:
    parts: dict[str, list[pa.ChunkedArray]] = {}
    rows, large = 0, False
    for file in files:
        for batch in file.batches():
            rows += len(next(iter(batch.values())))
            check_memory(rows, len(batch))
            done = -1 if large else 0  # Batches before this place are already narrow.
            large = rows * len(batch) > _CELLS_AT_FULL_PRECISION
            for name, cells in _aligned(batch, list(parts), file.path).items():
                pieces = parts.setdefault(name, [])
                pieces.append(cells)
                if large and name not in files[0].verbatim:
                    pieces[done:] = map(casting.narrowed, pieces[done:])
    return {name: casting.joined(parts.pop(name)) for name in list(parts)}


def _aligned(batch: Batch, names: Sequence[str], path: Path) -> Batch:
    """A later file's columns under the first file's names."""
    if not names:
        return batch
    found = match_names(names, list(batch))
    unmatched = (set(names) - set(found)) | (set(batch) - set(found.values()))
    if odd := sorted(name for name in unmatched if not name.startswith(layout.UNNAMED)):
        raise InputError(
            f"{path} and the first file do not both have {listed(odd)}. "
            "Give files with the same columns."
        )
    empty = pa.chunked_array([pa.nulls(len(next(iter(batch.values()))))])
    return {name: batch[found[name]] if name in found else empty for name in names}


def _dates_in_either_order(batch: Batch) -> list[pa.ChunkedArray]:
    texts = (
        cells.drop_null() for cells in batch.values() if cells.type in ("string", "large_string")
    )
    return [cells for cells in texts if any(map(EITHER_ORDER.match, cells[:20].to_pylist()))]


def _day_first(batches: Iterable[Batch]) -> bool | None:
    """The order of day and month, from the first batch that shows it in any column."""
    for batch in batches:
        starts = (pc.utf8_slice_codeunits(cells, 0, 10) for cells in _dates_in_either_order(batch))
        order = shows_day_first(text for cells in starts for text in cells.unique().to_pylist())
        if order is not None:
            return order
    return None


def _to_frame(columns: Batch, files: Sequence[_File], day_first: bool | None) -> pd.DataFrame:
    facts: dict[str, Any] = {
        origin.FROM_TEXT: any(file.text for file in files),
        origin.DECIMAL: next((file.decimal for file in files if file.decimal), None),
        origin.DECIMAL_COMMA: sorted(
            set.intersection(*(file.verbatim & file.decimal_comma for file in files))
        ),
        origin.NOTES: [
            note for file in files if isinstance(file.text, Sheet) for note in file.text.notes
        ],
    }
    frame = from_arrow(columns)
    frame.attrs = {key: fact for key, fact in facts.items() if fact}
    if day_first is not None:
        frame.attrs[origin.DAY_FIRST] = day_first
    return frame

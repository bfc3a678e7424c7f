"""Reading the user's files as frames, whole or a batch at a time."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from automl_core.errors import InputError, warn
from automl_core.table import casting, layout, origin
from automl_core.table.data_rows import EMPTY, Skipped, describe_skipped
from automl_core.table.dates import EITHER_ORDER, shows_day_first
from automl_core.table.formats import Request
from automl_core.table.frames import from_arrow
from automl_core.table.limits import check_memory
from automl_core.table.names import listed, match_names
from automl_core.table.table_file import Batch, TableFile
from automl_core.table.trained import Conventions, Trained

# Models see float32, so past this size a wider copy of the table only wastes memory.
_CELLS_AT_FULL_PRECISION = 10_000_000


def read_table(
    paths: Sequence[Path],
    sheet: str | None = None,
    verbatim: Sequence[str] = (),
    *,
    encoding: str | None = None,
    trained: Trained | None = None,
) -> pd.DataFrame:
    """One frame from files, of any formats, that have the same columns.

    Plain numbers become numbers, and all other cells stay text for a `Schema` to interpret.
    The `verbatim` columns stay as they were written: text, or a typed file's own type.
    Rows for a pipeline are read with its `trained`, and any that are skipped get a warning.
    """
    request = Request(sheet=sheet, encoding=encoding, verbatim=verbatim, trained=trained)
    files = [TableFile(Path(path), request) for path in paths]
    columns = {
        name: cells
        for name, cells in _joined_columns(files).items()
        if cells.null_count < len(cells) or not name.startswith(layout.UNNAMED)
    }
    frame = _to_frame(columns, files, _day_first([columns]))
    if trained:
        _warn_of_skipped_rows(files)
    else:
        frame.attrs |= _for_training(files)
    return frame


def read_batches(
    path: Path,
    sheet: str | None = None,
    verbatim: Sequence[str] = (),
    *,
    encoding: str | None = None,
    trained: Trained | None = None,
) -> Iterator[pd.DataFrame]:
    """The rows of `read_table`, a few million cells at a time, indexed by their place in it."""
    request = Request(sheet=sheet, encoding=encoding, verbatim=verbatim, trained=trained)
    file = TableFile(Path(path), request)
    start, day_first = 0, None
    for batch in file.batches():
        if start == 0 and _dates_in_either_order(batch):
            day_first = _day_first(TableFile(Path(path), request).batches())
        frame = _to_frame(batch, [file], day_first)
        frame.index += start
        start += len(frame)
        yield frame
    _warn_of_skipped_rows([file])


def _joined_columns(files: Sequence[TableFile]) -> Batch:
    parts = _parts(files)
    # A column may turn out to hold codes after batches of it, such as 250.00, became numbers.
    if mixed := [name for name, pieces in parts.items() if casting.mixes_floats_and_text(pieces)]:
        parts |= _parts(files, as_text=mixed)
    return {name: casting.joined(parts.pop(name)) for name in list(parts)}


def _parts(
    files: Sequence[TableFile], as_text: Sequence[str] = ()
) -> dict[str, list[pa.ChunkedArray]]:
    parts: dict[str, list[pa.ChunkedArray]] = {}
    rows, large = 0, False
    for file in files:
        for batch in file.batches(as_text):
            rows += len(next(iter(batch.values())))
            check_memory(rows, len(batch))
            done = -1 if large else 0  # Batches before this place are already narrow.
            large = rows * len(batch) > _CELLS_AT_FULL_PRECISION
            for name, cells in _aligned(batch, list(parts), file.path).items():
                pieces = parts.setdefault(name, [])
                pieces.append(cells)
                if large and name not in files[0].verbatim:
                    pieces[done:] = map(casting.narrowed, pieces[done:])
    return parts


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


def _to_frame(columns: Batch, files: Sequence[TableFile], day_first: bool | None) -> pd.DataFrame:
    facts: dict[str, Any] = {
        origin.FROM_TEXT: not all(file.format.typed for file in files),
        origin.DECIMAL: next((file.decimal for file in files if file.decimal), None),
        origin.DECIMAL_COMMA: sorted(
            set.intersection(*(file.verbatim & file.decimal_comma for file in files))
        ),
        origin.NOTES: [note for file in files for note in file.format.notes],
    }
    frame = from_arrow(columns)
    frame.attrs = {key: fact for key, fact in facts.items() if fact}
    if day_first is not None:
        frame.attrs[origin.DAY_FIRST] = day_first
    return frame


def _for_training(files: Sequence[TableFile]) -> dict[str, Any]:
    """The `attrs` that a search reports, and that its pipeline keeps."""
    first = files[0]
    conventions = Conventions(
        encodings=list({file.format.encoding: 0 for file in files if file.format.encoding}),
        delimiter=first.format.delimiter,
        decimal_comma=None if first.format.typed else sorted(first.decimal_comma),
    )
    notes = [note for file in files for note in file.format.notes]
    for file in files:
        if filled := {reason: rows for reason, rows in file.skipped.items() if reason != EMPTY}:
            notes.append(_skipped_note(file.path, filled))
    return {origin.CONVENTIONS: conventions.to_json(), origin.NOTES: notes}


def _warn_of_skipped_rows(files: Sequence[TableFile]) -> None:
    for file in files:
        if file.skipped:
            warn(_skipped_note(file.path, file.skipped))


def _skipped_note(path: Path, skipped: Skipped) -> str:
    return f"Skipped {describe_skipped(skipped)} of {path.name}, counting from below the header."

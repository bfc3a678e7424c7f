"""CSV and TSV files, in any common encoding, dialect and compression, as tables of text."""

import bz2
import csv
import gzip
import io
import lzma
import re
import zipfile
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

import pyarrow as pa
import pyarrow.csv as arrow_csv

from automl_core.errors import InputError
from automl_core.table import layout
from automl_core.table.limits import MAX_CELL_LENGTH

_ENCODINGS = "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be cp1252 gb18030"
_DELIMITERS = ",;\t|"
_BYTES_FOR_ENCODING = 2**16
_CHARACTERS_FOR_DIALECT = 8_000
_CHARACTERS_A_BLOCK = 2**24
# Each block costs some time per column, so wide tables get longer blocks.
_CHARACTERS_A_COLUMN = 2**13


class DelimitedFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.encoding = _detect_encoding(path)
        with self._open() as text:
            lines = list(islice(text, layout.ROWS_TO_FIND_HEADER))
        # Excel takes a first line such as "sep=;" as the delimiter.
        hint = re.match(r'"?sep=(.)"?\W*$', lines[0]) if lines else None
        self._first_line = 1 if hint else 0
        lines = lines[self._first_line :]
        self.delimiter = hint[1] if hint else _detect_delimiter(lines)
        self._spaced_quotes = any(f'{self.delimiter} "' in line for line in lines)

    def tables(self) -> Iterator[pa.Table]:
        with self._open() as text:
            lines = islice(text, self._first_line, None)
            rows = list(islice(self._reader(lines), layout.ROWS_TO_FIND_HEADER))
        if (header := layout.find_header(rows)) is None:
            return
        names = layout.column_names(rows[header], rows[header + 1 :])
        size = max(_CHARACTERS_A_BLOCK, _CHARACTERS_A_COLUMN * len(names))
        with self._open() as text:
            above = self._reader(islice(text, self._first_line, None))
            next(islice(above, header, None))
            while block := _read_whole_rows(text, size):
                table = self._parse(block, names)
                if '"' in block and block.count('"') % 2 and len(table):
                    _check_quotes_close([cells[-1].as_py() for cells in table.itercolumns()])
                yield table

    def _open(self) -> TextIO:
        return io.TextIOWrapper(_open_bytes(self.path), encoding=self.encoding)

    def _reader(self, lines: Any) -> Iterator[list[str]]:
        return csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True)

    def _parse(self, block: str, names: Sequence[str]) -> pa.Table:
        """Arrow is fast but takes only regular rows, so the csv module reads the other blocks."""
        if not self._spaced_quotes:
            try:
                return _parse_regular(block, names, self.delimiter)
            except pa.ArrowInvalid:
                pass
        rows = [row for row in self._reader(io.StringIO(block)) if not layout.is_comment(row)]
        for row in rows:
            if len(row) > len(names) and any(cell.strip() for cell in row[len(names) :]):
                raise InputError(
                    f"In {self.path}, the row that starts {self.delimiter.join(row)[:40]!r} has "
                    f"{len(row)} cells, but the header has {len(names)}. "
                    f"Put quotes around cells that contain {self.delimiter!r}."
                )
        return layout.to_table(rows, names)


def _parse_regular(block: str, names: Sequence[str], delimiter: str) -> pa.Table:
    return arrow_csv.read_csv(
        pa.BufferReader(block.encode()),
        arrow_csv.ReadOptions(column_names=names, block_size=max(2**20, len(block) // 2 + 1)),
        arrow_csv.ParseOptions(delimiter=delimiter, newlines_in_values='"' in block),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    )


def _check_quotes_close(last_row: Sequence[str]) -> None:
    """Both parsers let a quote that is never closed swallow all the rows after it."""
    for cell in last_row:
        if cell.endswith("\n"):
            raise csv.Error(f"the quote before {cell[:30]!r} is never closed")


def _read_whole_rows(text: TextIO, size: int) -> str:
    """About `size` characters, ending at a line break that is not inside quotes."""
    parts = [text.read(size), text.readline()]
    quotes = sum(part.count('"') for part in parts if '"' in part)
    added = 0
    # A lone quote can also be a sign for inches, so look no further than a cell can reach.
    while quotes % 2 and added < MAX_CELL_LENGTH and (line := text.readline()):
        parts.append(line)
        quotes += line.count('"')
        added += len(line)
    block = "".join(parts)
    return block + "\n" if block and not block.endswith("\n") else block


def _open_bytes(path: Path) -> Any:
    with path.open("rb") as file:
        start = file.read(6)
    if start.startswith(b"\x1f\x8b"):
        return gzip.open(path)
    if re.match(rb"BZh\d1A", start):
        return bz2.open(path)
    if start.startswith(b"\xfd7zXZ"):
        return lzma.open(path)
    if start.startswith(b"\x28\xb5\x2f\xfd"):
        return io.BufferedReader(pa.input_stream(path, compression="zstd"))
    if start.startswith(b"PK\x03\x04"):
        with zipfile.ZipFile(path) as archive:
            files = [name for name in archive.namelist() if not re.search(r"/$|(^|/)\.", name)]
            if len(files) != 1:
                raise InputError(f"{path} holds {len(files)} files. Unpack it and name the table.")
            return archive.open(files[0])
    return path.open("rb")


def _detect_encoding(path: Path) -> str:
    import chardet

    # Encodings differ only outside ASCII, and the first such letter may be far down the file.
    with _open_bytes(path) as file:
        blocks = iter(lambda: file.read(_BYTES_FOR_ENCODING), b"")
        first = next(blocks, b"")
        telling = next((block for block in chain([first], blocks) if not block.isascii()), first)
        sample = telling + next(blocks, b"")
    encoding = chardet.detect(
        sample,
        max_bytes=2 * _BYTES_FOR_ENCODING - 1,
        include_encodings=_ENCODINGS.split(),
        compat_names=False,
    )["encoding"]
    if encoding is None:
        raise InputError(f"{path} is not a table. Save it as CSV, Excel or Parquet.")
    return encoding


def _detect_delimiter(lines: Sequence[str]) -> str:
    lines = [line.removesuffix("\n")[:MAX_CELL_LENGTH] + "\n" for line in lines]
    longest = max(map(len, lines), default=1)
    titles = sum(8 * len(line) < longest for line in lines)
    sample = "".join(lines[: titles + max(3, _CHARACTERS_FOR_DIALECT // longest)])
    candidates = [mark for mark in _DELIMITERS if mark in sample] or [","]
    if len(candidates) == 1:  # Importing CleverCSV takes longer than reading most tables.
        return candidates[0]

    from clevercsv import Detector

    dialect = Detector().detect(sample, delimiters=candidates)
    return (dialect and dialect.delimiter) or candidates[0]

"""CSV and its kin: cells separated by commas, semicolons, tabs, bars or spaces."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import pyarrow as pa
import pyarrow.csv as arrow_csv

from automl_core.errors import InputError
from automl_core.table import layout
from automl_core.table.formats.base import Format, Request
from automl_core.table.formats.text import Text, TextFile
from automl_core.table.limits import MAX_CELL_LENGTH
from automl_core.table.names import match_names

_DELIMITERS = ",;\t|"
_CHARACTERS_FOR_DIALECT = 8_000
_CHARACTERS_A_BLOCK = 2**24
# Each block costs some time per column, so wide tables get longer blocks.
_CHARACTERS_A_COLUMN = 2**13


class Delimited(Format):
    free_form = True
    delimiter: str

    def __init__(self, file: TextFile, request: Request) -> None:
        self._file, self._expected, self.encoding = file, request.names, file.encoding
        # Excel takes a first line such as "sep=;" as the delimiter.
        hint = re.match(r'"?sep=(.)"?\W*$', file.top[0]) if file.top else None
        self._first_line = 1 if hint else 0
        lines = file.top[self._first_line :]
        self.delimiter = hint[1] if hint else _detect_delimiter(lines, self._expected)
        padded = "  " if self.delimiter == " " else f'{self.delimiter} "'
        self._irregular = any(padded in line for line in lines)

    def tables(self) -> Iterator[pa.Table]:
        with self._file.open() as text:
            rows = list(islice(self._rows(text, self._first_line), layout.ROWS_TO_FIND_HEADER))
        if (header := layout.find_header(rows, self._expected)) is None:
            return
        names = layout.column_names(rows[header], rows[header + 1 :])
        size = max(_CHARACTERS_A_BLOCK, _CHARACTERS_A_COLUMN * len(names))
        with self._file.open() as text:
            next(islice(self._rows(text, self._first_line), header, None))
            while block := _read_whole_rows(text, size):
                table = self._parse(block, names)
                if '"' in block and block.count('"') % 2 and len(table):
                    _check_quotes_close([cells[-1].as_py() for cells in table.itercolumns()])
                yield table

    def _rows(self, lines: Iterable[str], start: int = 0) -> Iterator[list[str]]:
        lines = islice(lines, start, None)
        if self.delimiter == " ":
            lines = (line.strip() + "\n" for line in lines)
        return csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True)

    def _parse(self, block: str, names: Sequence[str]) -> pa.Table:
        """Arrow is fast but takes only regular rows, so the csv module reads the other blocks."""
        if not self._irregular:
            try:
                return _parse_regular(block, names, self.delimiter)
            except pa.ArrowInvalid:
                pass
        rows = [row for row in self._rows(io.StringIO(block)) if row and not layout.is_comment(row)]
        for row in rows:
            too_long = len(row) > len(names) and any(cell.strip() for cell in row[len(names) :])
            # Between spaces an empty cell leaves no trace, so the later ones would move left.
            if too_long or (self.delimiter == " " and len(row) < len(names)):
                advice = f"Put quotes around cells that contain {self.delimiter!r}"
                raise InputError(
                    f"In {self._file.path}, the row that starts {self.delimiter.join(row)[:40]!r} "
                    f"has {len(row)} cells, but the header has {len(names)}. "
                    f"{advice if too_long else 'Write NA in its empty cells'}."
                )
        return layout.to_table(rows, names)


def _parse_regular(block: str, names: Sequence[str], delimiter: str) -> pa.Table:
    return arrow_csv.read_csv(
        pa.BufferReader(block.encode()),
        arrow_csv.ReadOptions(column_names=names, block_size=max(2**20, len(block) // 2 + 1)),
        arrow_csv.ParseOptions(
            delimiter=delimiter,
            newlines_in_values='"' in block,
            ignore_empty_lines=len(names) > 1,  # With one column, that is how a gap is written.
        ),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    )


def _check_quotes_close(last_row: Sequence[str]) -> None:
    """Both parsers let a quote that is never closed swallow all the rows after it."""
    for cell in last_row:
        if cell.endswith("\n"):
            raise csv.Error(f"the quote before {cell[:30]!r} is never closed")


def _read_whole_rows(text: Text, size: int) -> str:
    """About `size` characters, ending at a line break that is not inside quotes."""
    parts = [text.block(size)]
    quotes = parts[0].count('"') if '"' in parts[0] else 0
    added = 0
    # A lone quote can also be a sign for inches, so look no further than a cell can reach.
    while quotes % 2 and added < MAX_CELL_LENGTH and (line := text.line()):
        parts.append(line)
        quotes += line.count('"')
        added += len(line)
    block = "".join(parts)
    return block + "\n" if block and not block.endswith("\n") else block


def _detect_delimiter(lines: Sequence[str], expected: Sequence[str]) -> str:
    lines = [line.removesuffix("\n")[:MAX_CELL_LENGTH] + "\n" for line in lines]
    if _separated_by_spaces(lines, expected):
        return " "
    longest = max(map(len, lines), default=1)
    titles = sum(8 * len(line) < longest for line in lines)
    sample = "".join(lines[: titles + max(3, _CHARACTERS_FOR_DIALECT // longest)])
    candidates = [mark for mark in _DELIMITERS if mark in sample] or [","]
    if len(candidates) == 1:  # Importing CleverCSV takes longer than reading most tables.
        return candidates[0]

    from clevercsv import Detector

    dialect = Detector().detect(sample, delimiters=candidates)
    return (dialect and dialect.delimiter) or candidates[0]


def _separated_by_spaces(lines: Sequence[str], expected: Sequence[str]) -> bool:
    """Spaces are common inside cells, so they separate cells only where nothing else does."""
    lines = [line.strip() for line in lines if line.strip()]
    if match_names(expected, lines):  # A whole line is a column's name, so it is the only column.
        return False
    lines = [re.sub(r'"[^"]*"', "quoted", line) for line in lines]
    if any(2 * sum(mark in line for line in lines) >= len(lines) for mark in _DELIMITERS):
        return False
    widths = [len(line.split()) for line in lines]
    return 2 * sum(width > 1 and width >= widths[-1] - 1 for width in widths) > len(lines)

"""Weka's ARFF files, and KEEL's variant of them."""

import re
from collections.abc import Iterator
from itertools import islice

import pyarrow as pa

from automl_core.errors import InputError
from automl_core.table import layout
from automl_core.table.formats.base import Format, rows_a_batch
from automl_core.table.formats.text import Text, TextFile

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_ATTRIBUTE = re.compile(
    rf"@attribute\s+(?P<name>{_QUOTED}|[^\s{{]+)\s*(?:\{{(?P<levels>.*)\}}|(?P<type>\w+))?", re.I
)
_CELL = re.compile(rf"\s*({_QUOTED}|[^,\t]*)[^,\t]*[,\t]")
_SPARSE_CELL = re.compile(rf"(\d+)\s+({_QUOTED}|[^,}}]*)")
_KEEL_GAP = "<null>"


class Arff(Format):
    decimal = "."

    @staticmethod
    def recognises(file: TextFile) -> bool:
        with file.open() as text:
            return next(_statements(text), "").lower().startswith(("@relation", "@attribute"))

    def __init__(self, file: TextFile) -> None:
        self._file, self.encoding = file, file.encoding
        with file.open() as text:
            attributes = _header(_statements(text))
        if any((each["type"] or "").lower() == "relational" for each in attributes):
            raise InputError(f"{file.path} has tables inside its cells. Give it a row per case.")
        self._names = layout.column_names([_value(each["name"]) for each in attributes], [])
        levels = [each["levels"] for each in attributes]
        self.categories = {name for name, each in zip(self._names, levels, strict=True) if each}
        # A sparse row leaves out its zeros, and a category's zero is its first level.
        self._zeros = [_cells(each)[0] if each else "0" for each in levels]

    def tables(self) -> Iterator[pa.Table]:
        with self._file.open() as text:
            lines = _statements(text)
            _header(lines)
            while rows := list(map(self._row, islice(lines, rows_a_batch(len(self._names))))):
                yield layout.to_table(rows, self._names)

    def _row(self, line: str) -> list[str]:
        if line.startswith("{"):
            given = {int(place): _value(cell) for place, cell in _SPARSE_CELL.findall(line)}
            row = [given.pop(place, zero) for place, zero in enumerate(self._zeros)]
            row += given.values()
        else:
            row = _cells(line)
        if len(row) != len(self._names):
            raise InputError(
                f"In {self._file.path}, the row that starts {line[:40]!r} has {len(row)} cells, "
                f"but there are {len(self._names)} attributes. Mend that row."
            )
        return row


def _statements(text: Text) -> Iterator[str]:
    return (line for line in map(str.strip, text) if line and not line.startswith("%"))


def _header(lines: Iterator[str]) -> list[re.Match[str]]:
    """The attributes. It leaves `lines` at the first row of data."""
    attributes = []
    for line in lines:
        if line.lower().startswith("@data"):
            break
        if attribute := _ATTRIBUTE.match(line):
            attributes.append(attribute)
    return attributes


def _cells(line: str) -> list[str]:
    if not any(sign in line for sign in "'\"<\t "):  # Most rows, and many times faster.
        return line.split(",")
    return [_value(cell) for cell in _CELL.findall(line + ",")]


def _value(cell: str) -> str:
    cell = cell.strip()
    if cell.startswith(("'", '"')):
        return re.sub(r"\\(.)", lambda sign: " " if sign[1] in "nrt" else sign[1], cell[1:-1])
    return "" if cell == _KEEL_GAP else cell

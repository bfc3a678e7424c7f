"""Excel and OpenDocument workbooks, as tables of text."""

import zipfile
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import pyarrow as pa

from automl_core.errors import InputError, describe, unknown_name
from automl_core.table import layout
from automl_core.table.cells import as_text
from automl_core.table.names import match_names
from automl_core.table.numbers import decimal_mark

_ROWS_A_BATCH = 50_000
_ROWS_TO_VOTE = 500
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}


def is_workbook(path: Path, start: bytes) -> bool:
    if start != b"PK\x03\x04":
        return start == _OLD_EXCEL
    with zipfile.ZipFile(path) as archive:
        return not _WORKBOOK_PARTS.isdisjoint(archive.namelist())


class Sheet:
    """The named sheet, or else the largest visible one: notes often come before the data."""

    def __init__(self, path: Path, name: str | None) -> None:
        from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

        try:
            with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
                if name is None:
                    shown = SheetVisibleEnum.Visible
                    names = [each.name for each in book.sheets_metadata if each.visible == shown]
                elif not (names := list(match_names([name], book.sheet_names).values())):
                    raise unknown_name("sheet", name, book.sheet_names)
                sheets = [
                    book.get_sheet_by_name(each, load_merged_cells=False)
                    for each in names or book.sheet_names
                ]
        except CalamineError as error:
            raise InputError(
                f"{path} cannot be opened ({describe(error)}). Save it again, with no password."
            ) from error
        self._sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
        # Numbers that were imported as text keep the decimal mark of where they came from.
        cells = chain.from_iterable(self._sheet.to_python(nrows=_ROWS_TO_VOTE))
        self.decimal_comma = decimal_mark(cell for cell in cells if isinstance(cell, str)) == ","
        self.notes = []
        if sum(sheet.height > 1 for sheet in sheets) > 1:
            self.notes.append(
                f"Read {self._sheet.name!r}, the largest sheet. Choose another with --sheet."
            )

    def tables(self) -> Iterator[pa.Table]:
        rows = ([self._text(cell) for cell in row] for row in self._sheet.to_python())
        top = list(islice(rows, layout.ROWS_TO_FIND_HEADER))
        if (header := layout.find_header(top)) is None:
            return
        names = layout.column_names(top[header], top[header + 1 :])
        below = chain(top[header + 1 :], rows)
        while batch := list(islice(below, _ROWS_A_BATCH)):
            yield layout.to_table(batch, names)

    def _text(self, cell: object) -> str:
        text = as_text(cell)
        return text.replace(".", ",") if self.decimal_comma and isinstance(cell, float) else text

"""Excel and OpenDocument workbooks."""

import re
import zipfile
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from automl_core.errors import InputError, describe, unknown_name
from automl_core.table import layout
from automl_core.table.cells import as_text
from automl_core.table.formats import sheet_parts
from automl_core.table.formats.base import Format, Request
from automl_core.table.names import match_names
from automl_core.table.numbers import decimal_mark

_ROWS_A_BATCH = 50_000
_ROWS_TO_VOTE = 500
_MARKED = re.compile(r"\d[.,]\d")
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", sheet_parts.OPEN_DOCUMENT}


class Workbook(Format):
    """The named sheet, or else the largest visible one: notes often come before the data."""

    free_form = True

    @staticmethod
    def recognises(path: Path, start: bytes) -> bool:
        if not start.startswith(b"PK\x03\x04"):
            return start.startswith(_OLD_EXCEL)
        with zipfile.ZipFile(path) as archive:
            return not _WORKBOOK_PARTS.isdisjoint(archive.namelist())

    def __init__(self, path: Path, request: Request) -> None:
        from python_calamine import CalamineError, CalamineWorkbook

        self._expected = request.names
        try:
            with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
                names = _sheets_to_open(book, request.sheet)
                sheet_parts.check_extents(path, names)
                is_ods = sheet_parts.is_open_document(path)
                sheets = [book.get_sheet_by_name(n, load_merged_cells=not is_ods) for n in names]
        except CalamineError as error:
            raise InputError(
                f"{path} cannot be opened ({describe(error)}). Save it again, with no password."
            ) from error
        self._sheet = sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
        self._merged = (
            sheet_parts.merged_in_ods(path, sheet.name) if is_ods else sheet.merged_cell_ranges
        )
        # Numbers that were imported as text keep the decimal mark of where they came from.
        cells = chain.from_iterable(sheet.to_python(nrows=_ROWS_TO_VOTE))
        marked = [cell for cell in cells if isinstance(cell, str) and _MARKED.search(cell)]
        trained = request.trained.decimal if request.trained and marked else None
        self.decimal = trained or decimal_mark(marked) or "."
        if sum(each.height > 1 for each in sheets) > 1:
            self.notes = [f"Read {sheet.name!r}, the largest sheet. Choose another with --sheet."]

    def tables(self) -> Iterator[pa.Table]:
        rows = ([self._text(cell) for cell in row] for row in self._cells())
        top = list(islice(rows, layout.ROWS_TO_FIND_HEADER))
        if (header := layout.find_header(top, self._expected)) is None:
            return
        names = layout.column_names(top[header], top[header + 1 :])
        below = chain(top[header + 1 :], rows)
        while batch := list(islice(below, _ROWS_A_BATCH)):
            yield layout.to_table(batch, names)

    def _cells(self) -> list[list[Any]]:
        """A merged cell stores its value once, but the value belongs to each of its rows."""
        rows = self._sheet.to_python()
        top, left = self._sheet.start or (0, 0)
        for (first, column), (last, _) in self._merged:
            if 0 <= first - top < len(rows) and 0 <= column - left < self._sheet.width:
                for row in rows[first - top + 1 : last - top + 1]:
                    row[column - left] = rows[first - top][column - left]
        return rows

    def _text(self, cell: object) -> str:
        text = as_text(cell)
        return text.replace(".", ",") if self.decimal == "," and isinstance(cell, float) else text


def _sheets_to_open(book: Any, name: str | None) -> list[str]:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    if name is not None:
        if not (found := match_names([name], book.sheet_names)):
            raise unknown_name("sheet", name, book.sheet_names)
        return [found[name]]
    sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    visible = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
    return visible or book.sheet_names

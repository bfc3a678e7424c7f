"""Two things that calamine does not tell, read from the parts of a zipped workbook."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO
from xml.etree import ElementTree

from automl_core.errors import InputError

OPEN_DOCUMENT = "content.xml"
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_RELATION = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}id"
_BYTES_A_BLOCK = 2**22
# calamine takes 32 bytes for every place in a sheet's rectangle, and aborts if it cannot.
_PLACES_ALWAYS_OPENED = 5_000_000
_PLACES_A_STORED_BYTE = 5  # A cell takes about 20 bytes, so this is a sheet that is 99% empty.
# The record with an .xlsb sheet's first and last row, then its first and last column.
_BINARY_EXTENT = re.compile(rb"\x94\x01\x10(.{4})(.{4})(.{4})(.{4})", re.DOTALL)

type Place = tuple[int, int]


def is_open_document(path: Path) -> bool:
    return OPEN_DOCUMENT in _parts(path)


def check_extents(path: Path, sheets: Sequence[str]) -> None:
    """Refuses a sheet that one stray cell has stretched over millions of empty ones."""
    if not any(part.startswith("xl/") for part in _parts(path)):
        return
    with zipfile.ZipFile(path) as archive:
        for name, part in _sheet_parts(archive, sheets):
            with archive.open(part) as file:
                rows, columns = _binary_extent(file) if part.endswith(".bin") else _xml_extent(file)
            stored = archive.getinfo(part).file_size
            if rows * columns > max(_PLACES_ALWAYS_OPENED, _PLACES_A_STORED_BYTE * stored):
                raise InputError(
                    f"Sheet {name!r} of {path} is nearly empty, but reaches row {rows:,} and "
                    f"column {columns:,}. Delete the stray cells: Ctrl+End goes to the last one."
                )


def merged_in_ods(path: Path, sheet: str) -> list[tuple[Place, Place]]:
    """The first and last place of each cell that is merged over several rows."""
    merged, row, inside = [], 0, False
    with zipfile.ZipFile(path) as archive, archive.open(OPEN_DOCUMENT) as file:
        if not any(b"number-rows-spanned" in block for block in _blocks(file)):
            return []
        file.seek(0)
        for event, element in ElementTree.iterparse(file, ("start", "end")):
            if event == "start" and element.tag == f"{_TABLE}table":
                inside = element.get(f"{_TABLE}name") == sheet
            elif event == "end" and element.tag == f"{_TABLE}table-row":
                column = 0
                for cell in element if inside else ():
                    if (span := _count(cell, "rows-spanned")) > 1:
                        merged.append(((row, column), (row + span - 1, column)))
                    column += _count(cell, "columns-repeated")
                row += _count(element, "rows-repeated") * inside
                element.clear()
    return merged


def _count(element: ElementTree.Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", 1))


def _parts(path: Path) -> list[str]:
    with path.open("rb") as file:
        if file.read(2) != b"PK":
            return []
    with zipfile.ZipFile(path) as archive:
        return archive.namelist()


def _sheet_parts(archive: zipfile.ZipFile, sheets: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each sheet's name and part. An .xlsb gives all of its parts, under their own names."""
    parts = archive.namelist()
    if "xl/workbook.xml" not in parts:
        binary = (part for part in parts if re.fullmatch(r"xl/worksheets/[^/]+\.bin", part))
        yield from ((Path(part).stem, part) for part in binary)
        return
    relations = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {each.get("Id"): each.get("Target", "") for each in relations}
    for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
        part = "xl/" + re.sub(r"^/?xl/", "", targets.get(sheet.get(_RELATION), ""))
        if sheet.get("name") in sheets and part in parts:
            yield sheet.attrib["name"], part


def _xml_extent(file: IO[bytes]) -> Place:
    """From the cells that hold a value, because the extent that a sheet states may be wrong."""
    rows, letters = 0, {b"A"}
    for block in _blocks(file):
        if places := re.findall(rb' r="([A-Z]+)(\d+)"[^>/]*>', block):
            rows = max(rows, int(places[-1][1]))
            letters.update(column for column, _ in places)
    last = max(letters, key=lambda column: (len(column), column))
    return rows, sum((letter - ord("@")) * 26**power for power, letter in enumerate(last[::-1]))


def _binary_extent(file: IO[bytes]) -> Place:
    if not (record := _BINARY_EXTENT.search(file.read(2**12))):
        return 0, 0
    return int.from_bytes(record[2], "little") + 1, int.from_bytes(record[4], "little") + 1


def _blocks(file: IO[bytes]) -> Iterator[bytes]:
    """Blocks that overlap, so that no tag is missed for lying across two."""
    tail = b""
    while block := file.read(_BYTES_A_BLOCK):
        yield tail + block
        tail = block[-256:]

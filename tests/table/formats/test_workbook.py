import zipfile

import openpyxl
import pytest

from automl_core.errors import InputError
from automl_core.table import read_table

ODS = """<?xml version="1.0"?><office:document-content
 xmlns:office="urn:oasis:names:tc:opendocument:xmlns:office:1.0"
 xmlns:table="urn:oasis:names:tc:opendocument:xmlns:table:1.0"
 xmlns:text="urn:oasis:names:tc:opendocument:xmlns:text:1.0"
><office:body><office:spreadsheet><table:table table:name="Visits">{}</table:table>\
</office:spreadsheet></office:body></office:document-content>"""


def test_a_merged_value_belongs_to_each_of_its_rows(tmp_path):
    book = openpyxl.Workbook()
    rows = [[], ["Visits"], ["patient", "Blood"], [None, "iron", "zinc"]]
    for row in [*rows, ["p1", 1, 2], [None, 3, 4], [None, 5, 6], ["p2", 7, 8], [None, 9, 10]]:
        book.active.append([None, *row])
    for cells in ("B2:D2", "B3:B4", "C3:D3", "B5:B7"):
        book.active.merge_cells(cells)
    book.save(tmp_path / "book.xlsx")
    frame = read_table([tmp_path / "book.xlsx"])
    assert frame.columns.tolist() == ["patient", "iron", "zinc"]
    assert frame["patient"].fillna("").tolist() == ["p1", "p1", "p1", "p2", ""]


def test_merged_cells_of_opendocument(tmp_path):
    def cell(text, rows=1):
        kind = f'office:value-type="string" table:number-rows-spanned="{rows}"'
        return f"<table:table-cell {kind}><text:p>{text}</text:p></table:table-cell>"

    rows = [cell("ward") + cell("patient"), cell("a") + cell("p1", 2)]
    rows += [cell("b") + "<table:covered-table-cell/>", cell("c") + cell("p2")]
    with zipfile.ZipFile(tmp_path / "book.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
        book.writestr("content.xml", ODS.format(body))
    assert read_table([tmp_path / "book.ods"])["patient"].tolist() == ["p1", "p1", "p2"]


def test_a_stray_cell_far_away_is_refused_by_its_place(tmp_path):
    book = openpyxl.Workbook()
    for sheet in (book.active, book.create_sheet("Clean")):
        for row in (["a", "b"], [1, 2], [3, 4]):
            sheet.append(row)
    book.active["CQ1048576"] = "x"
    book["Clean"]["CQ1048576"].number_format = "0.0"  # A style alone takes no memory.
    book.save(tmp_path / "book.xlsx")
    with pytest.raises(InputError, match="reaches row 1,048,576 and column 95"):
        read_table([tmp_path / "book.xlsx"])
    assert read_table([tmp_path / "book.xlsx"], "Clean").shape == (2, 2)

import bz2
import csv
import gzip
import io
import lzma
import zipfile
from datetime import date

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from automl_core.errors import InputError
from automl_core.table import read_batches, read_table, reading
from automl_core.table.inference import infer_column
from tests.table.files import schema_of, trained_on

WESTERN = ["Zürich", "São Paulo", "Málaga, old town", 'The "Docks"', "Köln; Süd", "Besançon"]
CHINESE = ["北京", "上海市", "广州, 南沙", "深圳", "重庆市"]
DATE_FORMATS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y", "%Y/%m/%d"]
PACKERS = [bytes, gzip.compress, bz2.compress, lzma.compress, lambda data: zipped(data)]
NAMES = ["amount", "visits", "city", "seen on"]
KINDS = ["number", "number", "category", "date"]


def zipped(data):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("export/table.csv", data)
    return buffer.getvalue()


@st.composite
def tables(draw):
    cities = draw(st.sampled_from([WESTERN, CHINESE]))
    row = st.tuples(
        st.none() | st.integers(-(10**9), 10**9).map(lambda cents: cents / 100),
        st.integers(0, 20_000),
        st.none() | st.sampled_from(cities),
        st.none() | st.dates(date(1950, 1, 1), date(2050, 1, 1)),
    )
    # These rows make every column vary, and settle the decimal mark and the order of dates.
    rows = [(1234.5, 3, city, date(2024, 3, 25)) for city in cities]
    rows += [(0.25, 1000, cities[0], date(2023, 11, 13))] * 2
    return draw(st.permutations(rows + draw(st.lists(row, max_size=12)))), cities is CHINESE


@st.composite
def text_files(draw, rows, chinese):
    delimiter = draw(st.sampled_from(",;\t|"))
    decimal = draw(st.sampled_from(".,"))
    grouping = draw(st.sampled_from(["", " ", {".": ",", ",": "."}[decimal]]))
    if delimiter == "," and grouping == ".":
        grouping = ""
    gap = draw(st.sampled_from(["", "NA", "n/a", "?"]))
    dates, pad = draw(st.sampled_from(DATE_FORMATS)), draw(st.sampled_from(["", " "]))
    case = draw(st.sampled_from([str, str.upper, str.lower]))

    def number(value):
        return f"{value:,}".translate(str.maketrans({",": grouping, ".": decimal}))

    spell = [number, number, case, lambda day: day.strftime(dates)]
    lines = [[case(name) + pad for name in NAMES]]
    for row in rows:
        cells = zip(spell, row, strict=True)
        lines.append([gap if cell is None else pad + how(cell) + pad for how, cell in cells])
    if draw(st.booleans()):
        lines.insert(3, draw(st.sampled_from([[], [""] * 4])))
    titles = [[], [["Visits, 2024"], []], [["Visits", "", "", ""]], [["Exported", "2024-05-01"]]]
    text = io.StringIO()
    csv.writer(
        text,
        delimiter=delimiter,
        lineterminator=draw(st.sampled_from(["\n", "\r\n", "\r"])),
        quoting=draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
    ).writerows(draw(st.sampled_from(titles)) + lines)
    encodings = ["utf-8", "utf-8-sig", "utf-16", "gb18030" if chinese else "cp1252"]
    encoding = draw(st.sampled_from(encodings))
    return draw(st.sampled_from(PACKERS))(text.getvalue().encode(encoding)), encoding


def assert_reads_back(path, rows, encoding=None):
    truth = pd.DataFrame(rows, columns=NAMES)
    truth["seen on"] = pd.to_datetime(truth["seen on"])
    schema, frame = schema_of(truth), read_table([path], encoding=encoding)
    expected = schema.encode(truth)

    assert [column.kind for column in schema_of(frame).columns] == KINDS
    np.testing.assert_array_equal(schema_of(frame).encode(frame), expected)
    np.testing.assert_array_equal(schema.encode(frame), expected)
    batches = read_batches(path, trained=trained_on(frame))
    np.testing.assert_array_equal(np.concatenate(list(map(schema.encode, batches))), expected)


@pytest.mark.filterwarnings("ignore:Skipped row")
@settings(max_examples=60)
@given(table=tables(), data=st.data())
def test_any_table_reads_back_from_any_text_form(tmp_path_factory, table, data):
    path = tmp_path_factory.mktemp("forms") / "table.csv"
    content, encoding = data.draw(text_files(*table))
    path.write_bytes(content)
    # A handful of words cannot tell one Western code page from another.
    assert_reads_back(path, table[0], encoding if encoding == "cp1252" else None)


@settings(max_examples=15)
@given(table=tables(), title=st.booleans())
def test_any_table_reads_back_from_excel_and_parquet(tmp_path_factory, table, title):
    rows, folder = table[0], tmp_path_factory.mktemp("forms")
    book = openpyxl.Workbook()
    for row in [["Visits"], []] * title + [NAMES, *rows]:
        book.active.append(row)
    book.save(folder / "table.xlsx")
    pd.DataFrame(rows, columns=NAMES).to_parquet(folder / "table.parquet")
    assert_reads_back(folder / "table.xlsx", rows)
    assert_reads_back(folder / "table.parquet", rows)


@pytest.mark.parametrize(
    "text",
    [
        "sep=;\na;b;c\n1;x;5\n2;y;6\n3;z;7\n",
        "# exported by hand\na,b,c\n1,x,5\n# checked\n2,y,6\n3,z,7",
        "a,b,c,\n1,x,5,\n2,y,6,\n3,z,7,\n",
        "a,b,c\n1,x,5,\n2,y,6,\n3,z,7,\n",
        'a, b, c\n1, "x", 5\n2, "y", 6\n   \n3, "z", 7\n',
        "a,b,c\n1,x,5\n2,y,6\na,b,c\n3,z,7\n,,\n,,\n",
        "a,b,c\n1,x,5\n2,y,6\n3,z,7\nTotal,,18\n",
        "Patient,,Result\na,b,c\n1,x,5\n2,y,6\n3,z,7\n",
        "a,b,c\nkg,,%\n1,x,5\n2,y,6\n3,z,7\n",
        "a,b,c\n$,,-\n1,x,5\n2,y,6\n3,z,7\n",
        "a b c\n1 x 5\n2 y 6\n3 z 7\n",
        '  a   b    c \n  1  "x"   5\n\n  2   y    6 \n  3   z    7\n',
        ",,,\n,a,b,c\n,1,x,5\n,2,y,6\n,3,z,7\n",
    ],
)
def test_the_table_is_found_among_what_surrounds_it(read, text):
    assert read(text).to_dict("list") == {"a": [1, 2, 3], "b": ["x", "y", "z"], "c": [5, 6, 7]}


def test_short_rows_are_padded_and_row_names_get_a_column(read):
    assert read("a,b,c\n1,x,5\n2,y\n")["c"].isna().tolist() == [False, True]
    assert read("a,b\nr1,1,2\nr2,3,4\n").columns.tolist() == ["Unnamed: 0", "a", "b"]


def test_codes_and_kept_columns_stay_as_written(read):
    text = "zip;id;version;size\n01;1234567890123456789;1.10;1,5\n12;007;2.0;2,250\n"
    frame = read(text, verbatim=["ID", "version", "size"])
    assert frame.to_numpy().tolist() == [
        ["01", "1234567890123456789", "1.10", "1,5"],
        ["12", "007", "2.0", "2,250"],
    ]
    assert infer_column(frame["size"]).encode(frame["size"]).ravel().tolist() == [1.5, 2.25]


def test_long_identifiers_keep_their_digits_beside_gaps(read):
    frame = read("id,x\n9007199254740993,1\n,2\n9007199254740995,3\n")
    assert frame["id"].dropna().tolist() == [9007199254740993, 9007199254740995]


@pytest.mark.parametrize(
    ("trained", "later", "value"),
    [
        ("x\ty\n1,5\ta\n2,25\tb\n", "x\ty\n1,234\ta\n", 1.234),
        ("x\ty\n1.5\ta\n2.25\tb\n", "x\ty\n1,234\ta\n", 1234),
        ("x\ty\n1,5\ta\n2,25\tb\n", 'x,y\n"1,234",a\n', 1234),
        ("x,y\n1.5,a\n2.25,b\n", "x;y\n1,234;a\n", 1.234),
        ("x,y\n1.5,a\n2.25,b\n", "x;y;z\n1.234;a;0,5\n", 1.234),
        ("x;y\n1,5;a\n2,25;b\n", "x;y\n1.234;a\n", 1234),
        ('x,y\n"1,5",a\n"2,25",b\n', 'x,y\n"1,234",a\n', 1.234),
        ("x;y\n1,5;a\n2,25;b\n", "x,y\n>1.234,a\n", 1.234),
    ],
)
def test_an_ambiguous_number_follows_training_and_the_delimiter(read, trained, later, value):
    known = trained_on(read(trained))
    assert known.schema.encode(read(later, trained=known))[0, 0] == np.float32(value)


@pytest.mark.parametrize(
    ("trained", "later", "cell"),
    [
        ("x,y\n1.5,1\n2.25,2\n", 'x,y\n"1,234",1\n"1,5",2\n', "1,234"),
        ("x,y\n1.5,1\n2.25,2\n", "x;y\n1.234;0,5\n", "1.234"),
        ("x;y\n1,5;1\n2,25;2\n", "x;y\n1.234;1\n0.5;2\n", "1.234"),
    ],
)
def test_no_other_cell_changes_what_an_ambiguous_number_means(read, trained, later, cell):
    with pytest.raises(InputError, match=f"'{cell}' in column 'x' can be read in two ways"):
        read(later, trained=trained_on(read(trained)))


def test_codes_keep_their_spelling_in_every_batch(read, read_in_blocks_of):
    read_in_blocks_of(30)
    codes = ["250.00", "250.0"] * 10 + ["V58.11", "E11"] * 10
    frame = read("code,n\n" + "".join(f"{code},{n}\n" for n, code in enumerate(codes)))
    assert frame["code"].tolist() == codes
    assert read("code,n\n250.00,1\n", trained=trained_on(frame))["code"].tolist() == ["250.00"]


@pytest.mark.parametrize(
    ("rows", "skipped"),
    [
        ("1,2\n,\n3,4\n,\n,\n", r"rows 2, 4-5 \(empty\)"),
        ("1,2\n3,4\nTotal,\n", r"row 3 \(totals\)"),
        ("pending,pending\n1,2\n3,4\n", r"row 1 \(units or names\)"),
        ("1,2\na,b\n3,4\n", r"row 2 \(a repeat of the header\)"),
    ],
)
def test_each_skipped_row_of_new_rows_is_named(read, rows, skipped):
    known = trained_on(read("a,b\n1,2\n3,4\n5,6\n"))
    with pytest.warns(UserWarning, match=skipped):
        assert read(f"a,b\n{rows}", trained=known)["a"].tolist() == [1, 3]


def test_a_row_called_total_is_data_unless_it_closes_the_file(read, read_in_blocks_of):
    read_in_blocks_of(10)
    assert len(read("a,b\nx,1\ny,2\nTotal,\nx,3\ny,4\n")) == 5


def test_the_row_that_holds_the_target_is_the_header(read):
    text = ",X1,X2,Y\nID,limit,age,default\n1,20,24,1\n2,120,26,0\n3,90,34,0\n"
    frame = read(text, verbatim=["Default"])
    assert frame.columns.tolist() == ["ID", "limit", "age", "default"]
    assert frame["age"].tolist() == [24, 26, 34]
    assert read(text, trained=trained_on(frame[["limit", "age"]]))["age"].tolist() == [24, 26, 34]
    assert read(text, verbatim=["Y"])["X2"].tolist() == [24, 26, 34]
    assert read("n,class\n1,ok\n2,fraud\n3,ok\n", verbatim=["fraud"]).shape == (3, 2)


def test_batches_agree_with_the_whole_table(tmp_path, monkeypatch, read_in_blocks_of):
    read_in_blocks_of(300)
    monkeypatch.setattr(reading, "_CELLS_AT_FULL_PRECISION", 100)
    rows = [f'{n % 7}.1,{n % 3},"one\nor, two {n % 2}",01/0{n % 9 + 1}/2024' for n in range(100)]
    path = tmp_path / "table.csv"
    path.write_text("\n".join(["x,code,note,day", *rows, "?,A,other,01/25/2024"]))

    whole, batches = read_table([path]), list(read_batches(path))
    schema = schema_of(whole[["x", "note", "day"]].assign(code=whole["code"].astype("category")))
    assert len(batches) > 5
    assert pd.concat(batches).index.tolist() == list(range(101))
    streamed = np.concatenate([schema.encode(batch) for batch in batches])
    np.testing.assert_array_equal(streamed, schema.encode(whole))
    assert streamed[1, schema.names.index("day (day)")] == 2


def test_several_files_in_different_forms(tmp_path):
    paths = [tmp_path / name for name in ("a.csv", "b.csv", "c.parquet")]
    paths[0].write_text("size,label\n1,0\n2,1\n")
    paths[1].write_text("LABEL;Size\n1;2,5\n")
    pd.DataFrame({"size": [4.0], "label": [0]}, index=[7]).to_parquet(paths[2], index=True)
    frame = read_table(paths, verbatim=["label"])
    assert frame.to_dict("list") == {"size": [1, 2, 2.5, 4], "label": ["0", "1", "1", "0"]}

    paths[1].write_text("label,weight\n1,2\n")
    with pytest.raises(InputError, match=r"b\.csv.*'size', 'weight'"):
        read_table(paths)


def test_a_workbook_with_numbers_and_with_text_that_has_decimal_commas(tmp_path):
    cells = {"typed": [1.234, 2.5], "pasted": ["0,5", "1.200,25"], "whole": ["1.234", "12"]}
    pd.DataFrame(cells).to_excel(tmp_path / "book.xlsx", index=False)
    frame = read_table([tmp_path / "book.xlsx"])
    assert frame.to_numpy().tolist() == [[1.234, 0.5, 1234], [2.5, 1200.25, 12]]


def test_sheets(tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"note": ["see next sheet"]}).to_excel(book, sheet_name="Notes", index=False)
        pd.DataFrame({"a": [1, 2], "b": ["01", "02"]}).to_excel(
            book, sheet_name="Data", index=False
        )
    assert read_table([path]).to_dict("list") == {"a": [1, 2], "b": ["01", "02"]}
    assert read_table([path], "notes").columns.tolist() == ["note"]
    with pytest.raises(InputError, match="Did you mean 'Data'"):
        read_table([path], "Date")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no rows"),
        (b"a,b\n", "no rows"),
        (b"a,b,a\n1,2,3\n", "2 columns are named 'a'"),
        (b"a,b\n1,2\n3,4,5\n6,7\n", "'3,4,5' has 3 cells"),
        (b"a b c\n1 2 3\n4  6\n7 8 9\n", "'4 6' has 2 cells"),
        (b'a,b\n1,x\n2,"y\n3,z\n', "never closed"),
        (b'a,b,c\n1,x,1\n2,"y,1\n3,z,1\n', "never closed"),
        (gzip.compress(b"a,b\n" + b"1,2\n" * 1000)[:-12], "cannot be read"),
        (b"PAR1 and no more", "cannot be read"),
        (b"PK\x03\x04 and no more", "cannot be read"),
        (b"\xd0\xcf\x11\xe0 and no more", "cannot be opened"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 9, "not a table"),
        (",".join(f"c{n}" for n in range(20_001)).encode() + b"\n", "limit is 20,000"),
    ],
    ids=range(13),
)
def test_bad_files_are_refused_with_the_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_missing_file_or_a_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        read_table([tmp_path / "nothing.csv"])
    with pytest.raises(InputError, match="is not a file"):
        read_table([tmp_path])

import io
import json
import subprocess
import sys
from datetime import timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from automl_core.errors import InputError
from automl_core.table import Schema, load_table, read_table, save_table
from automl_core.table.inference import infer_column

CITIES = ["Zürich", "北京", "None", "none", "NA", "Oslo "]
WORDS = ["late", "payment", "refund", "card", "lost", "客户", "投诉", "never", "arrived", "twice"]


def schema_of(frame):
    schema = Schema(tuple(infer_column(cells) for _, cells in frame.items()))
    return Schema.from_state(json.loads(json.dumps(schema.to_state(), allow_nan=False)))


def column_of(cells, **options):
    return infer_column(pd.Series(cells, name="c"), **options)


def encoded(column, cells):
    return column.encode(pd.Series(cells, name="c"))


@pytest.fixture(scope="module")
def text():
    rng = np.random.default_rng(0)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 9000, 60), unit="h")
    frame = pd.DataFrame(
        {
            "size": np.where(rng.random(60) < 0.1, "?", rng.normal(size=60).round(3).astype(str)),
            "price": [f"{value:,.2f}" for value in rng.uniform(0, 5000, 60)],
            "city": rng.choice([*CITIES, ""], 60),
            "zip": rng.choice(["01", "02", "10", ""], 60),
            "member": rng.choice(["True", "False"], 60),
            "seen": days.strftime("%d/%m/%Y %H:%M"),
            "note": [" ".join(rng.choice(WORDS, 6)) for _ in range(60)],
            "email": [f"person{number}@example.org" for number in range(60)],
        }
    )
    return frame.to_csv(index=False)


@pytest.fixture(scope="module")
def frame(text, tmp_path_factory):
    path = tmp_path_factory.mktemp("schema") / "table.csv"
    path.write_text(text, encoding="utf-8")
    return read_table([path])


def test_each_column_gets_its_kind(frame):
    schema = schema_of(frame)
    kinds = ["number", "number", "category", "category", "category", "date", "text", "left out"]
    assert [column.kind for column in schema.columns] == kinds
    assert schema.inputs == list(frame.columns[:-1])
    assert len(schema.names) == len(schema.levels) == len(schema.sources)
    assert schema.sources[schema.names.index("seen (weekday)")] == "seen"
    assert schema.encode(frame).shape == (60, len(schema.names))


def test_the_state_holds_no_cells(frame):
    state = json.dumps(schema_of(frame).to_state(), ensure_ascii=False).casefold()
    assert not [word for word in ["zürich", "oslo", "example", *WORDS] if word in state]


def test_a_frame_from_pandas_and_each_row_alone_encode_as_the_file_does(frame, text):
    schema, plain = schema_of(frame), pd.read_csv(io.StringIO(text))
    expected = schema.encode(frame)
    np.testing.assert_array_equal(schema.encode(plain), expected)
    header, *lines = text.splitlines()
    for row, line in enumerate(lines):
        alone = pd.read_csv(io.StringIO(f"{header}\n{line}"))
        np.testing.assert_array_equal(schema.encode(alone), expected[[row]])


def test_columns_are_matched_by_name(frame):
    schema = schema_of(frame)
    other = frame.drop(columns="email").iloc[:, ::-1].rename(columns=str.upper).assign(extra=1)
    np.testing.assert_array_equal(schema.encode(other), schema.encode(frame))
    with pytest.raises(InputError, match="lacks the columns 'size', 'zip'"):
        schema.encode(frame.drop(columns=["size", "zip"]))


def test_a_column_never_stands_in_for_its_namesake():
    frame = pd.DataFrame({"t": [0.5, 1.5], "T": [2.5, 3.5]})
    with pytest.raises(InputError, match="'t'"):
        schema_of(frame).encode(frame[["T"]])


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        *[("€12", 12), ("12,50 €", 12.5), ("-$1,200.50", -1200.5), ("4%", 4), (">200", 200)],
        *[("< 0.5", 0.5), ("(30)", -30), ("30-", -30), ("−7", -7), ("１２", 12), ("1e3", 1000)],
        *[("1\u00a0234,5", 1234.5), ("1'234.5", 1234.5), ("1,23,456", 123456), ("70 kg", 70)],
        *[(gap, np.nan) for gap in ("?", "NA", "n/a", "-", "#DIV/0!", "pending", "1_0")],
    ],
)
def test_numbers_as_people_write_them(cell, value):
    cells = [*(f"{number % 30}.25" for number in range(40)), cell]
    column = column_of(cells)
    assert column.kind == "number"
    np.testing.assert_array_equal(encoded(column, cells)[-1], np.float32([value]))


def test_a_percentage_follows_the_scale_of_training():
    assert encoded(column_of([0.04, 0.5]), ["4%"]) == np.float32(0.04)
    assert encoded(column_of([4, 50]), ["4%"]) == 4


def test_huge_values_stay_finite():
    cells = [np.inf, -np.inf, 1e300, -1e300]
    for given in (cells, [*map(str, cells)], np.float16([np.inf])):
        assert np.isfinite(encoded(column_of([1.5, 2.5]), given)).all()


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["1", "2", "2a", "2b", "3"] * 4, "category"),
        (["<10", ">10"] * 4, "category"),
        (["1-9", "10-24", "55+"] * 4, "category"),
        (["5 kg", "500 g", "7 kg", "20 g"] * 4, "number"),
        (["5 kg", "500 ml", "7 kg", "20 ml"] * 4, "category"),
        ([True, False, None] * 4, "category"),
        (pd.Categorical([1, 2, 3] * 4), "category"),
        ([[1], [2], {"a": 1}] * 4, "category"),
        (["x", None] * 4, "category"),
        (["(0, 10]", "(10, 20]"] * 4, "category"),
        ([f"{tenths / 10:05.1f}" for tenths in range(800, 900)] * 4, "number"),
        ([Decimal("1.5"), 2, "3", None] * 4, "number"),
        (["08:30", "14:00", "2:15 pm"] * 4, "number"),
        (pd.to_timedelta([1, 5, None], unit="h"), "number"),
        (pd.period_range("2024-01", periods=5, freq="M"), "date"),
        ([7] * 9, "left out"),
        (["Yes", "yes "] * 4, "left out"),
        ([None, "", "NA"] * 4, "left out"),
        ([np.nan] * 9, "left out"),
    ],
)
def test_kinds_of_awkward_columns(cells, kind):
    column = column_of(cells)
    assert column.kind == kind
    assert encoded(column, cells).shape == (len(cells), len(column.outputs))


def test_spellings_of_a_level():
    column = column_of([1, 2, 10, 0.1], kind="category")
    spelt = [1, 1.0, "1", " 01", "1.0", 2, 10, 3, None]
    np.testing.assert_array_equal(
        encoded(column, spelt).ravel(), [0, 0, 0, 0, 0, 1, 2, np.nan, np.nan]
    )
    assert encoded(column, np.float32([0.1, 0.1])).tolist() == [[3], [3]]
    assert column_of(["Yes", "yes", "yes ", "ＹＥＳ", "No"]).outputs == {"c": 2}


def test_none_is_a_level_where_it_differs_from_a_blank():
    column = column_of(["none", "light", None])
    np.testing.assert_array_equal(encoded(column, ["light", "none", None]).ravel(), [0, 1, np.nan])


def test_many_levels_that_repeat_are_a_category():
    cells = np.char.add("shop", np.random.default_rng(0).integers(0, 20_000, 30_000).astype(str))
    assert column_of(cells).outputs == {"c": len(set(cells))}


@pytest.mark.parametrize(
    "cell",
    [
        *["2024-03-25 14:30", "2024-03-25T14:30:00Z", "2024-03-25T20:00:00+05:30", 45376.6041667],
        *["25/03/2024 14:30", "3/25/24 2:30 PM", "25.03.2024 14:30:00", "25-Mar-2024 14:30"],
        *["Monday, March 25th, 2024 at 2:30 pm", "2024年3月25日 14:30", "2024/03/25 09:30 -0500"],
        *[pd.Timestamp("2024-03-25 15:30", tz="Europe/Berlin"), 1711377000],
    ],
)
def test_spellings_of_a_moment(cell):
    column = column_of(["2020-01-01 00:00", "2021-06-15 12:00"])
    time, *parts = encoded(column, [cell])[0]
    assert parts == [3, 25, 0, 14.5]
    assert time == pytest.approx(19807.604, abs=0.002)


def test_day_and_month_are_never_guessed():
    assert "cannot be told apart" in column_of(["01/02/2024", "03/04/2024"]).reason
    assert "cannot be told apart" in column_of(["25/03/2024", "03/25/2024", "01/02/2024"]).reason
    with pytest.raises(InputError, match="'01/02/2024' in column 'c' cannot be told apart"):
        encoded(column_of(["2024-01-13", "2024-02-14"]), ["01/02/2024"])

    month_first = column_of(["01/13/2024", "02/14/2024"])
    month = list(month_first.outputs).index("c (month)")
    assert encoded(month_first, ["01/02/2024"])[0, month] == 1
    with pytest.raises(InputError, match="month first in training, but '13/02/2024'"):
        encoded(month_first, ["01/02/2024", "13/02/2024"])


def test_missing_values_are_gaps_now_and_later():
    number = column_of([0, 85, 120, 0], missing=["0"])
    np.testing.assert_array_equal(encoded(number, ["0.0", "85"]).ravel(), [np.nan, 85])
    category = column_of(["a", "Unknown", "b"], missing=["unknown"])
    np.testing.assert_array_equal(encoded(category, ["UNKNOWN", "b"]).ravel(), [np.nan, 1])
    day = column_of(["1900-01-01", "2024-01-01", "2024-05-06"], missing=["1900-01-01"])
    assert np.isnan(encoded(day, pd.to_datetime(["1900-01-01"]))).all()


def test_text_is_encoded_by_its_words():
    column = column_of([f"the parcel {number} came late" for number in range(400)])
    late, shouted, other = encoded(column, ["came late", "LATE  came", "all fine!"])
    assert late.tolist() == shouted.tolist() != other.tolist()


def test_encoding_imports_no_learning_library(frame, tmp_path):
    (tmp_path / "state.json").write_text(json.dumps(schema_of(frame[["size", "city"]]).to_state()))
    script = (
        "import json, sys; from automl_core.table import Schema, as_frame;"
        "import automl_core.task.prepare;"
        "Schema.from_state(json.load(open('state.json'))).encode(as_frame({'size': 1, 'city': 2}));"
        "print(*{'sklearn', 'scipy', 'chardet', 'clevercsv'} & set(sys.modules))"
    )
    assert not subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path).strip()


@pytest.mark.parametrize(
    "cell",
    [
        *[timedelta(days=3, seconds=72_835), np.timedelta64(332_035, "s"), "3 days 20:13:55"],
        *["3 days, 20:13:55", "92:13:55", "P3DT20H13M55S", "3d 20h 13min 55s", "332035 seconds"],
    ],
)
def test_a_duration_is_one_number_in_every_form(cell):
    spans = pd.to_timedelta(np.arange(1, 60) * 7_001, unit="s")
    for trained in (spans, spans.astype(str), spans.to_pytimedelta().astype(str)):
        for given in (pd.Series([cell]), pd.Series([cell], dtype=object)):
            assert column_of(trained).encode(given) == pytest.approx(332_035 / 3600)


def test_a_number_in_another_unit_is_never_that_number():
    kilos = np.linspace(0.5, 3, 91).round(2)
    column = column_of([*(f"{each} kg" for each in kilos), *["800 g"] * 9])
    np.testing.assert_allclose(
        encoded(column, ["800 g", "2 lbs", "2", "2 l"]).ravel(), [0.8, 0.907, 2, np.nan], atol=1e-3
    )
    for usual, odd in (("{}", "800 g"), ("${}", "€2"), ("{} mg/dl", "2 mmol/l")):
        column = column_of([*map(usual.format, kilos), *[odd] * 9])
        assert "another unit" in column.reason
        np.testing.assert_array_equal(encoded(column, [odd, usual.format(2)]).ravel(), [np.nan, 2])


@pytest.mark.parametrize(
    "trained", [["No", "Yes"], [False, True], [0, 1], ["f", "t"], ["0", "yes"]]
)
def test_the_usual_spellings_of_true_and_false_are_one_pair(trained):
    column = column_of(trained * 20)
    for given in (["no", "YES"], [0, 1], [False, True], ["N", "Y"], ["f", "t"], ["0.0", "1.0"]):
        assert encoded(column, given).ravel().tolist() == [0, 1]


def test_other_levels_are_not_taken_for_true_and_false():
    assert column_of(["Yes", "Y", "1", "No", "N"] * 4).outputs == {"c": 2}
    assert column_of(["0", "1", "n"] * 4).outputs == {"c": 3}
    assert np.isnan(encoded(column_of(["F", "M"] * 4), ["no", "0"])).all()


@pytest.mark.parametrize(
    "codes",
    [
        [*(f"{number}.0" for number in range(200, 260)), "250.00", "008.45", "V58.11"],
        [*map(str, range(22_000, 22_900, 7)), "85123A", "84029G", "84029E"],
        [2**60 + number for number in range(1, 7)],
        [str(10**20 + number) for number in range(6)],
        [4_000_000_001, 4_000_000_002, 4_000_000_003],
    ],
)
def test_codes_that_look_like_numbers_are_levels(codes):
    column = column_of(codes * 5)
    assert sorted(encoded(column, codes).ravel()) == list(range(len(codes)))


def test_lists_of_numbers_get_a_column_for_each_place(tmp_path):
    vectors = np.random.default_rng(0).normal(size=(30, 1_200)).astype(np.float32)
    frame = pd.DataFrame({"c": [*vectors, None], "n": 1})
    save_table(frame, tmp_path / "run.parquet")
    frame.to_parquet(tmp_path / "t.parquet")
    lists = [*vectors.tolist(), None]
    frame.assign(c=lists).to_csv(tmp_path / "t.csv", index=False)
    files = [read_table([tmp_path / name]) for name in ("t.parquet", "t.csv")]
    for each in (frame, frame.assign(c=lists), load_table(tmp_path / "run.parquet"), *files):
        found = infer_column(each["c"]).encode(each["c"])
        np.testing.assert_array_equal(found, [*vectors, np.full(1_200, np.nan)])
    with pytest.raises(InputError, match="held lists of 1,200 numbers"):
        schema_of(frame).read(pd.DataFrame({"c": [[1.0, 2.0]]}))
    assert column_of(["(1,200)", "(300)", "(45)"] * 4).kind == "number"

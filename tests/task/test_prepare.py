from decimal import Decimal

import numpy as np
import pandas as pd
import psutil
import pytest

from automl_core.errors import InputError
from automl_core.settings import Settings
from automl_core.table import Schema, as_frame, load_table, read_table, save_table
from automl_core.task.prepare import prepare_task
from automl_core.task.task import Task


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def table(rng):
    """Sorted by label, as a file is when the cases are pasted under the controls."""
    y = np.repeat(["ok", "fraud"], [480, 120])
    return pd.DataFrame({"a": rng.normal(size=600), "b": rng.normal(size=600), "y": y})


def prepare(frame, kinds=None, **options):
    return prepare_task(frame, Settings(target="y", **options), kinds)


def reasons(task):
    return {column.name: column.reason for column in Schema.from_state(task.schema).columns}


def assert_same(task, other):
    np.testing.assert_equal(vars(task), vars(other))


@pytest.mark.parametrize(
    "numbers",
    [
        lambda rng: np.arange(600),
        lambda rng: 1000 + 10 * np.arange(600.0),
        lambda rng: np.r_[np.arange(480), np.arange(120)],
        lambda rng: rng.permutation(600),
        lambda rng: np.sort(rng.choice(2000, 600, replace=False)),
        lambda rng: rng.permutation(np.r_[np.arange(480), 9_000_000 + np.arange(120)]),
        lambda rng: [f"P{number:04}" for number in range(600)],
        lambda rng: [f"{number:04}" for number in range(600)],
    ],
)
def test_row_numbers_and_identifiers_are_left_out(table, rng, numbers):
    task = prepare(table.assign(n=numbers(rng)))
    assert task.names == ["a", "b"]
    assert "identifier" in reasons(task)["n"]


@pytest.mark.parametrize("largest", [50, 400, 600, 1500, 20_000, 10**9])
def test_a_sorted_measurement_is_kept(table, rng, largest):
    measured = {"even": rng.integers(0, largest, 600), "skewed": rng.exponential(largest, 600) // 1}
    task = prepare(table.assign(**{name: np.sort(cells) for name, cells in measured.items()}))
    assert task.names == ["a", "b", "even", "skewed"]


def test_a_copy_of_the_label_is_left_out_and_a_near_copy_is_named(table, rng):
    fraud = table["y"] == "fraud"
    task = prepare(
        table.assign(
            status=np.where(fraud, "closed", "open"),
            code=np.where(fraud, 7, 3),
            marked=np.where(fraud, "x", None),
            near=fraud ^ (rng.random(600) < 0.02),
            refund=fraud * rng.uniform(1, 9, 600),
            strong=2.5 * fraud + rng.normal(size=600),
        )
    )
    assert task.names == ["a", "b", "near", "refund", "strong"]
    assert reasons(task)["status"] == "it is a copy of the label"
    (note,) = task.notes
    assert "'near', 'refund'." in note


def test_options_overrule_the_guesses(table):
    table = table.assign(ward=np.arange(600) % 3, n=np.arange(600))
    task = prepare(table, ignore=[" B"], categorical=["Ward", "n"])
    assert dict(zip(task.names, task.levels, strict=True)) == {"a": 0, "ward": 3, "n": 600}
    again = prepare(table, kinds={"WARD": "category", "b": "left out", "gone": "number"})
    assert dict(zip(again.names, again.levels, strict=True)) == {"a": 0, "ward": 3}


def test_missing_values(table):
    task = prepare(table.assign(insulin=np.arange(600) % 4), missing={"insulin": ["0"], "a": ["9"]})
    assert np.isnan(task.X[:, 2]).sum() == 150
    assert task.notes == ["--missing changed nothing in 'a': no cell is '9'."]


def test_rows_with_no_label_or_a_small_class_are_counted(table):
    table.loc[[0, 2, 3, 4], "y"] = [None, "NA", "odd", "OK"]
    task = prepare(table, min_class_rows=2)
    assert task.source_row[:3].tolist() == [1, 4, 5]
    np.testing.assert_array_equal(task.X[:, 0], table["a"][task.source_row].astype("float32"))
    assert task.notes == [
        "Left out 2 rows with no label (or 'NA'). --unlabelled-as gives them a class.",
        "Left out 1 row of classes under --min-class-rows: 'odd'.",
        "Read 'OK', 'ok' as one class, 'ok'.",
    ]
    assert prepare(table, min_class_rows=2, unlabelled_as="ok").class_counts.tolist() == [120, 479]


def test_guesses_about_dates_and_commas_are_noted(table):
    task = prepare(table.assign(day=["01/02/2024", "03/04/2024"] * 300, n=["1,234", "5,678"] * 300))
    assert task.names == ["a", "b", "n"]
    assert "'day': its days and months cannot be told apart" in task.notes[0]
    assert "'n', commas are read as thousands" in task.notes[1]


def test_weights_and_groups_are_not_features(table, rng):
    weights = rng.integers(0, 9, 600)
    task = prepare(table.assign(w=weights, g=np.arange(600) // 4), weight="w", group="g")
    assert task.names == ["a", "b"]
    np.testing.assert_allclose(task.weight, weights / weights.mean(), rtol=1e-6)


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({}, {"ignore": ["aa"]}, "no column 'aa'. Did you mean 'a'"),
        ({}, {"ignore": ["y"]}, "is the target"),
        ({}, {"group": "Y"}, "is the target"),
        ({}, {"ignore": ["a", "b"]}, "No column is left"),
        ({"w": [1] * 599 + [-1]}, {"weight": "w"}, "row 600 of 'w' is '-1'"),
        ({"w": [None] + [1] * 599}, {"weight": "w"}, "row 1 of 'w' is empty"),
        ({"w": [1] * 480 + [0] * 120}, {"weight": "w"}, "weight of the class 'fraud' is zero"),
        ({"g": "same"}, {"group": "g"}, "one group"),
        ({"t": [1, 2] * 300}, {"order": "t"}, "at least 3 different times"),
        ({"t": ["soon", "later"] * 300}, {"order": "t"}, "needs a date or a number"),
        ({"t": ["1/2/2024", "3/4/2024"] * 300}, {"order": "t"}, "cannot be told apart"),
        ({"t": np.arange(600)}, {"order": "t"}, "hardly overlap in time"),
        ({"t": [1, 2, 3] * 200, "g": np.arange(600) // 3}, {"order": "t", "group": "g"}, "again"),
        ({"long": ["x" * 100_001] + ["y"] * 599}, {}, "'long' has a cell of 100,001"),
    ],
)
def test_bad_settings_are_refused(table, columns, options, message):
    with pytest.raises(InputError, match=message):
        prepare(table.assign(**columns), **options)


def test_a_table_too_large_for_the_machine_is_refused(table, monkeypatch):
    tiny = psutil.virtual_memory()._replace(total=1000)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: tiny)
    with pytest.raises(InputError, match="GB of memory"):
        prepare(table)


def test_the_stored_table_gives_the_same_task(table, tmp_path):
    stamps = pd.date_range("2024-01-01", periods=600, freq="7h", tz="Asia/Tokyo")
    frame = as_frame(
        table.assign(
            y=pd.Categorical([3, 1, 1] * 200),
            mixed=[1, "a", 2.5, None, [1], b"x"] * 100,
            money=[Decimal("1.10"), None, Decimal(3), 7, 8] * 120,
            objects=pd.Series([1, 2, None, 4] * 150, dtype=object),
            flag=[True, None, False, True] * 150,
            ward=pd.Categorical([1, 2, None, 5] * 150),
            band=pd.cut(table["a"], 3),
            half=table["b"].astype("float16"),
            stamp=stamps,
            day=stamps.date,
            wait=stamps - stamps[0],
            month=stamps.tz_localize(None).to_period("M"),
            nothing=None,
            season=pd.Categorical(
                ["spring", "summer", "autumn"] * 200, ["spring", "summer", "autumn"], True
            )[np.arange(600) // 2],
        )
    )
    before = frame.copy()
    save_table(frame, tmp_path / "table.parquet")
    stored = load_table(tmp_path / "table.parquet")
    assert_same(prepare(stored, order="season"), prepare(frame, order="season"))
    pd.testing.assert_frame_equal(frame, before)


def test_a_stored_file_keeps_its_conventions_and_a_task_survives_saving(tmp_path):
    rows = [f"{n % 9},125;0{n % 5 + 1}/02/2024;{n % 2};{n + 13}/01/2024" for n in range(18)]
    (tmp_path / "table.csv").write_text("\n".join(["x;day;y;other", *rows]))
    frame = read_table([tmp_path / "table.csv"], verbatim=["y", "x"])
    save_table(frame, tmp_path / "table.parquet")
    task = prepare(load_table(tmp_path / "table.parquet"))
    assert_same(task, prepare(frame))
    assert task.labels["classes"] == [0, 1]
    assert task.X[1, [0, task.names.index("day (day)")]].tolist() == [1.125, 2]
    task.save(tmp_path / "task")
    assert_same(Task.load(tmp_path / "task"), task)

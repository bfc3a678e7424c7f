import json
import shutil
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from scipy.stats import ks_2samp

from tests import commands, tables

STORED = Path(__file__).parents[1] / "stored" / "format-1"
CHANGES = {
    "blanked": ("amount", "gaps", lambda cells: cells * np.nan),
    "more gaps": ("age", "gaps", lambda cells: cells.mask(np.arange(len(cells)) % 3 == 0)),
    "another unit": ("amount", "values", lambda cells: cells * 100),
    "renamed": ("shop", "levels", lambda cells: cells.replace("web", "online")),
    "other shares": ("shop", "levels", lambda cells: cells.replace("a", "b")),
    "shifted": ("age", "values", lambda cells: cells - cells.std() / 2),
    "words": ("age", "unreadable", lambda cells: cells.map({50: "old"}).fillna("young")),
}


@pytest.fixture(scope="module")
def pipeline(run):
    return commands.pipeline(run)


@pytest.fixture(scope="module")
def rows():
    return tables.mixed(1_000, seed=1).drop(columns="label")


@pytest.mark.parametrize(("size", "seed"), [(20, 1), (20, 2), (100, 3), (1_000, 4), (50_000, 5)])
def test_sound_rows_raise_no_alarm_however_many(pipeline, size, seed):
    result = pipeline.drift(tables.mixed(size, seed=seed))
    assert (result["drifted"], result["columns"], result["rows"]) == (False, [], size)


@pytest.mark.parametrize(("name", "kind", "change"), CHANGES.values(), ids=CHANGES)
def test_the_changed_column_alone_is_named(pipeline, rows, name, kind, change):
    result = pipeline.drift(rows.assign(**{name: change(rows[name])}))
    assert result["drifted"]
    (column,) = result["columns"]
    assert (column["name"], column["moves"][0]["kind"]) == (name, kind)


def test_a_new_level_that_took_part_of_anothers_rows_is_named(pipeline, rows):
    taken = (rows["shop"] == "a") & (rows.index % 4 > 0)
    (column,) = pipeline.drift(rows.assign(shop=rows["shop"].mask(taken, "app")))["columns"]
    assert "'app'" in column["moves"][0]["detail"]


def test_the_size_of_a_shift_is_the_kolmogorov_smirnov_distance(pipeline, rows):
    shifted = rows["noise"] + 1
    (column,) = pipeline.drift(rows.assign(noise=shifted))["columns"]
    exact = ks_2samp(tables.mixed()["noise"], shifted).statistic
    assert exact - 0.04 < column["size"] <= exact + 1e-4


def test_a_smaller_move_in_a_column_that_matters_comes_first(pipeline, rows):
    moved = rows.assign(noise=rows["noise"] + 1.5, amount=rows["amount"] * 2.5)
    first, second = pipeline.drift(moved)["columns"]
    assert (first["name"], second["name"]) == ("amount", "noise")
    assert first["size"] < second["size"]


def test_scores_are_those_of_predict_beside_those_of_the_held_out_rows(run, pipeline, rows):
    moved = rows.assign(amount=rows["amount"] * 4)
    scores = pipeline.drift(moved)["scores"]
    fraud = pipeline.predict_proba(moved)[:, 0]
    assert scores["moved"]
    assert scores["mean"]["new"] == pytest.approx(fraud.mean())
    assert scores["p90"]["new"] == pytest.approx(np.quantile(fraud, 0.9), rel=0.02)
    assert scores["flag_rate"]["new"] == pytest.approx(np.mean(pipeline.predict(moved) == "fraud"))
    confusion = np.array(commands.summary(run)["confusion"])
    assert scores["flag_rate"]["training"] == pytest.approx(confusion[:, 0].sum() / confusion.sum())


def test_the_command_streams_and_exits_3_on_drift(run, pipeline, rows, tmp_path, read_in_blocks_of):
    read_in_blocks_of(3_000)
    assert (
        "are like" in commands.automl("drift", run, tables.saved(rows, tmp_path / "a.csv")).stdout
    )

    moved = rows.assign(shop=rows["shop"].replace("a", "[red]\x1b"))
    data = tables.saved(moved, tmp_path / "b.csv")
    shown = commands.automl("drift", run / "pipeline.joblib", data, status=3)
    assert "[red]" in shown.stdout and "\x1b" not in shown.stdout and not shown.stderr
    streamed = json.loads(commands.automl("drift", run, data, "--format", "json", status=3).stdout)
    whole = pipeline.drift(moved)
    assert streamed["columns"][0]["moves"] == whole["columns"][0]["moves"]
    assert streamed["scores"]["mean"] == pytest.approx(whole["scores"]["mean"])


def test_a_run_and_a_bare_pipeline_of_format_1_serve_it(tmp_path):
    shutil.unpack_archive(STORED / "run.zip", run := tmp_path / "run", "zip")
    rows = pd.read_parquet(run / "table.parquet")
    name = joblib.load(run / "pipeline.joblib").schema.inputs[0]
    sound = tables.saved(rows, tmp_path / "sound.csv")
    moved = tables.saved(rows.assign(**{name: rows[name] * 100}), tmp_path / "moved.csv")
    for source in (run, run / "pipeline.joblib"):
        commands.automl("drift", source, sound)
        assert f"\n{name} " in commands.automl("drift", source, moved, status=3).stdout

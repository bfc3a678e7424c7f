import io
import json
import os
import shutil
import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import pytest

from tests import tables
from tests.commands import (
    AUTOML,
    automl,
    pipeline,
    refusal,
    summary,
    toy_options,
    toy_search,
    trials,
)

pytestmark = pytest.mark.workers


def predictions(*arguments):
    text = automl("predict", *arguments).stdout
    return pd.read_csv(io.StringIO(text), dtype=str)


def test_a_run_folder_holds_what_the_manual_lists(run):
    board = pd.read_csv(run / "leaderboard.csv")
    assert list(board) == [
        *("trial", "sampler", "model", "features", "status", "seconds"),
        *("gmean", "f1", "auc", "map", "params", "reason"),
    ]
    assert sorted(board["trial"]) == ["0", "1", "2", "3", "blend"]
    assert board["gmean"].is_monotonic_decreasing
    found = summary(run)
    assert found["positive"] == "fraud"
    assert found["class_counts"] == {"fraud": 45, "ok": 255}
    assert sum(member["weight"] for member in found["blend"]) == pytest.approx(1)
    assert 0.7 < found["estimate"]["auc"]["low"] < found["estimate"]["auc"]["value"]
    assert f"pandas=={pd.__version__}" in (run / "requirements.txt").read_text().split()


def test_results_go_to_standard_output_and_progress_to_standard_error(data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = automl("search", data, *toy_options("centroid,prior,parrot"), "--trials", 2)
    (folder,) = (tmp_path / "runs").iterdir()
    assert "2 trials, best gmean" in result.stderr
    for expected in (
        "95% interval",
        "recall",
        "blend",
        "budget: parrot",
        f"predict runs/{folder.name}",
    ):
        assert expected in result.stdout


def test_a_moved_pipeline_predicts_in_a_new_process_as_the_command_does(data, tmp_path):
    run = toy_search(data, tmp_path / "run", models="centroid,lightgbm", trials=2)
    expected = predictions(run, data)
    shutil.move(run / "pipeline.joblib", tmp_path / "moved.joblib")
    shutil.rmtree(run)
    script = (
        "import json, sys, joblib, pandas; p = joblib.load('moved.joblib');"
        "X = pandas.read_csv(sys.argv[1]);"
        "print(json.dumps([p.predict(X).tolist(), p.predict_proba(X).tolist()]))"
    )
    labels, proba = json.loads(
        subprocess.check_output([sys.executable, "-c", script, data], cwd=tmp_path)
    )
    assert list(expected) == ["prediction", "p_fraud", "p_ok"]
    assert labels == expected["prediction"].tolist()
    assert proba == expected[["p_fraud", "p_ok"]].map(float).to_numpy().tolist()


def test_evaluate_scores_new_rows_with_intervals(run, tmp_path):
    new = tables.mixed(600, seed=1)
    new.loc[:4, "label"] = np.nan
    found = json.loads(
        automl("evaluate", run, tables.saved(new, tmp_path / "new.csv"), "--format", "json").stdout
    )
    new = new.dropna(subset="label")
    recalls = (pipeline(run).predict(new) == new["label"]).groupby(new["label"]).mean()
    gmean = found["estimate"]["gmean"]
    assert gmean["low"] < gmean["value"] == pytest.approx(np.sqrt(recalls.prod()))
    assert (found["rows"], found["unlabelled_rows"]) == (595, 5)


def test_intervals_on_many_rows_repeat_and_leave_warnings_as_they_were(run, tmp_path):
    new = tables.saved(tables.mixed(30_000, seed=1), tmp_path / "new.csv")
    first = json.loads(automl("evaluate", run, new, "--format", "json").stdout)
    filters = list(warnings.filters)
    assert json.loads(automl("evaluate", run, new, "--format", "json").stdout) == first
    assert warnings.filters == filters
    auc = first["estimate"]["auc"]
    assert auc["value"] - 0.02 < auc["low"] < auc["value"] < auc["high"] < auc["value"] + 0.02


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--target", "lable"), "'label'"),
        ((), "--target"),
        (("--target", "label", "--models", "lightgmb"), "'lightgbm'"),
        (("--target", "label", "--samplers", "smot"), "'smote'"),
        (("--target", "label", "--metric", "gmaen"), "'gmean'"),
        (("--target", "label", "--positive", "frod"), "'fraud'"),
        (("--target", "label", "--space", "llt_paper"), "'llt-paper'"),
        (("--target", "label", "--time", "0"), "--time"),
        (("--target", "label", "--folds", "1"), "--folds"),
        (("--target", "label", "--min-recall", "80"), "such as 0.8"),
        (("--target", "label", "--min-recall", "0.8", "--min-precision", "0.8"), "only one"),
        (("--target", "label", "--grid", "--trials", "2"), "pairs"),
        (("--target", "label", "--missing", "age"), "COL=VALUE"),
    ],
)
def test_bad_options_get_one_line_and_write_nothing(data, tmp_path, options, cause):
    assert cause in refusal("search", data, "--out", tmp_path / "run", *options)
    assert not list(tmp_path.iterdir())


def test_a_missing_file_and_a_single_class_are_refused(tmp_path):
    assert "absent.csv" in refusal("search", tmp_path / "absent.csv", "--target", "label")
    one = tables.saved(tables.mixed().assign(label="ok"), tmp_path / "one.csv")
    assert "one class" in refusal("search", one, "--target", "label", "--out", tmp_path / "run")


def test_a_folder_in_use_is_left_alone(data, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    assert "not empty" in refusal("search", data, "--target", "label", "--out", tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_predict_replaces_only_its_own_earlier_output(run, data, tmp_path):
    out = tmp_path / "out.csv"
    automl("predict", run, data, "--out", out)
    automl("predict", run, data, "--out", out)
    assert len(pd.read_csv(out)) == 300
    shutil.copy(data, out)
    assert "holds something else" in refusal("predict", run, out, "--out", out)
    assert out.read_bytes() == data.read_bytes()


def test_what_is_not_a_pipeline_is_refused(data, tmp_path):
    assert "not a pipeline" in refusal("predict", data, data)
    assert "no pipeline" in refusal("predict", tmp_path, data)
    assert "not a run folder" in refusal("leaderboard", tmp_path)


def test_users_text_stays_text(tmp_path):
    table = tables.mixed(classes=("-1", "=1+1", "+"), shares=(0.6, 0.25, 0.15))
    table = table.assign(
        **{"[bold]x\x1b[31m": 1, "note": "@SUM(A1)", "金额 (元), a:b": table.pop("amount")}
    )
    data = tables.saved(table, tmp_path / "hostile.csv")
    result = automl(
        "search", data, *toy_options("lightgbm"), "--trials", 1, "--out", tmp_path / "run"
    )
    assert "[bold]x" in result.stdout
    assert "\x1b" not in result.stdout
    assert "金额 (元), a:b" in summary(tmp_path / "run")["columns_used"]
    written = predictions(tmp_path / "run", data, "--keep", "note")
    assert set(written["prediction"]) == {"-1", "'=1+1", "+"}
    assert set(written["note"]) == {"'@SUM(A1)"}


def test_a_space_file_overrides_and_fixes_parameters(data, tmp_path):
    space = tmp_path / "space.toml"
    space.write_text(
        '[use]\nfeatures = []\nmodels = ["logistic"]\nsamplers = ["none"]\n'
        "[selection]\nkeep = 0.5\n"
        "[models.logistic]\nC = { float = [2, 3] }\nfit_intercept = false\n"
    )
    run = tmp_path / "run"
    automl("search", data, "--target", "label", "--space", space, "--trials", 4, "--out", run)
    found = trials(run)
    assert [row["status"] for row in found] == ["complete"] * 4
    assert len({row["params"]["model.C"] for row in found}) == 4
    for params in (row["params"] for row in found):
        assert 2 <= params.pop("model.C") <= 3
        assert params == {"model.fit_intercept": False, "selection.keep": 0.5}


@pytest.mark.parametrize(
    ("text", "cause"),
    [("[model.logistic]", "'models'"), ("[models.logistik]", "'logistic'"), ("x = = 1", "line 1")],
)
def test_a_bad_space_file_is_refused(data, tmp_path, text, cause):
    (tmp_path / "space.toml").write_text(text)
    assert cause in refusal("search", data, "--target", "label", "--space", tmp_path / "space.toml")


def test_predict_writes_through_a_link_and_into_a_pipe(run, data, tmp_path):
    expected = automl("predict", run, data).stdout
    link = tmp_path / "latest.csv"
    link.symlink_to("scored.csv")
    automl("predict", run, data, "--out", link)
    assert (tmp_path / "scored.csv").read_text() == expected
    command = [AUTOML, "predict", run, data, "--out", "/dev/fd/1"]
    assert subprocess.check_output(command, text=True) == expected


def test_csv_is_not_saved_under_another_formats_name(run, data, tmp_path):
    assert "plain CSV" in refusal("predict", run, data, "--out", tmp_path / "scored.xlsx")


def test_a_kept_column_gives_way_to_the_outputs_own(run, tmp_path):
    table = tables.mixed().assign(prediction="old", input_prediction="older")
    data = tables.saved(table, tmp_path / "scored.csv")
    written = predictions(run, data, "--keep", "prediction", "--keep", "input_prediction")
    assert list(written)[:3] == ["input_input_prediction", "input_prediction", "prediction"]
    assert written.iloc[0, :2].tolist() == ["old", "older"]
    automl("audit", run, "--keep", "label", "--out", tmp_path / "listed.csv")
    listed = pd.read_csv(tmp_path / "listed.csv")
    assert listed["input_label"].equals(listed["label"])


def test_a_failure_of_the_system_gets_one_line(data, tmp_path, monkeypatch):
    (tmp_path / "gone").mkdir()
    monkeypatch.chdir(tmp_path / "gone")
    (tmp_path / "gone").rmdir()
    (line,) = automl("search", data, *toy_options(), status=1).stderr.splitlines()
    assert "No such file" in line


def test_text_that_the_outputs_encoding_lacks_is_escaped(tmp_path):
    data = tables.saved(tables.mixed(classes=("正常", "欺诈")), tmp_path / "chinese.csv")
    command = [AUTOML, "evaluate", toy_search(data, tmp_path / "run"), data, "--format", "json"]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert json.loads(printed)["positive"] == "欺诈"


def test_evaluate_shows_the_runs_metric_however_it_was_spelt(data, tmp_path):
    run = toy_search(data, tmp_path / "run", "--metric", "MCC")
    assert "mcc" in json.loads(automl("evaluate", run, data, "--format", "json").stdout)["estimate"]


def test_boosted_trees_train_on_ten_rows(tmp_path):
    data = tables.saved(tables.mixed(10, shares=(0.7, 0.3)), tmp_path / "ten.csv")
    run = toy_search(data, tmp_path / "run", "--jobs", 1, models="lightgbm,gbdt", trials=2)
    assert [row["status"] for row in trials(run)] == ["complete"] * 2


def test_a_plugin_that_cannot_reach_a_worker_is_refused(data, tmp_path):
    plugin = tmp_path / "locked.py"
    plugin.write_text(
        "import threading\nfrom automl_core import ModelSpec, hookimpl\nlock = threading.Lock()\n"
        "@hookimpl\ndef automl_models(): return [ModelSpec(name='locked', target=lambda: lock)]"
    )
    assert "cannot be sent" in refusal("search", data, "--target", "label", "--plugin", plugin)


def test_retune_without_a_blend_picks_the_winner_by_the_new_metric(data, tmp_path):
    first = toy_search(data, tmp_path / "first", "--no-blend", "--jobs", 1, trials=12)
    automl("retune", first, "--out", tmp_path / "new", "--metric", "log_loss")
    best = min(trials(tmp_path / "new"), key=lambda row: row["log_loss"])
    assert summary(tmp_path / "new")["blend"][0]["trial"] == best["trial"]
    assert summary(first)["blend"][0]["trial"] != best["trial"]


def test_the_advice_for_an_unmet_floor_keeps_the_class_and_the_trial(run, tmp_path):
    options = ("--positive", "ok", "--trial", 0, "--min-precision", 1)
    line = refusal("retune", run, "--out", tmp_path / "new", *options)
    assert "--positive ok --trial 0 --min-precision 0." in line

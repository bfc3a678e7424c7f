import io
import json
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from tests import tables
from tests.commands import automl, pipeline, refusal, summary, toy_options, toy_search, trials


def predictions(*arguments):
    text = automl("predict", *arguments).stdout
    return pd.read_csv(io.StringIO(text), dtype=str)


def test_a_run_folder_holds_what_the_manual_lists(run):
    board = pd.read_csv(run / "leaderboard.csv")
    assert list(board) == [
        *("trial", "sampler", "model", "status", "seconds"),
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
        '[use]\nmodels = ["logistic"]\nsamplers = ["none"]\n[selection]\nkeep = 0.5\n'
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

import json
import shutil
import xml.etree.ElementTree as ET

import pandas as pd
import pytest
from scipy import stats

from automl_core import compare_runs
from tests import tables
from tests.commands import automl, leaderboard, refusal, toy_search


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """Three tables. One model was tried on the first alone."""
    folder = tmp_path_factory.mktemp("compared")
    models = ["centroid,parrot,logistic,naive_bayes", *["centroid,parrot,naive_bayes"] * 2]
    return [
        toy_search(
            tables.saved(tables.mixed(200, seed=seed), folder / f"{seed}.csv"),
            folder / name,
            "--grid",
            "--jobs",
            1,
            models=models[seed],
            trials=0,
        )
        for seed, name in enumerate(["=a", "$b$", "c"])
    ]


def test_the_table_has_each_leaderboards_best_scores_and_scipys_test(runs):
    found = json.loads(automl("compare", *runs, "--metric", "brier", "--format", "json").stdout)
    boards = {run.name: leaderboard(run, "--by", "model", "--metrics", "brier") for run in runs}
    best = {name: {row["model"]: row["brier"] for row in rows} for name, rows in boards.items()}
    scores = pd.DataFrame(best).dropna()
    pd.testing.assert_frame_equal(pd.DataFrame(found["scores"]), scores, check_like=True)
    assert found["mean_ranks"] == pytest.approx(scores.rank().mean(axis=1).to_dict())
    assert found["friedman"]["p_value"] == pytest.approx(stats.friedmanchisquare(*scores.values)[1])
    assert "on some table: 'logistic'" in found["notes"][0]
    assert "no corrected p-value can be under 0.75" in found["notes"][1]
    assert compare_runs(runs, metric="brier") == found


def test_out_holds_the_diagram_and_the_tables(runs, tmp_path):
    text = automl("compare", *runs, "--by", "pair", "--out", tmp_path).stdout
    assert "Friedman's test" in text
    scores = pd.read_csv(tmp_path / "scores.csv", index_col=0)
    assert list(scores.index) == ["'=a", "$b$", "c", "Mean rank"]
    texts = set(ET.parse(tmp_path / "critical-difference.svg").getroot().itertext())
    assert {f"{name} ({rank:.2f})" for name, rank in scores.loc["Mean rank"].items()} <= texts
    assert "none+centroid" in (tmp_path / "comparison.html").read_text(encoding="utf-8")


def test_runs_of_one_table_count_once(runs, tmp_path):
    again = shutil.copytree(runs[1], tmp_path / "again")
    found = compare_runs({"a": runs[0], "b": runs[1], "again": again})
    assert list(found["scores"]) == ["a", "b & again"]
    assert "at least two different tables" in refusal("compare", runs[1], again)


def test_runs_that_cannot_be_compared_are_refused(runs, tmp_path):
    assert "Fewer than two samplers" in refusal("compare", *runs, "--by", "sampler")
    assert "not a run folder" in refusal("compare", runs[0], tmp_path)
    automl("retune", runs[1], "--out", tmp_path / "f1", "--metric", "f1")
    assert "Choose one with --metric" in refusal("compare", runs[0], tmp_path / "f1")

import io

import pandas as pd
import pytest

from tests import tables
from tests.commands import automl, leaderboard, refusal, toy_search, trials


@pytest.fixture(scope="module")
def grid(tmp_path_factory):
    folder = tmp_path_factory.mktemp("grid")
    data = tables.saved(tables.mixed(600, shares=(0.93, 0.07)), folder / "data.csv")
    space = {"models": "centroid,prior", "samplers": "none,class_weight"}
    return toy_search(data, folder / "run", "--grid", "--repeats", 2, trials=8, **space)


def test_every_format_shows_the_stored_leaderboard(run):
    stored = (run / "leaderboard.csv").read_text()
    assert automl("leaderboard", run, "--format", "csv").stdout == stored
    assert list(leaderboard(run)[0]) == list(pd.read_csv(io.StringIO(stored)))
    assert "class_weight" in automl("leaderboard", run).stdout


def test_a_grid_gives_each_pair_an_equal_share(grid):
    pairs = pd.DataFrame(leaderboard(grid)).query("trial != 'blend'").groupby(["sampler", "model"])
    assert pairs.size().tolist() == [2, 2, 2, 2]


def test_other_metrics_come_from_stored_predictions(grid):
    rows = leaderboard(grid, "--metrics", "accuracy,error_rate,undefined", "--sort", "log_loss")
    assert [row["log_loss"] for row in rows] == sorted(row["log_loss"] for row in rows)
    for row in rows:
        assert row["accuracy"] == pytest.approx(1 - row["error_rate"])
        assert row["undefined"] is None
        assert "nothing to count" in row["reason"]


def test_argmax_shows_what_a_sampler_does_and_the_tuned_rule_makes_up_for_it(grid):
    def recalls(rule):
        rows = leaderboard(grid, "--by", "pair", "--rule", rule, "--metrics", "recall")
        return {row["sampler"]: row["recall"] for row in rows if row["model"] == "centroid"}

    assert recalls("argmax")["none"] + 0.15 < recalls("argmax")["class_weight"]
    assert recalls("argmax")["none"] + 0.15 < recalls("tuned")["none"]


def test_a_baseline_gives_spreads_and_paired_intervals(grid):
    better, base = leaderboard(grid, "--by", "model", "--sort", "auc", "--baseline", "prior")
    assert (base["auc"], base["auc_sd"]) == (0.5, 0)
    assert (base["diff_low"], base["diff"], base["diff_high"]) == (0, 0, 0)
    assert better["auc_sd"] > 0
    assert 0 < better["diff_low"] < better["diff"] == pytest.approx(better["auc"] - 0.5)
    assert "±" in automl("leaderboard", grid, "--by", "model", "--baseline", "prior").stdout
    assert "'prior'" in refusal("leaderboard", grid, "--baseline", "prio")


def test_samplers_are_compared_under_one_model(data, tmp_path):
    space = {"models": "decision_tree,logistic", "samplers": "none,random_under", "trials": 3}
    run = toy_search(data, tmp_path / "run", **space)
    rows = {row["trial"]: row for row in trials(run)}
    (sampled,) = (row for row in rows.values() if row["sampler"] == "random_under")
    options = ("--by", "sampler", "--sort", "auc", "--baseline", "random_under")
    (plain,) = (row for row in leaderboard(run, *options) if row["sampler"] == "none")
    assert (plain["model"], plain["against"]) == (sampled["model"], sampled["trial"])
    assert plain["diff"] == pytest.approx(rows[plain["trial"]]["auc"] - sampled["auc"])

    options = ("--by", "model", "--sort", "auc", "--baseline", sampled["model"])
    for row in leaderboard(run, *options):
        assert rows[row["against"]]["sampler"] == row["sampler"]

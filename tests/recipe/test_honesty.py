"""Tables on which a careless search reports a score that new rows would not give."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from tests import tables
from tests.commands import estimate, pipeline, summary, toy_search, trials


@pytest.fixture
def search(tmp_path):
    def search(table, *options, **space):
        data = tables.saved(table, tmp_path / "data.csv")
        return toy_search(data, tmp_path / "run", *options, **space)

    return search


@pytest.mark.parametrize("options", [(), ("--group", "ward"), ("--order", "ward")])
def test_a_model_that_ignores_the_features_scores_exactly_chance(search, options):
    table = tables.noise(100, positives=3).assign(ward=np.arange(100) // 7)
    table["label"] = np.isin(np.arange(100), (3, 50, 90)).astype(int)
    run = search(table, *options, "--grid", models="prior", samplers="none,class_weight", trials=0)
    assert [row["auc"] for row in trials(run)] == [0.5, 0.5]
    assert estimate(run, "auc")["value"] == 0.5
    assert estimate(run, "gmean")["value"] == 0


def test_three_positives_that_are_all_found_still_get_a_wide_interval(search):
    table = tables.noise(100, positives=3)
    run = search(
        table.assign(x0=table["x0"] + 3 * table["label"], x1=table["x1"] + 3 * table["label"])
    )
    assert estimate(run, "auc")["value"] > 0.95
    assert estimate(run, "auc")["low"] < 0.85


def test_hundreds_of_trials_on_shuffled_labels_find_nothing(search):
    run = search(tables.noise(150, 30), models="centroid,parrot", samplers="worse,none", trials=200)
    assert estimate(run, "auc")["low"] < 0.5 < estimate(run, "auc")["high"]


def test_no_patient_is_on_both_sides_of_a_split(search):
    patients = tables.noise(80, 25).assign(patient=[f"p{n}" for n in range(80)])
    visits = patients.loc[patients.index.repeat(10)].reset_index(drop=True)
    visits["x0"] += np.random.default_rng(0).normal(0, 0.01, len(visits))
    auc = estimate(search(visits, "--group", "patient", models="parrot"), "auc")
    assert auc["low"] < 0.5 < auc["high"] < 0.8


def test_pasted_minority_rows_do_not_inflate_the_score(search):
    table = tables.noise(400, 40)
    run = search(pd.concat([table, *[table[table["label"] == 1]] * 4]), models="parrot")
    assert estimate(run, "auc")["value"] < 0.62
    assert summary(run)["class_counts"] == {"0": 360, "1": 200}


def test_answers_that_repeat_by_chance_get_an_estimate_near_the_truth(search):
    def questionnaire(seed):
        rng = np.random.default_rng(seed)
        answers = rng.integers(3, size=(3000, 4))
        risk = np.random.default_rng(9).beta(0.5, 3, (3, 3, 3, 3))[tuple(answers.T)]
        return pd.DataFrame(answers).add_prefix("q").assign(label=1 * (rng.random(3000) < risk))

    run, new = search(questionnaire(0), models="extra_trees"), questionnaire(1)
    truth = roc_auc_score(new["label"], pipeline(run).predict_proba(new)[:, 1])
    assert truth > 0.75
    assert estimate(run, "auc")["value"] == pytest.approx(truth, abs=0.03)


def test_a_class_that_lives_in_one_group_keeps_its_column(search):
    table = tables.mixed(classes=list("abc"), shares=(0.6, 0.3, 0.1))
    table["site"] = np.where(table["label"] == "b", 0, 1 + np.arange(300) % 9)
    run = search(table, "--group", "site", models="logistic,lightgbm,extra_trees,gbdt", trials=4)
    assert [row["status"] for row in trials(run)] == ["complete"] * 4
    proba = pd.DataFrame(pipeline(run).predict_proba(table), columns=list("abc"))
    means = proba.groupby(table["label"]).mean()
    assert (means["a"].idxmax(), means["c"].idxmax()) == ("a", "c")


def test_a_pattern_of_the_newest_period_is_learnt_but_not_scored(search):
    table = tables.noise(1200, 240).assign(month=np.arange(1200) // 200)
    newest = table["month"] == 5
    table.loc[newest, "x0"] += 10 * table["label"]
    run = search(table, "--order", "month", models="lightgbm")
    assert estimate(run, "auc")["value"] < 0.62
    new = tables.noise(400, 80, seed=1).assign(month=6)
    new["x0"] += 10 * new["label"]
    assert roc_auc_score(new["label"], pipeline(run).predict_proba(new)[:, 1]) > 0.95


def test_weights_reach_the_model_the_calibration_and_the_scores(search):
    table = tables.noise(1000, 300, columns=1)
    heavy = np.arange(1000) % 4 == 0
    table["x0"] += np.where(heavy, 2, -2) * (table["label"] - 0.5)
    table["w"] = np.where(heavy, 50, 1) * np.where(table["label"] == 1, 2, 1)
    run = search(table, "--weight", "w", samplers="random_over")
    proba = pipeline(run).predict_proba(table)[:, 1]
    assert estimate(run, "auc")["value"] > 0.8
    assert roc_auc_score(table["label"][heavy], proba[heavy]) > 0.85
    share = np.average(table["label"], weights=table["w"])
    assert np.average(proba, weights=table["w"]) == pytest.approx(share, abs=0.02)


def test_probabilities_match_the_class_frequency_whatever_the_sampler(search):
    run = search(tables.mixed(2000, shares=(0.95, 0.05)), samplers="random_under")
    new = tables.mixed(5000, shares=(0.95, 0.05), seed=1)
    assert pipeline(run).predict_proba(new)[:, 0].mean() == pytest.approx(0.05, abs=0.01)


def test_a_sampler_that_cannot_work_fails_with_its_reason(search, tmp_path):
    (space := tmp_path / "space.toml").write_text("[samplers.near_miss]\nversion = 4\n")
    table = tables.noise(200, 30)
    rows = trials(search(table, "--space", space, samplers="none,near_miss", trials=2))
    assert [row["status"] for row in rows] == ["complete", "failed"]
    assert "version" in rows[1]["reason"]


def test_neighbours_are_bounded_by_a_tiny_class(search):
    (row,) = trials(search(tables.noise(100, 6), samplers="smote"))
    assert row["status"] == "complete"
    assert row["params"]["sampler.neighbours"] <= 3

"""What is shipped is what was calibrated and shown."""

import numpy as np
import pytest
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

from automl_core.runs.assemble import fold_pipelines
from automl_core.runs.folder import Run
from tests import tables
from tests.commands import automl, estimate, leaderboard, pipeline, summary, toy_search, trials


def noisy(rows, seed):
    table = tables.noise(rows, rows // 10, columns=10, seed=seed)
    table[["x0", "x1", "x2"]] += 0.6 * table[["label"]].to_numpy()
    table["x3"] *= 1 + table["label"]
    return table


@pytest.fixture(scope="module")
def blend(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finishing")
    data = tables.saved(noisy(2500, 0), folder / "data.csv")
    return toy_search(data, folder / "run", models="lightgbm,logistic,decision_tree", trials=3)


@pytest.fixture(scope="module")
def new():
    return noisy(30_000, 1)


def test_a_blend_is_calibrated_on_new_rows(blend, new):
    assert len(summary(blend)["blend"]) > 1
    proba = pipeline(blend).predict_proba(new)[:, 1:]
    slope = LogisticRegression(C=1e6).fit(logit(proba), new["label"]).coef_.item()
    assert slope == pytest.approx(1, abs=0.1)
    assert summary(blend)["flag_rate"] == pytest.approx(
        pipeline(blend).predict(new).mean(), rel=0.1
    )


def test_a_pipeline_is_the_mean_of_its_finished_folds(blend, new):
    whole, rows = pipeline(blend), new[:50]
    folds = [each.predict_proba(rows) for each in fold_pipelines(Run.open(blend), whole)]
    assert whole.predict_proba(rows) == pytest.approx(np.mean(folds, axis=0))


def test_one_trees_mean_probability_is_the_truth(blend, new, tmp_path):
    (tree,) = (row["trial"] for row in trials(blend) if row["model"] == "decision_tree")
    automl("retune", blend, "--out", tmp_path / "tree", "--trial", tree)
    assert pipeline(tmp_path / "tree").predict_proba(new)[:, 1].mean() == pytest.approx(
        0.1, rel=0.05
    )


def test_recall_precision_and_specificity_have_intervals(blend, new):
    flagged, rare = pipeline(blend).predict(new) == 1, new["label"].to_numpy() == 1
    truth = {
        "recall": flagged[rare].mean(),
        "precision": rare[flagged].mean(),
        "specificity": 1 - flagged[~rare].mean(),
    }
    for name, value in truth.items():
        low, high = summary(blend)["per_class"]["1"]["intervals"][name]
        assert low < value < high < low + 0.15
        assert (estimate(blend, name)["low"], estimate(blend, name)["high"]) == pytest.approx(
            (low, high)
        )


def test_a_flag_rate_counts_rows_whatever_their_weights(new, tmp_path):
    table = noisy(4000, 2)
    data = tables.saved(
        table.assign(amount=np.where(table["x0"] > 0.5, 4, 1)), tmp_path / "data.csv"
    )
    run = toy_search(data, tmp_path / "run", "--weight", "amount", "--max-flag-rate", 0.05)
    flagged = pipeline(run).predict(new).mean()
    assert 0.03 < flagged <= 0.05
    assert estimate(run, "flag_rate")["value"] == pytest.approx(flagged, abs=0.01)


def test_without_a_blend_a_trial_that_keeps_the_floor_is_saved(tmp_path):
    """The parrot finds most rows, but is often wrong. The centroid finds few, but surely."""
    table = tables.noise(3000, 0, columns=1)
    unsure = (table["x0"].abs() < 0.4) & (np.random.default_rng(1).random(3000) < 0.7)
    table["label"] = 1 * ((table["x0"] > 1.6) | unsure)
    data = tables.saved(table, tmp_path / "data.csv")
    options = ("--no-blend", "--min-precision", 0.85)
    run = toy_search(data, tmp_path / "run", *options, models="parrot,centroid", trials=2)
    kept, missed = leaderboard(run)
    assert [member["model"] for member in summary(run)["blend"]] == [kept["model"]] == ["centroid"]
    assert missed["f1"] > kept["f1"]
    assert "not 0.85" in missed["reason"]

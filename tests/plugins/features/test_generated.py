"""`crosses` and `arithmetic` find what is planted, and hide what they must."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from automl_core import AutoMLClassifier, Context, Features, Rows
from automl_plugins.features.crosses import Crosses


def fresh_auc(make, **options):
    """On new rows, of the saved pipeline."""
    options = {"models": ["logistic"], "samplers": ["none"], "n_trials": 1} | options
    search = AutoMLClassifier(**options).fit(*make(0))
    X, y = make(1)
    return roc_auc_score(y, search.pipeline_.predict_proba(X)[:, 1]), search


def ratio(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(np.exp(2 * rng.normal(size=(1200, 30)))).add_prefix("x")
    X["x21"] = X["x4"] * np.exp(0.1 * rng.normal(size=len(X)))
    return X, X["x21"] / X["x4"] > 1.13


def visits(seed):
    rng = np.random.default_rng(seed)
    booked = pd.Timestamp("2020") + pd.to_timedelta(
        1500 * seed + rng.integers(1500, size=1200), "D"
    )
    wait = rng.integers(30, size=len(booked))
    X = pd.DataFrame({"booked": booked, "visit": booked + pd.to_timedelta(wait, "D")})
    return X.assign(age=rng.integers(90, size=len(X))), wait > 25


def prices(seed):
    rng = np.random.default_rng(seed)
    item, markup = rng.integers(40, size=1200), np.exp(0.1 * rng.normal(size=1200))
    return pd.DataFrame(
        {"item": [f"i{n}" for n in item], "price": 1.3**item * markup}
    ), markup > 1.13


def pairs(seed):
    first, second = np.random.default_rng(seed).integers(8, size=(2, 1500))
    X = pd.DataFrame({"shop": [f"s{n}" for n in first], "card": [f"c{n}" for n in second]})
    return X, (3 * first + second) % 8 == 0


def test_a_default_search_finds_a_ratio_and_gives_it_to_later_trials():
    auc, search = fresh_auc(ratio, n_trials=6, n_jobs=1, models=["lightgbm"])
    assert auc > 0.98
    trials = search.leaderboard_.query("trial != 'blend'").set_index("trial")
    assert trials["features"][0] == ""
    assert trials["auc"][0] < 0.8
    assert "arithmetic" in trials["features"][4]
    assert set(search.explain(ratio(1)[0].head(20)).abs().mean().nlargest(2).index) == {"x4", "x21"}


@pytest.mark.parametrize("options", [{"shuffle": True}, {"order": "booked"}], ids=str)
def test_the_time_between_two_dates_is_found(options):
    assert fresh_auc(visits, features=["arithmetic"], **options)[0] > 0.98


def test_a_number_is_set_against_its_categorys_usual():
    assert fresh_auc(prices, features=["arithmetic"])[0] > 0.95


def test_crosses_serve_a_linear_model_and_a_network():
    _, search = fresh_auc(pairs, features=["crosses"], models=["logistic", "mlp"], n_trials=2)
    assert search.leaderboard_["auc"].min() > 0.98


def test_the_bins_of_crosses_hold_no_rows_value():
    native = np.random.default_rng(0).normal(size=(1201, 2)).astype(np.float32)
    rows = Rows(Features.fit(native), 1 * (native.prod(axis=1) > 0.5))
    maker = Crosses().fit_columns(rows, Context(n_classes=2)).maker
    edges = np.concatenate([part.edges for cross in maker.crosses for part in cross.parts])
    assert len(edges) > 20
    assert not np.isin(edges, native).any()


def test_a_grid_has_only_the_features_that_are_named():
    auc, search = fresh_auc(pairs, grid=True, n_trials=None)
    assert auc < 0.7
    assert set(search.leaderboard_["features"]) == {""}


@pytest.mark.parametrize(
    "options",
    [{"features": ["crosses"]}, {"space": {"models": {"lightgbm": {"crosses": 4}}}}],
    ids=["feature", "parameter"],
)
def test_over_sampled_copies_do_not_leak_through_crosses(options):
    def weak(seed):
        rng = np.random.default_rng(seed)
        shop, signal = rng.integers(300, size=2000), rng.normal(size=2000)
        risk = 1.2 * signal + np.random.default_rng(9).normal(size=300)[shop]
        X = pd.DataFrame({"shop": [f"s{n}" for n in shop], "signal": signal})
        return X, risk + rng.logistic(size=2000) > 3

    assert fresh_auc(weak, models=["lightgbm"], samplers=["random_over"], **options)[0] > 0.72

import pickle
import time
from dataclasses import replace

import numpy as np
import pytest
import xgboost
from sklearn import ensemble, linear_model, tree
from sklearn.metrics import roc_auc_score

from automl_core import Context, Features, Fold, InputError, Rows
from automl_plugins.models import trees
from automl_plugins.models.libraries import needing_openmp
from automl_plugins.models.lightgbm import LightGBM
from automl_plugins.models.linear import Logistic, SplineLogistic
from automl_plugins.models.xgboost import XGBoost, XGBoostPredictor


def fold(native, y, levels=None):
    cut = len(y) * 2 // 3
    train = Features.fit(native[:cut].astype(np.float32), levels)
    return Fold(Rows(train, y[:cut]), Rows(train.like(native[cut:].astype(np.float32)), y[cut:]))


def blobs(classes, decimals=8):
    rng = np.random.default_rng(0)
    codes = rng.integers(len(classes), size=600)
    native = (rng.normal(size=(600, 4)) + codes[:, None]).round(decimals)
    return fold(native, np.array(classes)[codes])


def held_out_auc(learner, data):
    (predictor,) = learner.fit_folds([data], Context(n_classes=2))
    return roc_auc_score(data.watch.y, predictor.predict_proba(data.watch.X)[:, 1])


@pytest.mark.parametrize("classes", [(0, 1, 2, 3), (1, 3), (0, 2, 3)])
@pytest.mark.parametrize(
    ("learner", "original"),
    [
        (trees.DecisionTree(), tree.DecisionTreeClassifier()),
        (trees.RandomForest(n_estimators=9), ensemble.RandomForestClassifier(9, max_features=1)),
        (trees.ExtraTrees(n_estimators=9), ensemble.ExtraTreesClassifier(9, max_features=1)),
        (trees.HistogramBoosting(max_iter=9), ensemble.HistGradientBoostingClassifier(max_iter=9)),
        (Logistic(), linear_model.LogisticRegression()),
    ],
)
def test_stored_arrays_predict_what_scikit_learn_does(learner, original, classes):
    data = blobs(classes, decimals=1)  # So that histogram boosting has a bin for each value.
    (predictor,) = learner.fit_folds([data], Context(n_classes=4, seed=5))
    original.set_params(random_state=5).fit(data.train.X.dense, data.train.y)
    expected = np.zeros((len(data.watch), 4))
    expected[:, classes] = original.predict_proba(data.watch.X.dense)
    assert predictor.predict_proba(data.watch.X) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("model", [LightGBM, XGBoost])
def test_an_unwatched_fold_stops_with_the_watched_one(model):
    data = blobs((0, 1))
    watched, unwatched = model(rounds=10**6).fit_folds(
        [data, Fold(data.train)], Context(n_classes=2)
    )
    assert np.array_equal(
        watched.predict_proba(data.watch.X), unwatched.predict_proba(data.watch.X)
    )


@pytest.mark.parametrize(
    "learner",
    [
        LightGBM(rounds=10**9),
        XGBoost(rounds=10**9),
        trees.ExtraTrees(n_estimators=10**9),
        trees.HistogramBoosting(max_iter=10**9),
    ],
)
def test_a_deadline_that_has_passed_still_gives_a_model(learner):
    data = blobs((0, 1))
    (predictor,) = learner.fit_folds(
        [Fold(data.train)], Context(n_classes=2, deadline=time.monotonic())
    )
    assert roc_auc_score(data.watch.y, predictor.predict_proba(data.watch.X)[:, 1]) > 0.7


def test_splines_find_a_curve_that_a_line_cannot():
    native = np.random.default_rng(0).normal(size=(900, 2))
    data = fold(native, (np.abs(native[:, 0]) < 0.4).astype(int))
    assert held_out_auc(Logistic(), data) < 0.65
    assert held_out_auc(SplineLogistic(), data) > 0.95


def test_crosses_find_risky_cells_and_invent_none():
    rng = np.random.default_rng(0)
    native = rng.integers(25, size=(15_000, 4))
    risky = (rng.random((25, 25)) < 0.1)[native[:, 0], native[:, 1]]
    data = fold(native, (rng.random(15_000) < np.where(risky, 0.6, 0.02)).astype(int))
    plain = held_out_auc(LightGBM(rounds=40, num_leaves=8), data)
    assert held_out_auc(LightGBM(rounds=40, num_leaves=8, crosses=2), data) > plain + 0.08
    shuffled = fold(native, (rng.random(15_000) < 0.1).astype(int))
    assert held_out_auc(LightGBM(crosses=4), shuffled) == pytest.approx(0.5, abs=0.04)


def test_lightgbm_finds_a_category_of_many_levels_in_a_small_table():
    rng = np.random.default_rng(0)
    level = rng.integers(20, size=600)
    y = (rng.random(600) < np.where(level % 5 == 2, 0.9, 0.02)).astype(int)
    data = fold(np.column_stack([level, rng.normal(size=(600, 3))]), y, [20, 0, 0, 0])
    assert held_out_auc(LightGBM(cat_smooth=30, bagging_fraction=0.8), data) > 0.9


@pytest.mark.parametrize(
    ("model", "metric"),
    [
        (LightGBM, {"metric": "auc"}),
        (LightGBM, {"metric": "average_precision"}),
        (XGBoost, {"eval_metric": "aucpr"}),
    ],
)
def test_a_booster_stops_where_a_score_is_highest(model, metric):
    rng = np.random.default_rng(0)
    native = rng.normal(size=(900, 8))
    data = fold(native, (native.sum(axis=1) > 1).astype(int))
    assert held_out_auc(model(rounds=60, max_depth=1, learning_rate=0.3, **metric), data) > 0.9


def test_histogram_boosting_bins_weighted_columns_itself_and_loses_nothing(monkeypatch):
    original, distinct = ensemble.HistGradientBoostingClassifier.fit, []

    def fit(self, X, *arguments, **options):
        distinct.extend(len(np.unique(column)) for column in X.T)
        return original(self, X, *arguments, **options)

    data = blobs((0, 1))
    data = replace(data, train=data.train.reweighted(np.array([1.0, 5.0])))
    theirs = ensemble.HistGradientBoostingClassifier(max_iter=5)
    theirs.fit(data.train.X.dense, data.train.y, data.train.weight)
    expected = roc_auc_score(data.watch.y, theirs.predict_proba(data.watch.X.dense)[:, 1])
    monkeypatch.setattr(ensemble.HistGradientBoostingClassifier, "fit", fit)
    assert held_out_auc(trees.HistogramBoosting(max_iter=5), data) > expected - 0.02
    assert 200 < max(distinct) <= 255  # With more, scikit-learn takes its slow weighted quantiles.


def test_histogram_boosting_refuses_splits_that_it_cannot_store():
    with pytest.raises(InputError, match="categorical_features"):
        trees.HistogramBoosting(categorical_features=[0])


@pytest.mark.parametrize("n_classes", [2, 3])
def test_xgboost_stores_no_rows_value_and_predicts_as_it_trained(n_classes, monkeypatch):
    rng = np.random.default_rng(0)
    y = rng.integers(n_classes, size=600)
    native = np.column_stack([rng.lognormal(10 + y), rng.normal(y), rng.integers(3 + y)])
    native[rng.random(600) < 0.2 * y, 1] = np.nan
    data = fold(native, y, [0, 0, 5])

    def fitted():
        (predictor,) = XGBoost(rounds=10).fit_folds([data], Context(n_classes=n_classes))
        values = data.train.X.native[:, :2].ravel()
        packed = values[~np.isnan(values)].astype(">f4").view("V4")
        held = sum(bytes(each) in predictor.model for each in packed)
        return held, predictor.predict_proba(data.train.X)

    held, proba = fitted()
    moving = "automl_plugins.models.xgboost.with_thresholds_between_values"
    monkeypatch.setattr(moving, lambda model, train: model)
    held_by_the_original, expected = fitted()
    assert held == 0 < held_by_the_original
    assert (proba == expected).all()


def test_a_later_xgboost_model_opens_only_if_this_release_reads_all_of_it():
    (fitted,) = XGBoost(rounds=3).fit_folds([blobs((0, 1))], Context(n_classes=2))
    major = int(xgboost.__version__.partition(".")[0])
    later = fitted.model[:-6] + bytes([major + 1]) + fitted.model[-5:]
    assert pickle.loads(pickle.dumps(XGBoostPredictor(later))).model == later
    with_news = later.replace(b"learner{", b"learner{L" + (3).to_bytes(8) + b"newi\1", 1)
    with pytest.raises(InputError, match=rf"misread .* Install xgboost>={major + 1}\."):
        pickle.loads(pickle.dumps(XGBoostPredictor(with_news)))


@pytest.mark.parametrize(
    "error",
    [
        OSError("libgomp.so.1: cannot open shared object file: No such file or directory"),
        xgboost.core.XGBoostError("dlopen(libxgboost.dylib): not loaded: @rpath/libomp.dylib"),
    ],
)
def test_a_system_without_openmp_is_told_what_to_install(error):
    with pytest.raises(InputError, match=r"libgomp1.*brew install libomp"), needing_openmp():
        raise error

from dataclasses import replace

import numpy as np
import pytest
from imblearn import FunctionSampler
from imblearn.over_sampling import SMOTE, RandomOverSampler
from imblearn.under_sampling import ClusterCentroids, RandomUnderSampler
from sklearn.base import BaseEstimator
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from automl_core import ClassifierLearner, Context, Features, Fold, Rows, SkipTrial
from automl_core.adapters import Resampling

CONTEXT = Context(n_classes=3, seed=7)


@pytest.fixture
def rows():
    """Classes 0 and 2: a number, a number with gaps, a category. `period` numbers the rows."""
    rng = np.random.default_rng(0)
    y = np.repeat([0, 2], [100, 20])
    gappy = np.where(rng.random(120) < 0.3, np.nan, rng.lognormal(size=120))
    level = np.where(y, rng.choice([0, 3], 120), rng.integers(4, size=120))
    native = np.column_stack([rng.normal(50 + 10 * y, 10), gappy, level]).astype(np.float32)
    return Rows(Features.fit(native, [0, 0, 4]), y, np.linspace(0.5, 1.5, 120), np.arange(120))


def fit(estimator, rows, context=CONTEXT):
    return ClassifierLearner(estimator).fit_folds([Fold(rows)], context)[0]


def resample(resampler, rows):
    class Echo:
        def fit_folds(self, folds, context):
            return folds

    (fold,) = Resampling(resampler).wrap(Echo()).fit_folds([Fold(rows, rows)], CONTEXT)
    assert fold.watch is rows
    return fold.train


class LabelsOnly(BaseEstimator):
    def fit(self, X, y):
        return self

    def predict(self, X):
        return (X[:, 0] > 1).astype(float)


@pytest.mark.parametrize("estimator", [LogisticRegression(), RidgeClassifier(), LabelsOnly()])
def test_columns_stay_aligned_when_a_class_is_missing(rows, estimator):
    proba = fit(estimator, rows).predict_proba(rows.X)
    np.testing.assert_allclose(proba[:, [0, 2]].sum(axis=1), 1, rtol=1e-6)
    assert proba[rows.y == 2, 2].mean() > proba[rows.y == 0, 2].mean() + 0.15


@pytest.mark.parametrize("estimator", [LogisticRegression(), LinearDiscriminantAnalysis()])
def test_weights_count_whether_or_not_the_classifier_takes_them(rows, estimator):
    heavy = rows.reweighted(np.array([1.0, 1.0, 10.0]))
    before, after = (fit(estimator, each).predict_proba(rows.X)[:, 2] for each in (rows, heavy))
    assert after.mean() > before.mean() + 0.1


def test_the_seed_and_threads_fill_only_what_is_unset(rows):
    context = replace(CONTEXT, threads=2)
    unset = make_pipeline(RandomForestClassifier(2))
    forest = fit(unset, rows, context).estimator[-1]
    assert (forest.random_state, forest.n_jobs) == (7, 2)
    assert unset[-1].random_state is None
    assert fit(RandomForestClassifier(2, random_state=1), rows).estimator.random_state == 1


@pytest.mark.filterwarnings("error")
def test_threads_cause_no_warning_where_n_jobs_is_deprecated(rows):
    predictor = fit(LogisticRegression(), rows, replace(CONTEXT, threads=2))
    assert predictor.predict_proba(rows.X).shape == (120, 3)


def test_an_estimator_that_works_in_place_cannot_change_the_shared_view(rows):
    rows = replace(rows, weight=None)
    before = rows.X.dense.copy()
    fit(make_pipeline(StandardScaler(copy=False), LogisticRegression()), rows).predict_proba(rows.X)
    np.testing.assert_array_equal(rows.X.dense, before)


@pytest.mark.parametrize("resampler", [RandomUnderSampler(), RandomOverSampler()])
def test_picked_rows_keep_their_cells_weight_and_period(rows, resampler):
    picked = resample(resampler, rows)
    assert (picked.y == 0).sum() == (picked.y == 2).sum()
    np.testing.assert_array_equal(picked.X.native, rows.X.native[picked.period])
    np.testing.assert_array_equal(picked.weight, rows.weight[picked.period])


@pytest.mark.parametrize("resampler", [SMOTE(), ClusterCentroids()])
def test_a_synthetic_row_follows_a_real_classmate(rows, resampler):
    before = rows.X.native.copy()
    new = resample(resampler, rows)
    origin = rows.take(new.period)
    np.testing.assert_array_equal(new.y, origin.y)
    np.testing.assert_array_equal(new.weight, origin.weight)
    np.testing.assert_array_equal(new.X.native[:, 2], origin.X.native[:, 2])
    np.testing.assert_array_equal(np.isnan(new.X.native), np.isnan(origin.X.native))
    np.testing.assert_array_equal(rows.X.native, before)
    numbers = new.X.native[:, 0]
    assert not np.isin(numbers, before[:, 0]).all()
    assert before[:, 0].min() - 0.01 <= numbers.min() <= numbers.max() <= before[:, 0].max() + 0.01


def test_identical_rows_of_categories_each_keep_their_own_weight(rows):
    rows = replace(rows, X=rows.X.select(np.array([2])))
    new = resample(SMOTE(), rows)
    np.testing.assert_array_equal(new.weight[:120], rows.weight)
    assert set(new.X.native[120:, 0]) == {0, 3}


def test_a_sampler_that_empties_a_class_is_skipped(rows):
    with pytest.raises(SkipTrial, match="every row of a class"):
        resample(FunctionSampler(func=lambda X, y: (X[y == 0], y[y == 0])), rows)

import doctest
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from imblearn.pipeline import make_pipeline
from imblearn.utils.estimator_checks import estimator_checks_generator
from sklearn.datasets import make_classification
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from automl_core import InputError
from automl_plugins import CascadeClassifier, CascadeUnderSampler
from automl_plugins.samplers import estimators, under_sampler

ESTIMATORS = [CascadeClassifier(random_state=0), CascadeUnderSampler(random_state=0)]
EXCEPTIONS = {
    "check_sample_weight_equivalence_on_dense_data": "The cascade counts rows, not weights.",
    "check_classifier_on_multilabel_or_multioutput_targets": "Refused in scikit-learn's words.",
    "check_samplers_pandas_sparse": "Sparse input is refused, as the tags say.",
}


@parametrize_with_checks(ESTIMATORS, expected_failed_checks=lambda estimator: EXCEPTIONS)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("estimator", "check"),
    [
        pair
        for each in ESTIMATORS
        for pair in estimator_checks_generator(
            each, expected_failed_checks=EXCEPTIONS, mark="xfail"
        )
    ],
)
def test_imbalanced_learn_checks(estimator, check):
    check(estimator)


@pytest.fixture(scope="module")
def table():
    X, y = make_classification(1200, 6, weights=[0.9], class_sep=0.8, random_state=0)
    return pd.DataFrame(X, columns=list("abcdef")), np.array(["ok", "fraud"])[y]


@pytest.mark.parametrize("model", [LogisticRegression(), LinearSVC()])
def test_the_cascade_finds_more_of_the_rare_class(table, model):
    X, y = table
    alone, cascade = (
        recall_score(y[600:], each.fit(X[:600], y[:600]).predict(X[600:]), pos_label="fraud")
        for each in (model, CascadeClassifier(model, random_state=0))
    )
    assert cascade > alone


def test_the_stages_can_be_inspected(table):
    X, y = table
    cascade = CascadeClassifier(LogisticRegression(), weighting="gmean", random_state=0).fit(X, y)
    stages = cascade.stage_predict_proba(X)
    np.testing.assert_allclose(
        np.average(stages, 0, cascade.stage_weights_), cascade.predict_proba(X)
    )
    np.testing.assert_allclose(cascade.estimators_[2].predict_proba(X.to_numpy()), stages[2])
    flagged = (cascade.stage_predict(X) == "fraud").sum(axis=1)
    assert flagged[-1] > flagged[0]


def test_the_sampler_returns_the_rows_of_the_classifiers_last_stage(table):
    X, y = table
    cascade = CascadeClassifier(LogisticRegression(), random_state=3).fit(X, y)
    sampler = CascadeUnderSampler(LogisticRegression(), random_state=3)
    refit = LogisticRegression().fit(*sampler.fit_resample(X, y))
    np.testing.assert_array_equal(sampler.stage_counts_, cascade.stage_counts_)
    np.testing.assert_allclose(refit.coef_, cascade.estimators_[-1].coef_)


def test_gaps_reach_a_pipeline_that_fills_them(table):
    X, y = table[0].mask(table[0] > 2), table[1]
    filling = make_pipeline(SimpleImputer(), LogisticRegression())
    assert CascadeClassifier(filling, random_state=0).fit(X, y).score(X, y) > 0.8
    sampled = make_pipeline(CascadeUnderSampler(filling, random_state=0), *filling)
    assert sampled.fit(X, y).score(X, y) > 0.6
    with pytest.raises(ValueError, match="NaN"):
        CascadeClassifier(LogisticRegression()).fit(X, y)


def test_rows_without_weight_are_left_out(table):
    X, y = table
    cascade = CascadeClassifier(random_state=0).fit(X, y, sample_weight=np.arange(1200) < 500)
    assert cascade.stage_counts_[0].sum() == 500
    with pytest.raises(InputError, match="Every sample weight is zero"):
        cascade.fit(X, y, sample_weight=np.zeros(1200))


@pytest.mark.parametrize("module", [estimators, under_sampler])
def test_the_docstring_examples_hold(module):
    failed, attempted = doctest.testmod(module)
    assert attempted
    assert not failed


def test_the_classifier_needs_only_scikit_learn():
    script = """
import sys
class Absent:
    def find_spec(self, name, path, target=None):
        if name in ("imblearn", "pluggy", "pandas"):
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, Absent())
from automl_plugins import CascadeClassifier
CascadeClassifier().fit([[0], [1], [2]], [0, 0, 1]).predict([[1]])
"""
    subprocess.run([sys.executable, "-c", script], check=True)

"""The array-only predictors of `svm`, `knn` and `naive_bayes`, against scikit-learn's."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from automl_core import Context, Features, Fold, Rows
from automl_plugins.models.bayes import NaiveBayes
from automl_plugins.models.neighbours import Neighbours
from automl_plugins.models.svm import SupportVectors

LEARNERS = [SupportVectors(), Neighbours(), Neighbours(weights="distance"), NaiveBayes()]


def split(n_classes):
    rng = np.random.default_rng(0)
    y = rng.integers(n_classes, size=400)
    native = rng.normal(size=(400, 4)) + 1.5 * np.eye(4)[y]
    rows = Rows(Features.fit(native.astype(np.float32)), y)
    return rows.take(slice(300)), rows.take(slice(300, None)).X


def fit(learner, train, n_classes):
    return learner.fit_folds([Fold(train)], Context(n_classes=n_classes))[0]


@pytest.mark.parametrize("n_classes", [2, 4])
def test_svm_odds_are_those_of_the_pairwise_margins(n_classes):
    train, test = split(n_classes)
    gamma = 0.5 / train.X.dense.var(axis=0).sum()
    svc = SVC(C=10, gamma=float(gamma), decision_function_shape="ovo").fit(train.X.dense, train.y)
    margins = svc.decision_function(test.dense)
    log_odds = np.zeros((100, n_classes, n_classes))
    log_odds[:, *np.triu_indices(n_classes, 1)] = (
        -2 * margins[:, None] if n_classes == 2 else 2 * margins
    )
    expected = 1 / np.exp(log_odds.transpose(0, 2, 1) - log_odds).sum(axis=2)

    proba = fit(SupportVectors(C=10, gamma_factor=0.5), train, n_classes).predict_proba(test)
    np.testing.assert_allclose(proba, expected / expected.sum(axis=1, keepdims=True), atol=1e-3)
    assert (proba.argmax(axis=1) == svc.predict(test.dense)).mean() > 0.95


@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_neighbours_vote_as_in_scikit_learn_with_one_more_vote_for_the_prior(weights):
    train, test = split(3)
    knn = KNeighborsClassifier(7, weights=weights).fit(train.X.dense, train.y)
    expected = (7 * knn.predict_proba(test.dense) + np.bincount(train.y) / 300) / 8
    proba = fit(Neighbours(n_neighbors=7, weights=weights), train, 3).predict_proba(test)
    np.testing.assert_allclose(proba, expected, atol=1e-5)


def test_tied_neighbours_all_vote():
    train = Rows(Features.fit(np.repeat([[0.0], [1.0]], 10, axis=0)), np.tile([0] * 7 + [1] * 3, 2))
    proba = fit(Neighbours(n_neighbors=3), train, 2).predict_proba(train.X)
    np.testing.assert_allclose(proba[:, 1], 0.3)


def test_naive_bayes_agrees_with_scikit_learn_but_for_its_rounding():
    train, test = split(3)
    expected = GaussianNB(var_smoothing=0.1).fit(train.X.dense, train.y).predict_proba(test.dense)
    proba = fit(NaiveBayes(var_smoothing=0.1), train, 3).predict_proba(test)
    assert np.abs(proba - expected).mean() < 0.025


@pytest.mark.parametrize("copies", [1, 50])
def test_naive_bayes_stores_nothing_of_a_class_of_two_rows(copies):
    train, _ = split(2)
    train = replace(train, y=np.where(np.arange(300) < 2, 2, train.y), unit=np.arange(300))
    train = train.take(np.r_[np.repeat([0, 1], copies), 2:300])
    stored = fit(NaiveBayes(var_smoothing=1e-9), train, 3)
    assert stored.means[2] == pytest.approx(train.X.dense.mean(axis=0), abs=0.1)
    assert stored.variances[2] == pytest.approx(train.X.dense.var(axis=0), rel=0.1)


def test_the_row_that_one_naive_bayes_fold_lacks_cannot_be_had_by_subtraction():
    train, _ = split(2)
    whole, short = (fit(NaiveBayes(), rows, 2) for rows in (train, train.take(slice(1, None))))
    label, size = train.y[0], np.sum(train.y == train.y[0])
    guess = size * whole.means[label] - (size - 1) * short.means[label]
    assert np.abs(guess - train.X.dense[0]).max() > 0.5


@pytest.mark.parametrize("learner", LEARNERS, ids=repr)
class TestEach:
    def test_a_heavier_class_gains_probability(self, learner):
        train, test = split(2)
        heavy = train.reweighted(np.array([1.0, 10.0]))
        before, after = (fit(learner, rows, 2).predict_proba(test)[:, 1] for rows in (train, heavy))
        assert after.mean() > before.mean() + 0.05

    def test_a_class_without_rows_or_weight_gets_no_probability(self, learner):
        train, test = split(3)
        used = train.y != 1
        for rows in (train.take(used), replace(train, weight=used.astype(float))):
            proba = fit(learner, rows, 3).predict_proba(test)
            np.testing.assert_allclose(proba[:, [0, 2]].sum(axis=1), 1)

    def test_constant_columns_give_finite_probabilities(self, learner):
        train = Rows(Features.fit(np.ones((4, 2))), np.array([0, 0, 0, 1]))
        assert np.isfinite(fit(learner, train, 2).predict_proba(train.X)).all()

    def test_the_predictor_holds_no_scikit_learn_object(self, learner):
        assert b"sklearn" not in pickle.dumps(fit(learner, split(2)[0], 2))

import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB

from automl_core import ClassifierLearner, InputError
from automl_plugins.standalone import LearnerClassifier


class Watched(LearnerClassifier):
    def __init__(self, validation_fraction=0.25, random_state=0):
        self.validation_fraction = validation_fraction
        self.random_state = random_state

    def fit(self, X, y, period=None):
        return self._fit(X, y, period=period)

    def _learner(self):
        return self

    def fit_folds(self, folds, context):
        (self.fold_,) = folds
        return ClassifierLearner(GaussianNB()).fit_folds(folds, context)


X = np.arange(49.0)[:, None]
y = np.repeat(["b", "a", "c"], [40, 8, 1])


def test_a_share_of_each_class_is_watched_and_never_trained_or_scaled_on():
    fold = Watched().fit(X, y).fold_
    assert np.bincount(fold.watch.y).tolist() == [2, 10]
    assert sorted([*fold.train.X.native, *fold.watch.X.native]) == list(X)
    assert fold.train.X.dense.mean() == pytest.approx(0, abs=1e-3)  # Its scales are rounded.


def test_nothing_is_watched_without_a_validation_fraction():
    assert Watched(None).fit(X, y).fold_.watch is None


def test_times_become_ranks_that_follow_their_rows():
    times = np.where(X[:, 0] < 20, "2024-02", "2024-01")
    train = Watched().fit(X, y, period=times).fold_.train
    np.testing.assert_array_equal(train.period, train.X.native[:, 0] < 20)


def test_bad_input_is_refused():
    with pytest.raises(InputError, match="validation_fraction"):
        Watched(1.0).fit(X, y)
    with pytest.raises(InputError, match="one class"):
        Watched().fit(X[:40], y[:40])

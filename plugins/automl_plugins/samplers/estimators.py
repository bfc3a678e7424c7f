"""Cascade under-sampling as a scikit-learn classifier."""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import Tags, get_tags

from automl_core import ClassifierLearner, Learner
from automl_plugins.docstrings import describes_parameters
from automl_plugins.samplers.cascade import Cascade
from automl_plugins.samplers.staged import StagedPredictor
from automl_plugins.standalone import LearnerClassifier


def stage_classifier(estimator: Any) -> Any:
    """The user's classifier, or a tree whose leaves are too large to memorise single rows."""
    return DecisionTreeClassifier(min_samples_leaf=5) if estimator is None else estimator


class StagedClassifier(LearnerClassifier):
    """A classifier whose learner a staged sampler wraps, with the stages open to inspection."""

    predictor_: StagedPredictor

    @property
    def stage_counts_(self) -> np.ndarray:
        """The training rows of each class (columns) at each stage (rows)."""
        return self.predictor_.counts

    @property
    def stage_weights_(self) -> np.ndarray:
        """Each stage's share of the result."""
        return self.predictor_.weights

    def stage_predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Each stage's own probabilities, indexed by stage, row and class."""
        features = self._features(X)
        return self.predictor_.stage_proba(features)

    def stage_predict(self, X: ArrayLike) -> np.ndarray:
        """Each stage's own labels, indexed by stage and row."""
        codes = self.stage_predict_proba(X).argmax(axis=2)
        return self.classes_[codes]


@describes_parameters()
class CascadeClassifier(StagedClassifier):
    """Cascade under-sampling around any classifier (Yang et al., 2023).

    Trains `n_stages` copies of `estimator` in turn. After each, it deletes a random draw of the
    larger classes' correctly classified rows, so that the last stage sees balanced classes. The
    result is a weighted mean of the stages' probabilities.

    {parameters}

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    estimators_ : list
        The fitted classifier of each stage.
    stage_counts_ : ndarray of shape (n_stages, n_classes)
        The training rows of each class at each stage.
    stage_weights_ : ndarray of shape (n_stages,)
        Each stage's share of the result.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> X, y = make_blobs([100, 20], random_state=1)
    >>> CascadeClassifier(n_stages=3, random_state=0).fit(X, y).stage_counts_.tolist()
    [[100, 20], [60, 20], [20, 20]]
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        n_stages: int = 5,
        balance: float = 1.0,
        weighting: Literal["uniform", "gmean"] = "uniform",
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.n_stages = n_stages
        self.balance = balance
        self.weighting = weighting
        self.random_state = random_state

    @property
    def estimators_(self) -> list[Any]:
        """The fitted classifier of each stage."""
        stages: tuple[Any, ...] = self.predictor_.stages
        return [stage.estimator for stage in stages]

    def _learner(self) -> Learner:
        cascade = Cascade(n_stages=self.n_stages, balance=self.balance, weighting=self.weighting)
        return cascade.wrap(ClassifierLearner(stage_classifier(self.estimator), input="native"))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = accepts_gaps(stage_classifier(self.estimator))
        return tags


def accepts_gaps(estimator: Any) -> bool:
    """A pipeline's tags say no even when it starts with an imputer, so it answers for itself."""
    return hasattr(estimator, "steps") or get_tags(estimator).input_tags.allow_nan

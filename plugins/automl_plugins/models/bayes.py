"""Gaussian naive Bayes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from automl_core import ClassifierLearner, Context, Features, Fold, Predictor


@dataclass(frozen=True, eq=False)
class ClassGaussians:
    """A row of `means` and of `variances` for each of `classes`, over the dense columns."""

    means: np.ndarray
    variances: np.ndarray
    priors: np.ndarray
    classes: np.ndarray
    n_classes: int

    @classmethod
    def of(cls, fitted: Any) -> Self:
        bayes = fitted.estimator
        # Smoothing is a share of the largest variance, so constant columns alone get none.
        variances = bayes.var_.astype(np.float64).clip(1e-12)
        means = bayes.theta_.astype(np.float64)
        return cls(means, variances, bayes.class_prior_, fitted.classes, fitted.n_classes)

    def predict_proba(self, X: Features) -> np.ndarray:
        scores = np.full((len(X), self.n_classes), -np.inf)
        offsets = np.log(self.priors) - 0.5 * np.log(self.variances).sum(axis=1)
        for place, label in enumerate(self.classes):
            squares = np.square(X.dense - self.means[place])
            scores[:, label] = offsets[place] - squares @ (0.5 / self.variances[place])
        proba = np.exp(scores - scores.max(axis=1, keepdims=True))
        return proba / proba.sum(axis=1, keepdims=True)


@dataclass(frozen=True, kw_only=True)
class NaiveBayes:
    """`var_smoothing` is far above scikit-learn's, at which one rare level overrules a row."""

    var_smoothing: float = 0.03

    def fit_folds(self, folds: Sequence[Fold], context: Context) -> list[Predictor]:
        from sklearn.naive_bayes import GaussianNB

        bayes = GaussianNB(var_smoothing=self.var_smoothing)
        return ClassifierLearner(bayes, store=ClassGaussians.of).fit_folds(folds, context)

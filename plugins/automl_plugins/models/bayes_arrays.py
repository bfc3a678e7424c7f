"""A fitted naive Bayes model as plain arrays, which predict without scikit-learn."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from automl_core import Features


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

"""A fitted support vector machine as plain arrays, which predict without scikit-learn."""

from dataclasses import dataclass
from itertools import combinations, pairwise
from typing import Any, Self

import numpy as np

from automl_core import Features
from automl_plugins.models.neighbours import squared_distances

# A row on the margin gets 0.88. The search calibrates these probabilities, so Platt's inner
# cross-validation, at five times the cost, would add nothing.
_SLOPE = 2.0


@dataclass(frozen=True, eq=False)
class KernelMachine:
    """libsvm's one-against-one model. `vectors[bounds[i]:bounds[i + 1]]` are of `classes[i]`."""

    vectors: np.ndarray
    bounds: np.ndarray
    coefficients: np.ndarray
    intercepts: np.ndarray
    gamma: float
    classes: np.ndarray
    n_classes: int

    @classmethod
    def of(cls, fitted: Any) -> Self:
        svc = fitted.estimator
        sign = -1 if len(fitted.classes) == 2 else 1  # scikit-learn flips a two-class model.
        return cls(
            vectors=svc.support_vectors_.astype(np.float32),
            bounds=np.cumsum([0, *svc.n_support_]),
            coefficients=sign * svc.dual_coef_,
            intercepts=sign * svc.intercept_,
            gamma=svc.gamma,
            classes=fitted.classes,
            n_classes=fitted.n_classes,
        )

    def predict_proba(self, X: Features) -> np.ndarray:
        proba = np.zeros((len(X), self.n_classes))
        for rows, distances in squared_distances(X.dense, self.vectors):
            distances *= -self.gamma
            proba[rows, self.classes] = self._couple(np.exp(distances, out=distances))
        return proba

    def _couple(self, kernel: np.ndarray) -> np.ndarray:
        """Class probabilities from pairwise ones: 1 / (1 + the sum of the odds against)."""
        pull = [kernel[:, a:b] @ self.coefficients[:, a:b].T for a, b in pairwise(self.bounds)]
        against = np.ones((len(kernel), len(self.classes)))
        pairs = combinations(range(len(self.classes)), 2)
        for (i, j), intercept in zip(pairs, self.intercepts, strict=True):
            margin = pull[i][:, j - 1] + pull[j][:, i] + intercept
            odds = np.exp((_SLOPE * margin).clip(-100, 100))
            against[:, i] += 1 / odds
            against[:, j] += odds
        return 1 / (against * (1 / against).sum(axis=1, keepdims=True))

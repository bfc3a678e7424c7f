"""A fitted logistic regression as plain arrays."""

from dataclasses import dataclass

import numpy as np

from automl_core import Features
from automl_plugins.models.logits import probabilities


@dataclass(frozen=True, eq=False)
class Segments:
    """A linear spline's basis: each is one dense column, clipped to lie between two knots.

    Beside the column itself, a penalty on their coefficients pulls the curve towards a line.
    """

    column: np.ndarray
    low: np.ndarray
    high: np.ndarray

    def expand(self, dense: np.ndarray) -> np.ndarray:
        if not len(self.column):
            return dense
        middle, half = (self.low + self.high) / 2, (self.high - self.low) / 2
        return np.hstack([dense, (dense[:, self.column] - middle).clip(-half, half) / half])


@dataclass(frozen=True, eq=False)
class LinearPredictor:
    segments: Segments
    coefficients: np.ndarray
    intercepts: np.ndarray

    def predict_proba(self, X: Features) -> np.ndarray:
        logits = self.segments.expand(X.dense) @ self.coefficients + self.intercepts
        return probabilities(logits)

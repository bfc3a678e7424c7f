"""Logistic regression, on the dense columns or on splines of them."""

import warnings
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from automl_core import Context, Features, Fold, Predictor, Rows
from automl_plugins.models.libraries import keywords_of
from automl_plugins.models.linear_arrays import LinearPredictor, Segments

_MOST_SEGMENTS = 1_500
_ITERATIONS_PER_CHECK = 50


class SplineLogistic:
    """An additive model: a piecewise-linear curve per numeric column, with knots at quantiles.

    Other keywords go to scikit-learn's `LogisticRegression`.
    """

    def __init__(self, *, segments: int = 6, max_iter: int = 150, **params: Any) -> None:
        self._segments, self._max_iter, self._params = segments, max_iter, params

    @classmethod
    def parameter_names(cls) -> dict[str, str]:
        return keywords_of(cls, LogisticRegression, without=("warm_start",))

    def fit_folds(self, folds: Sequence[Fold], context: Context) -> list[Predictor]:
        return [
            self._fit(fold.train, context.share(1 / (len(folds) - done)))
            for done, fold in enumerate(folds)
        ]

    def _fit(self, rows: Rows, context: Context) -> LinearPredictor:
        segments = _segments(rows.X, self._segments)
        design = segments.expand(rows.X.dense)
        at_once = min(self._max_iter, _ITERATIONS_PER_CHECK)
        model = LogisticRegression(warm_start=True, max_iter=at_once, **self._params)
        for _ in range(0, self._max_iter, at_once):
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                model.fit(design, rows.y, sample_weight=rows.weight)
            if model.n_iter_.max() < at_once or context.seconds_left <= 0:
                break
        classes = model.classes_
        outputs = classes[1:] if len(classes) == 2 else classes
        coefficients = np.zeros((design.shape[1], context.n_classes))
        intercepts = np.full(context.n_classes, -np.inf)
        intercepts[classes] = 0.0
        coefficients[:, outputs], intercepts[outputs] = model.coef_.T, model.intercept_
        return LinearPredictor(segments, coefficients, intercepts)


class Logistic(SplineLogistic):
    def __init__(self, **params: Any) -> None:
        super().__init__(segments=0, **params)


def _segments(X: Features, count: int) -> Segments:
    numbers = X.levels.count(0)  # The first dense columns.
    count = min(count, max(2, _MOST_SEGMENTS // max(numbers, 1)))
    found = []
    if count and numbers:
        knots = np.quantile(X.dense[:, :numbers], np.linspace(0.01, 0.99, count + 1), axis=0)
        for column, own in enumerate(knots.T):
            own = np.unique(own.round(3))
            found += [(column, *pair) for pair in pairwise(own)] if len(own) > 2 else []
    columns, low, high = np.array(found, np.float32).reshape(-1, 3).T
    return Segments(columns.astype(np.int32), low, high)

"""Gaussian naive Bayes, whose stored means and variances give no training row away."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from automl_core import Context, Fold, Predictor, Rows
from automl_plugins.models.bayes_arrays import ClassGaussians

# The mean and variance of two rows are those rows, and a few rows are little better hidden.
_LEAST_ROWS = 5
# Folds differ by a few rows, which exact figures would reveal by subtraction. So a mean is kept to
# about an eighth of its deviation, and a variance to an eighth of a doubling.
_STEPS = 8
_LEAST_VARIANCE = 1e-12


@dataclass(frozen=True, kw_only=True)
class NaiveBayes:
    """`var_smoothing` is the share of the largest variance that is added to all of them.

    It is far above scikit-learn's, at which one rare level overrules a row. A class with very few
    real rows takes the whole table's means and variances, so only its frequency speaks for it.
    """

    var_smoothing: float = 0.03

    def fit_folds(self, folds: Sequence[Fold], context: Context) -> list[Predictor]:
        return [self._fit(fold.train, context.n_classes) for fold in folds]

    def _fit(self, rows: Rows, n_classes: int) -> ClassGaussians:
        dense, totals = rows.X.dense, rows.class_totals(n_classes)
        weight = np.ones(len(rows)) if rows.weight is None else rows.weight
        classes, moments = np.flatnonzero(totals), []
        for label in classes:
            own = np.flatnonzero((rows.y == label) & (weight > 0))
            used = own if _real_rows(rows, own) >= _LEAST_ROWS else slice(None)
            mean = np.average(dense[used], axis=0, weights=weight[used])
            moments.append((mean, np.average((dense[used] - mean) ** 2, 0, weight[used])))
        means, variances = np.array(moments, dtype=np.float64).swapaxes(0, 1)
        variances += self.var_smoothing * dense.var(axis=0).max() + _LEAST_VARIANCE
        variances = 2 ** (np.round(_STEPS * np.log2(variances)) / _STEPS)
        step = np.sqrt(variances) / _STEPS
        priors = totals[classes] / totals.sum()
        return ClassGaussians(np.round(means / step) * step, variances, priors, classes, n_classes)


def _real_rows(rows: Rows, places: np.ndarray) -> int:
    """A sampler's copies and synthetic rows carry the unit of the row that they came from."""
    return len(places if rows.unit is None else np.unique(rows.unit[places]))

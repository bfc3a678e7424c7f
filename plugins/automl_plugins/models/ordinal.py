"""Models of ordered grades, from one two-class model of "is this row's grade above that cut?".

Each row is asked about every cut, so what separates the common grades also ranks the rare ones.
With a linear model this is the proportional odds model.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pkgutil import resolve_name
from typing import Any, ClassVar

import numpy as np

from automl_core import Context, Features, Fold, Learner, Predictor, Rows

_LEAST_PROBABILITY = 1e-4  # For a grade between two cuts that the model does not tell apart.


@dataclass(frozen=True, eq=False)
class OrdinalPredictor:
    """`cuts` has a row per cut: the columns that tell `above` which one it is asked about."""

    above: Predictor
    cuts: Features

    def predict_proba(self, X: Features) -> np.ndarray:
        above = self.above.predict_proba(_at_each_cut(X, self.cuts))[:, 1].reshape(-1, len(X))
        # A tree's answers may cross, and sorting is the least change that mends that.
        at_most = np.sort(1 - above.T, axis=1)
        proba = np.diff(at_most, axis=1, prepend=0, append=1)
        proba[:, 1:-1] += _LEAST_PROBABILITY
        return proba / proba.sum(axis=1, keepdims=True)


def _at_each_cut(X: Features, cuts: Features) -> Features:
    cut, row = np.divmod(np.arange(len(cuts) * len(X)), len(X))
    return X.take(row).append(cuts.take(cut))


class Ordinal:
    """Turns a learner of two classes into one of grades. Keywords are that learner's.

    It is imported on use, so that a saved pipeline needs only the library of its own model.
    """

    target: ClassVar[str]

    def __init__(self, **params: Any) -> None:
        self.learner: Learner = resolve_name(self.target)(**params)

    @classmethod
    def parameter_names(cls) -> dict[str, str]:
        names = resolve_name(cls.target).parameter_names()
        names.pop("crosses", None)  # Its rates would let a row see its label at another cut.
        return names

    def fit_folds(self, folds: Sequence[Fold], context: Context) -> list[Predictor]:
        n_cuts = context.n_classes - 1
        if n_cuts == 1:
            return self.learner.fit_folds(folds, context)
        cuts = Features.fit(np.tri(n_cuts, dtype=np.float32)[:, 1:])

        def asked(rows: Rows) -> Rows:
            cut, row = np.divmod(np.arange(n_cuts * len(rows)), len(rows))
            above = (rows.y[row] > cut).astype(rows.y.dtype)
            return replace(rows.take(row), X=_at_each_cut(rows.X, cuts), y=above)

        watches = (fold.matched_watch(context.n_classes) for fold in folds)
        pairs = zip(folds, watches, strict=True)
        two = [Fold(asked(fold.train), asked(watch) if watch else None) for fold, watch in pairs]
        fitted = self.learner.fit_folds(two, replace(context, n_classes=2))
        return [OrdinalPredictor(each, cuts) for each in fitted]


class OrdinalLightGBM(Ordinal):
    target = "automl_plugins.models.lightgbm:LightGBM"


class OrdinalSplines(Ordinal):
    target = "automl_plugins.models.linear:SplineLogistic"

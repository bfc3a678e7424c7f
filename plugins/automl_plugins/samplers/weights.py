"""The samplers that keep every row."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from automl_core import Context, Fold, Learner, Predictor, Rows
from automl_plugins.samplers.sizes import check_balance


@dataclass(frozen=True)
class Unchanged:
    def wrap(self, learner: Learner) -> Learner:
        return learner


@dataclass(frozen=True, kw_only=True)
class ClassWeight:
    """Multiplies each row's weight by its class's total weight to the power of `-balance`."""

    balance: float = 1.0

    def __post_init__(self) -> None:
        check_balance(self.balance)

    def wrap(self, learner: Learner) -> Learner:
        return _Reweighted(learner, self.balance)


@dataclass(frozen=True)
class _Reweighted:
    learner: Learner
    balance: float

    def fit_folds(self, folds: Sequence[Fold], context: Context) -> list[Predictor]:
        folds = [replace(fold, train=self._reweight(fold.train, context)) for fold in folds]
        return self.learner.fit_folds(folds, context)

    def _reweight(self, rows: Rows, context: Context) -> Rows:
        totals = rows.class_totals(context.n_classes)
        return rows.reweighted(np.where(totals > 0, totals, 1.0) ** -self.balance)

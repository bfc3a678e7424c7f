"""A support vector machine with an RBF kernel."""

from collections.abc import Sequence
from dataclasses import dataclass

from sklearn.svm import SVC

from automl_core import ClassifierLearner, Context, Fold, Predictor
from automl_plugins.models.svm_arrays import KernelMachine


@dataclass(frozen=True, kw_only=True)
class SupportVectors:
    """The kernel's gamma is `gamma_factor` over the total variance of the fold's columns."""

    C: float = 1.0
    gamma_factor: float = 1.0

    def fit_folds(self, folds: Sequence[Fold], context: Context) -> list[Predictor]:
        predictors = []
        for fold in folds:
            variance = float(fold.train.X.dense.var(axis=0).sum()) or 1.0
            svc = SVC(C=self.C, gamma=self.gamma_factor / variance)
            predictors += ClassifierLearner(svc, store=KernelMachine.of).fit_folds([fold], context)
        return predictors

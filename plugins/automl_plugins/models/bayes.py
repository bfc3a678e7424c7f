"""Gaussian naive Bayes."""

from collections.abc import Sequence
from dataclasses import dataclass

from sklearn.naive_bayes import GaussianNB

from automl_core import ClassifierLearner, Context, Fold, Predictor
from automl_plugins.models.bayes_arrays import ClassGaussians


@dataclass(frozen=True, kw_only=True)
class NaiveBayes:
    """`var_smoothing` is far above scikit-learn's, at which one rare level overrules a row."""

    var_smoothing: float = 0.03

    def fit_folds(self, folds: Sequence[Fold], context: Context) -> list[Predictor]:
        bayes = GaussianNB(var_smoothing=self.var_smoothing)
        return ClassifierLearner(bayes, store=ClassGaussians.of).fit_folds(folds, context)

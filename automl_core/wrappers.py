"""The learners that the host puts around a sampler and a model, inside each fold."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from automl_core.components.relevance import ranked_columns
from automl_core.features import Features
from automl_core.learning import Context, Fold, Learner, Panel, Predictor, Rows, panels_of


@dataclass(frozen=True, eq=False)
class PriorCorrected:
    """Undoes thinning: a class that kept a tenth of its rows is ten times as likely."""

    predictor: Predictor
    kept: np.ndarray

    def predict_proba(self, X: Features) -> np.ndarray:
        proba = self.predictor.predict_proba(X) / self.kept
        return proba / proba.sum(axis=1, keepdims=True)

    def panels(self, rows: Rows, classes: Sequence[str]) -> list[Panel]:
        return panels_of(self.predictor, rows, classes)


@dataclass(frozen=True, eq=False)
class Constant:
    proba: np.ndarray

    def predict_proba(self, X: Features) -> np.ndarray:
        return np.tile(self.proba, (len(X), 1))


@dataclass(frozen=True)
class NeedsTwoClasses:
    """Answers for a fold whose training rows are all of one class, which few models accept."""

    learner: Learner

    def fit_folds(self, folds: Sequence[Fold], context: Context) -> list[Predictor]:
        totals = [fold.train.class_totals(context.n_classes) for fold in folds]
        mixed = [np.count_nonzero(total) > 1 for total in totals]
        trainable = [fold for fold, ok in zip(folds, mixed, strict=True) if ok]
        fitted = self.learner.fit_folds(trainable, context) if trainable else []
        if len(fitted) != len(trainable):
            raise ValueError(f"fit_folds gave {len(fitted)} predictors for {len(trainable)} folds")
        predictors = iter(fitted)
        return [
            next(predictors) if ok else Constant((total + 1e-9) / (total + 1e-9).sum())
            for total, ok in zip(totals, mixed, strict=True)
        ]


@dataclass(frozen=True)
class CountsClasses:
    """Notes the class totals that reach the model in its latest fit, after any sampler."""

    learner: Learner
    totals: list[float] = field(default_factory=list)

    def fit_folds(self, folds: Sequence[Fold], context: Context) -> list[Predictor]:
        self.totals[:] = folds[-1].train.class_totals(context.n_classes).tolist()
        return self.learner.fit_folds(folds, context)


@dataclass(frozen=True, eq=False)
class OnColumns:
    predictor: Predictor
    columns: np.ndarray

    def predict_proba(self, X: Features) -> np.ndarray:
        return self.predictor.predict_proba(X.select(self.columns))

    def panels(self, rows: Rows, classes: Sequence[str]) -> list[Panel]:
        return panels_of(self.predictor, _on_columns(rows, self.columns), classes)


@dataclass(frozen=True)
class SelectsColumns:
    """Keeps the share `keep` of the columns that rank highest in each fold."""

    learner: Learner
    keep: float
    gains: str | None = None

    def fit_folds(self, folds: Sequence[Fold], context: Context) -> list[Predictor]:
        chosen = [self._choose(fold.train, context) for fold in folds]
        narrow = [
            Fold(_on_columns(fold.train, kept), fold.watch and _on_columns(fold.watch, kept))
            for fold, kept in zip(folds, chosen, strict=True)
        ]
        return list(map(OnColumns, self.learner.fit_folds(narrow, context), chosen, strict=True))

    def _choose(self, rows: Rows, context: Context) -> np.ndarray:
        ranked = ranked_columns(rows, context.n_classes, self.gains)
        return np.sort(ranked[: max(1, math.ceil(self.keep * len(ranked)))])


def _on_columns(rows: Rows, columns: np.ndarray) -> Rows:
    return replace(rows, X=rows.X.select(columns))

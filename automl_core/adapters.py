"""Make learners of scikit-learn classifiers, and samplers of imbalanced-learn resamplers."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from automl_core.errors import SkipTrial
from automl_core.features import Features
from automl_core.learning import Context, Fold, Learner, Predictor, Rows, Sampler, draw_by_weight
from automl_core.specs import ModelSpec, SamplerSpec
from automl_core.system.signatures import parameters_of


def build_learner(spec: ModelSpec, params: Mapping[str, Any]) -> Learner:
    model = spec.load()(**params)
    return model if hasattr(model, "fit_folds") else ClassifierLearner(model, input=spec.input)


def build_sampler(spec: SamplerSpec, params: Mapping[str, Any]) -> Sampler:
    sampler = spec.load()(**params)
    return sampler if hasattr(sampler, "wrap") else Resampling(sampler)


def fresh_copy(estimator: Any, context: Context) -> Any:
    """An unfitted copy, with the context's seed and threads wherever it leaves them unset."""
    from sklearn.base import clone

    copy = clone(estimator, safe=False)
    if hasattr(copy, "get_params"):
        unset = [name for name, value in copy.get_params().items() if value is None]
        values = {"random_state": context.seed}
        if context.threads > 1:
            values["n_jobs"] = context.threads
        pairs = ((name, name.rpartition("__")[2]) for name in unset)
        copy.set_params(**{name: values[last] for name, last in pairs if last in values})
    return copy


@dataclass(frozen=True, eq=False)
class FittedClassifier:
    """`classes` holds the class code behind each of the estimator's own labels 0, 1, ..."""

    estimator: Any
    input: str
    classes: np.ndarray
    n_classes: int

    def predict_proba(self, X: Features) -> np.ndarray:
        # A copy, since the views are shared and an estimator may scale its input in place.
        rows = getattr(X, self.input).copy()
        if hasattr(self.estimator, "predict_proba"):
            known = self.estimator.predict_proba(rows)
        elif hasattr(self.estimator, "decision_function"):
            margins = self.estimator.decision_function(rows)
            if margins.ndim == 1:
                margins = np.column_stack([np.zeros_like(margins), margins])
            known = np.exp(margins - margins.max(axis=1, keepdims=True))
            known /= known.sum(axis=1, keepdims=True)
        else:
            known = np.eye(len(self.classes))[np.asarray(self.estimator.predict(rows), dtype=int)]
        proba = np.zeros((len(rows), self.n_classes))
        proba[:, self.classes] = known
        return proba


@dataclass(frozen=True)
class ClassifierLearner:
    """Trains a copy of a scikit-learn classifier on each fold. It never sees the watch rows.

    Parameters
    ----------
    estimator : classifier
        One that takes no `sample_weight` gets rows drawn in proportion to their weights.
    input : {"dense", "native"}, default="dense"
        The view of `Features` that it is handed.
    store : callable, default=None
        Turns each fitted classifier into the predictor to keep, such as its arrays alone.

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> learner = ClassifierLearner(DecisionTreeClassifier(), input="native")
    """

    estimator: Any
    input: str = "dense"
    store: Callable[[FittedClassifier], Predictor] | None = None

    def fit_folds(self, folds: Sequence[Fold], context: Context) -> list[Predictor]:
        fitted = (self._fit(_with_weight(fold.train), context) for fold in folds)
        return [each if self.store is None else self.store(each) for each in fitted]

    def _fit(self, rows: Rows, context: Context) -> FittedClassifier:
        estimator = fresh_copy(self.estimator, context)
        options = {}
        if rows.weight is not None:
            if "sample_weight" in parameters_of(estimator.fit):
                options["sample_weight"] = rows.weight
            else:
                rows = rows.take(draw_by_weight(rows.weight))
        classes, y = np.unique(rows.y, return_inverse=True)
        with warnings.catch_warnings():
            # Some classifiers still list the `n_jobs` that we fill in, and then deplore it.
            warnings.filterwarnings("ignore", "'n_jobs' has no effect", FutureWarning)
            estimator.fit(getattr(rows.X, self.input).copy(), y, **options)
        return FittedClassifier(estimator, self.input, classes, context.n_classes)


def _with_weight(rows: Rows) -> Rows:
    """Leaves out rows that weigh nothing: a class of only those breaks many classifiers."""
    return rows if rows.weight is None or rows.weight.all() else rows.take(rows.weight > 0)


class ClassLost(SkipTrial):
    """A resampler left a class with no rows."""


@dataclass(frozen=True)
class Resampling:
    """Applies an imbalanced-learn sampler to the dense view of each fold's training rows."""

    resampler: Any

    def wrap(self, learner: Learner) -> Learner:
        return _Resampled(self.resampler, learner)


@dataclass(frozen=True)
class _Resampled:
    resampler: Any
    learner: Learner

    def fit_folds(self, folds: Sequence[Fold], context: Context) -> list[Predictor]:
        resampled = [replace(fold, train=self._resample(fold.train, context)) for fold in folds]
        return self.learner.fit_folds(resampled, context)

    def _resample(self, rows: Rows, context: Context) -> Rows:
        resampler = fresh_copy(self.resampler, context)
        dense, y = resampler.fit_resample(rows.X.dense.copy(), rows.y.copy())
        dense, y = np.asarray(dense, dtype=np.float32), np.asarray(y)
        if set(np.unique(y)) != set(np.unique(rows.y)):
            raise ClassLost("the sampler removed every row of a class")
        if hasattr(resampler, "sample_indices_") and len(resampler.sample_indices_) == len(y):
            picked = resampler.sample_indices_
            if np.array_equal(rows.X.dense[picked], dense):
                return rows.take(picked)
        return _with_origins(rows, dense, y)


def _with_origins(real: Rows, dense: np.ndarray, y: np.ndarray) -> Rows:
    """A synthetic row takes its levels, gaps, weight and period from its nearest real classmate."""
    from sklearn.metrics import pairwise_distances_argmin

    places: dict[tuple[int, bytes], list[int]] = {}
    for place in reversed(range(len(real))):
        places.setdefault((real.y[place], real.X.dense[place].tobytes()), []).append(place)
    # Identical rows can differ in weight and period, so each is handed out once.
    twins = (places.get((label, row.tobytes())) for label, row in zip(y, dense, strict=True))
    origins = np.array([found.pop() if found else -1 for found in twins])
    synthetic = origins < 0
    for label in np.unique(y[synthetic]):
        new, classmates = synthetic & (y == label), np.flatnonzero(real.y == label)
        origins[new] = classmates[pairwise_distances_argmin(dense[new], real.X.dense[classmates])]

    rows = real.take(origins)
    encoder, native = rows.X.encoder, rows.X.native
    cells = np.ix_(synthetic, encoder.numeric)
    numbers = encoder.decode_numbers(dense[synthetic])
    native[cells] = np.where(np.isnan(native[cells]), np.nan, numbers)
    return rows

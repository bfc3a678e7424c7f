"""What turns a `Learner` into a scikit-learn classifier that needs no search."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_array, check_consistent_length, check_random_state, get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from automl_core import Context, Features, Fold, InputError, Learner, Rows
from automl_plugins.samplers.sizes import hold_out


def seed_from(random_state: Any) -> int:
    """A `Context` seed from scikit-learn's `random_state`: an int, a `RandomState` or `None`."""
    return int(check_random_state(random_state).randint(2**30))


class LearnerClassifier(ClassifierMixin, BaseEstimator, ABC):
    """Validates the input, codes the labels, and has a learner train them as one fold.

    A subclass writes `__init__` and `_learner`. It may take any of `validation_fraction` (the
    share of each class that becomes `watch`), `device`, `n_jobs` and `random_state` as parameters.

    Attributes:
        classes_: The labels, sorted.
        predictor_: What the learner returned. It takes `self._features(X)`.
        encoder_: The scaling behind the dense view, fitted on the training rows.
    """

    validation_fraction: float | None = None
    device: str = "cpu"
    n_jobs: int | None = None
    random_state: Any = None
    predictor_: Any

    @abstractmethod
    def _learner(self) -> Learner:
        """The learner that the parameters describe."""

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train on a numeric table. Rows with no weight are left out."""
        return self._fit(X, y, sample_weight)

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """One column for each of `classes_`."""
        features = self._features(X)
        proba = self.predictor_.predict_proba(features).astype(np.float64)
        return proba / proba.sum(axis=1, keepdims=True)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Each row's most probable class."""
        codes = self.predict_proba(X).argmax(axis=1)
        return self.classes_[codes]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        period: ArrayLike | None = None,
    ) -> Self:
        """`fit`, for a subclass that also takes each row's time, as any values that sort."""
        learner = self._learner()
        native, labels = validate_data(self, X, y, **self._array_rules())
        check_classification_targets(labels)
        check_consistent_length(native, period)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("y holds only one class. A classifier needs two or more.")
        weight = None if sample_weight is None else _checked_weights(sample_weight, len(codes))
        ranks = None if period is None else np.unique(period, return_inverse=True)[1]

        context = Context(
            n_classes=len(self.classes_),
            seed=seed_from(self.random_state),
            threads=effective_n_jobs(self.n_jobs),
            device=self.device,
        )
        train, watch = self._split(codes, weight, context.seed)
        features = Features.fit(native[train]).like(native)
        rows = Rows(features, codes, weight, ranks)
        fold = Fold(rows.take(train), rows.take(watch) if len(watch) else None)
        self.encoder_ = features.encoder
        (self.predictor_,) = learner.fit_folds([fold], context)
        return self

    def _features(self, X: ArrayLike) -> Features:
        """New rows, validated and encoded as the training rows were."""
        check_is_fitted(self, "predictor_")
        return Features(validate_data(self, X, reset=False, **self._array_rules()), self.encoder_)

    def _array_rules(self) -> dict[str, Any]:
        finite = "allow-nan" if get_tags(self).input_tags.allow_nan else True
        return {"dtype": [np.float64, np.float32], "ensure_all_finite": finite}

    def _split(
        self, codes: np.ndarray, weight: np.ndarray | None, seed: int
    ) -> tuple[np.ndarray, np.ndarray]:
        share = self.validation_fraction or 0.0
        if not 0 <= share < 1:
            raise InputError(f"validation_fraction must be from 0 to under 1, not {share}.")
        used = np.arange(len(codes)) if weight is None else np.flatnonzero(weight)
        train, watch = hold_out(codes[used], share, np.random.default_rng(seed))
        return used[train], used[watch]


def _checked_weights(sample_weight: ArrayLike, n_rows: int) -> np.ndarray:
    weight = check_array(
        sample_weight,
        ensure_2d=False,
        dtype=np.float64,
        ensure_non_negative=True,
        input_name="sample_weight",
    )
    if weight.shape != (n_rows,):
        raise InputError(f"sample_weight must have shape ({n_rows},), not {weight.shape}.")
    if not weight.any():
        raise InputError("Every sample weight is zero. Give at least one row a weight.")
    return weight

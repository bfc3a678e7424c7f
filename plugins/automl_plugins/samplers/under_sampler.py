"""Cascade under-sampling as an imbalanced-learn sampler."""

from typing import Any, ClassVar

import numpy as np
from imblearn.base import BaseSampler
from imblearn.utils import check_target_type
from sklearn.utils.validation import validate_data

from automl_core import ClassifierLearner, Context, Features, Fold, Rows
from automl_plugins.docstrings import describes_parameters
from automl_plugins.samplers.cascade import Cascade
from automl_plugins.samplers.estimators import accepts_gaps, stage_classifier
from automl_plugins.samplers.staged import combine
from automl_plugins.standalone import seed_from


@describes_parameters()
class CascadeUnderSampler(BaseSampler):
    """Returns the rows that the last stage of a `CascadeClassifier` would train on.

    Only correctly classified rows are deleted, so on a hard table the result can stay unbalanced.

    {parameters}

    Attributes
    ----------
    sample_indices_ : ndarray
        The positions of the rows that were kept.
    stage_counts_ : ndarray of shape (n_stages, n_classes)
        The training rows of each class at each stage.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> X, y = make_blobs([100, 20], random_state=1)
    >>> np.bincount(CascadeUnderSampler(random_state=0).fit_resample(X, y)[1]).tolist()
    [20, 20]
    """

    # The classes' sizes follow from `balance`, and `Cascade` validates the parameters.
    _sampling_type = "bypass"
    _parameter_constraints: ClassVar[dict[str, Any]] = {}
    sampling_strategy = "auto"

    def __init__(
        self,
        estimator: Any = None,
        *,
        n_stages: int = 5,
        balance: float = 1.0,
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.n_stages = n_stages
        self.balance = balance
        self.random_state = random_state

    def _check_X_y(self, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray, bool]:
        y, one_hot = check_target_type(y, indicate_one_vs_all=True)
        finite = "allow-nan" if accepts_gaps(stage_classifier(self.estimator)) else True
        X, y = validate_data(self, X, y, ensure_all_finite=finite)
        return X, y, one_hot

    def _fit_resample(self, X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        cascade = Cascade(n_stages=self.n_stages, balance=self.balance)
        learner = ClassifierLearner(stage_classifier(self.estimator), input="native")
        classes, codes = np.unique(y, return_inverse=True)
        fold = Fold(Rows(Features.fit(X.astype(np.float64)), codes))
        context = Context(n_classes=len(classes), seed=seed_from(self.random_state))
        (stages,) = cascade.train(learner, [fold], context)
        self.stage_counts_ = combine(stages, codes, len(classes)).counts
        self.sample_indices_ = stages[-1].rows
        return X[self.sample_indices_], y[self.sample_indices_]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = False
        tags.input_tags.allow_nan = accepts_gaps(stage_classifier(self.estimator))
        tags.sampler_tags.sample_indices = True
        return tags

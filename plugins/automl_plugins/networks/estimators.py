"""The three papers' networks as scikit-learn classifiers.

Each takes its network's settings as keyword parameters, so its signature is a dataclass's.
"""

from dataclasses import dataclass, fields
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from automl_core import Features, InputError, Learner
from automl_plugins.docstrings import describes_parameters
from automl_plugins.networks.learners import LLT, Auditor, ResNet
from automl_plugins.networks.settings import AuditorSettings, LLTSettings, ResNetSettings
from automl_plugins.samplers.cascade import Cascade
from automl_plugins.samplers.estimators import StagedClassifier
from automl_plugins.standalone import LearnerClassifier

_ROWS_FOR_IMPORTANCE = 2000


@dataclass(kw_only=True, eq=False, repr=False)
class _NetworkClassifier(LearnerClassifier):
    validation_fraction: float | None = 0.2
    device: str = "auto"
    n_jobs: int | None = None
    random_state: Any = None

    def _network(self, learner: type) -> Learner:
        return learner(**{field.name: getattr(self, field.name) for field in fields(learner)})


@describes_parameters(
    width=("int", "The units of each hidden layer."),
    sparsity=("float", "The L1 penalty on each input's gate, which shuts out noise. 0 is off."),
)
@dataclass(kw_only=True, eq=False, repr=False)
class ResNetClassifier(_NetworkClassifier, ResNetSettings):
    """Zuo and Fan's residual network.

    {parameters}

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    loss_curves_ : ndarray
        A row per epoch: the training loss, then the validation loss if there is one.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> X, y = make_blobs([100, 20], random_state=1)
    >>> ResNetClassifier(activation="tanh", random_state=0).fit(X, y).score(X, y)
    1.0
    """

    validation_fraction: float | None = 0.3

    @property
    def loss_curves_(self) -> np.ndarray:
        """A row per epoch: the training loss, then the validation loss if there is one."""
        return self.predictor_.curves

    def _learner(self) -> Learner:
        return self._network(ResNet)


@describes_parameters(
    width=("int", "The units that each step decides with."),
    sparsity=("float", "The weight of the masks' entropy in the loss."),
)
@dataclass(kw_only=True, eq=False, repr=False)
class LLTClassifier(_NetworkClassifier, StagedClassifier, LLTSettings):
    """The whole method of Yang et al.: an LLT network at each stage of cascade under-sampling.

    {parameters}

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    feature_importances_ : ndarray of shape (n_features_in_,)
        `row_importances`, averaged over a sample of the training rows.
    stage_counts_ : ndarray of shape (n_stages, n_classes)
        The training rows of each class at each stage.
    stage_weights_ : ndarray of shape (n_stages,)
        Each stage's share of the result.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> X, y = make_blobs([100, 20], random_state=1)
    >>> model = LLTClassifier(n_stages=2, epochs=2, random_state=0).fit(X, y)
    >>> model.step_masks(X).shape
    (120, 3, 2)
    """

    n_stages: int = 3
    balance: float = 1.0
    weighting: Literal["uniform", "gmean"] = "uniform"

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train on a numeric table. Rows with no weight are left out."""
        features = super().fit(X, y, sample_weight)._features(X)
        sample = features.take(slice(None, None, 1 + len(features) // _ROWS_FOR_IMPORTANCE))
        self.feature_importances_ = self._importances(sample).mean(axis=0)
        return self

    def step_masks(self, X: ArrayLike, stage: int = -1) -> np.ndarray:
        """One stage's masks, indexed by row, step and column. Each sums to one over the columns."""
        features = self._features(X)
        return self._stages[stage].inspect(features)["masks"]

    def row_importances(self, X: ArrayLike) -> np.ndarray:
        """Per row and column, the masks weighted by each step's and each stage's part."""
        return self._importances(self._features(X))

    @property
    def _stages(self) -> tuple[Any, ...]:
        return self.predictor_.stages

    def _importances(self, features: Features) -> np.ndarray:
        maps = [stage.inspect(features)["importance"] for stage in self._stages]
        return np.average(maps, axis=0, weights=self.stage_weights_)

    def _learner(self) -> Learner:
        cascade = Cascade(n_stages=self.n_stages, balance=self.balance, weighting=self.weighting)
        return cascade.wrap(self._network(LLT))


@describes_parameters()
@dataclass(kw_only=True, eq=False, repr=False)
class AttentionAuditor(_NetworkClassifier, AuditorSettings):
    """Zhang and Li's detector of wrong records.

    {parameters}

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> X, y = make_blobs([100, 20], random_state=1)
    >>> months = np.arange(120) % 3
    >>> AttentionAuditor(random_state=0).fit(X, y, period=months).attention(X).shape
    (120, 2)
    """

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        period: ArrayLike | None = None,
    ) -> Self:
        """`period` is each row's time, as any values that sort. Without it, periods are random."""
        return self._fit(X, y, sample_weight, period)

    def attention(self, X: ArrayLike) -> np.ndarray:
        """The spatial attention, from 0 to 1, on each column of each row."""
        features = self._features(X)
        maps = self.predictor_.inspect(features)
        if "attention" not in maps:
            raise InputError("This auditor has no attention. Fit it with spatial_attention=True.")
        return maps["attention"]

    def _learner(self) -> Learner:
        return self._network(Auditor)

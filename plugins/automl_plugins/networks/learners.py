"""The networks as learners: settings, an architecture and a batch order, handed to the trainer."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any, ClassVar

import numpy as np

from automl_core import Context, Fold, Predictor, Rows
from automl_plugins.networks.architectures import ARCHITECTURES
from automl_plugins.networks.batches import BatchOrder, DynamicScale, Shuffled
from automl_plugins.networks.layers import Shape
from automl_plugins.networks.predictor import FittedNetwork
from automl_plugins.networks.settings import (
    AuditorSettings,
    LLTSettings,
    MLPSettings,
    ResNetSettings,
    TabNetSettings,
    Training,
    check_settings,
)
from automl_plugins.networks.trainer import train


class NetworkLearner(Training):
    architecture: ClassVar[str]

    def fit_folds(self, folds: Sequence[Fold], context: Context) -> list[Predictor]:
        check_settings(self)
        shape, settings = _shape(folds, context.n_classes), self._architecture_settings()
        network = ARCHITECTURES[self.architecture](shape, **settings)
        trained = train(network, shape, folds, context, self, self._batch_order)
        return [
            FittedNetwork(
                architecture=self.architecture,
                settings=settings,
                sources=shape.sources[fold].copy(),
                n_columns=shape.n_columns,
                n_numbers=shape.n_numbers,
                n_classes=shape.n_classes,
                weights={name: array[fold].copy() for name, array in trained.weights.items()},
                curves=trained.curves[fold].copy(),
                best_epoch=trained.best_epoch,
            )
            for fold in range(len(folds))
        ]

    def _architecture_settings(self) -> dict[str, Any]:
        training = {field.name for field in fields(Training)}
        return {name: value for name, value in asdict(self).items() if name not in training}

    def _batch_order(
        self, folds: Sequence[Rows], batch_size: int, rng: np.random.Generator
    ) -> BatchOrder:
        return Shuffled(np.arange(max(map(len, folds))), batch_size, rng)


def _shape(folds: Sequence[Fold], n_classes: int) -> Shape:
    """Room for the widest fold: each has its own encoder, and may have its own columns."""
    tables = [fold.train.X for fold in folds]
    sources = np.full((len(tables), max(1, *(len(X.sources) for X in tables))), -1)
    for line, X in zip(sources, tables, strict=True):
        line[: len(X.sources)] = X.sources
    n_columns = max(len(X.levels) for X in tables)
    return Shape(sources, n_columns, max(X.levels.count(0) for X in tables), n_classes)


@dataclass(kw_only=True)
class MLP(MLPSettings, NetworkLearner):
    """A multi-layer perceptron."""

    architecture = "perceptron"


@dataclass(kw_only=True)
class ResNet(ResNetSettings, NetworkLearner):
    """Zuo and Fan's residual network. `shortcut=False` gives their baseline."""

    architecture = "residual"


@dataclass(kw_only=True)
class TabNet(TabNetSettings, NetworkLearner):
    """Arik and Pfister's TabNet: decision steps with sparse masks over the columns."""

    architecture = "steps"


@dataclass(kw_only=True)
class LLT(LLTSettings, NetworkLearner):
    """The network of Yang et al.: TabNet with attention in each block, unless `attention=False`."""

    architecture = "steps"


@dataclass(kw_only=True)
class Auditor(AuditorSettings, NetworkLearner):
    """Zhang and Li's auditor. Its four switches give their baselines and ablations."""

    architecture = "auditor"

    def _architecture_settings(self) -> dict[str, Any]:
        settings = super()._architecture_settings()
        del settings["dynamic_scale"], settings["tau"], settings["n_periods"]
        return settings

    def _batch_order(
        self, folds: Sequence[Rows], batch_size: int, rng: np.random.Generator
    ) -> BatchOrder:
        if not self.dynamic_scale:
            return super()._batch_order(folds, batch_size, rng)
        return DynamicScale(folds, batch_size, rng, tau=self.tau, n_periods=self.n_periods)

"""The architectures by name. Saved predictors hold these names, so they never change."""

from collections.abc import Callable

from torch import nn

from automl_plugins.networks.auditor import AuditorNetwork
from automl_plugins.networks.feedforward import Perceptron, ResidualNetwork
from automl_plugins.networks.tabnet import StepNetwork

# Each is called with a `Shape` and its settings, has a `head`, and returns an `Output`.
ARCHITECTURES: dict[str, Callable[..., nn.Module]] = {
    "perceptron": Perceptron,
    "residual": ResidualNetwork,
    "steps": StepNetwork,
    "auditor": AuditorNetwork,
}

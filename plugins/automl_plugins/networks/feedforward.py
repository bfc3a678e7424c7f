"""The multi-layer perceptron, and Zuo and Fan's residual network."""

import torch
from torch import Tensor, nn

from automl_plugins.networks.layers import (
    ACTIVATIONS,
    BatchNorm,
    Dropout,
    Head,
    Linear,
    Output,
    Shape,
)
from automl_plugins.networks.perceptron_arrays import GATE_SPEED, RAMPS_SPAN

_MAX_RAMPS = 1024


class InputLayer(Linear):
    """The first linear layer, with two aids on tables that are ours, not the paper's.

    Each number also enters as `n_bins` ramps, so the layer learns a piecewise-linear function of
    it. With a `sparsity` above 0, each input has a gate whose size is penalised, so the network
    can shut out noise.
    """

    centres: Tensor

    def __init__(self, shape: Shape, width: int, n_bins: int, sparsity: float) -> None:
        super().__init__(shape.n_folds, shape.n_inputs, width, gain=0.5)
        self.n_numbers = shape.n_numbers
        self.n_bins = min(n_bins, _MAX_RAMPS // shape.n_numbers) if shape.n_numbers else 0
        self.sparsity = sparsity
        if self.n_bins:
            self.ramps = nn.Parameter(
                torch.zeros(shape.n_folds, width, self.n_numbers, self.n_bins)
            )
            self.reach = RAMPS_SPAN / self.n_bins
            centres = torch.arange(1.0 - self.n_bins, self.n_bins, 2) * self.reach
            self.register_buffer("centres", centres[:, None], persistent=False)
        if sparsity:
            self.gates = nn.Parameter(torch.ones(shape.n_folds, 1, shape.n_inputs) / GATE_SPEED)

    def forward(self, x: Tensor) -> Tensor:
        hidden = torch.baddbmm(self.bias, self._gated(self.weight), x)
        if not self.n_bins:
            return hidden
        numbers = x[:, : self.n_numbers, None].contiguous()
        ramps = (numbers - self.centres).clamp_(-self.reach, self.reach)
        return torch.baddbmm(hidden, self._gated(self.ramps).flatten(2), ramps.flatten(1, 2))

    def penalty(self) -> Tensor | None:
        if not (self.training and self.sparsity):
            return None
        return self.gates.abs().sum() * (self.sparsity * GATE_SPEED)

    def _gated(self, weight: Tensor) -> Tensor:
        """Gating the weights equals gating the inputs, and needs no gradient for each row."""
        if not self.sparsity:
            return weight
        gates = self.gates[:, :, : weight.shape[2]] * GATE_SPEED
        return weight * (gates if weight.ndim == 3 else gates[..., None])


class Perceptron(nn.Module):
    """It only trains: `PerceptronArrays` predicts from its weights."""

    def __init__(
        self,
        shape: Shape,
        *,
        width: int,
        n_layers: int,
        activation: str,
        dropout: float,
        n_bins: int,
        sparsity: float,
    ) -> None:
        super().__init__()
        self.input = InputLayer(shape, width, n_bins, sparsity)
        self.hidden = nn.ModuleList(
            Linear(shape.n_folds, width, width) for _ in range(n_layers - 1)
        )
        self.activation = ACTIVATIONS[activation]
        self.dropout = Dropout(dropout)
        self.head = Head(shape.n_folds, width, shape.n_classes)

    def forward(self, x: Tensor) -> Output:
        for layer in (self.input, *self.hidden):
            x = self.dropout(self.activation(layer(x)))
        return Output(self.head(x), self.input.penalty())


class ResidualBlock(nn.Module):
    """Two layers and an identity shortcut, with the activation after their sum.

    Block "I" has normalisation and dropout after the two layers, and block "II" before them.
    """

    def __init__(
        self, n_folds: int, width: int, block: str, activation: str, dropout: float, shortcut: bool
    ) -> None:
        super().__init__()
        self.first = Linear(n_folds, width, width)
        self.second = Linear(n_folds, width, width)
        self.norm = BatchNorm(n_folds, width)
        self.dropout = Dropout(dropout)
        self.activation = ACTIVATIONS[activation]
        self.norm_first = block == "II"
        self.shortcut = shortcut

    def forward(self, x: Tensor) -> Tensor:
        branch = self.dropout(self.norm(x)) if self.norm_first else x
        branch = self.second(self.activation(self.first(branch)))
        if not self.norm_first:
            branch = self.dropout(self.norm(branch))
        return self.activation(x + branch if self.shortcut else branch)


class ResidualNetwork(nn.Module):
    def __init__(
        self,
        shape: Shape,
        *,
        width: int,
        n_blocks: int,
        block: str,
        shortcut: bool,
        activation: str,
        dropout: float,
        n_bins: int,
        sparsity: float,
    ) -> None:
        super().__init__()
        self.input = InputLayer(shape, width, n_bins, sparsity)
        self.blocks = nn.ModuleList(
            ResidualBlock(shape.n_folds, width, block, activation, dropout, shortcut)
            for _ in range(n_blocks)
        )
        self.head = Head(shape.n_folds, width, shape.n_classes)

    def forward(self, x: Tensor) -> Output:
        x = self.input(x)
        for block in self.blocks:
            x = block(x)
        return Output(self.head(x), self.input.penalty())

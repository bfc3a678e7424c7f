"""Layers that hold one set of weights per fold, so that all folds run as one tensor program.

Tensors are `(folds, features, rows)`. With rows last, even a narrow layer fills the processor's
vector registers. No layer mixes folds, and outside training none mixes rows.

Attribute names, here and in the architectures, are the keys of saved weights: never rename them.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "relu": torch.relu,
    "silu": functional.silu,
    "sigmoid": torch.sigmoid,
    "tanh": torch.tanh,
}
# The most that `group_norm` takes in one call on CUDA.
_MOST_GROUPS = 65_535


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@dataclass(frozen=True, eq=False)
class Shape:
    """What a network reads and writes.

    `sources[fold, input]` is the table column behind each dense input, or -1 where a narrower fold
    is padded with zeros. The first `n_numbers` inputs are standardised numbers.
    """

    sources: np.ndarray
    n_columns: int
    n_numbers: int
    n_classes: int

    @property
    def n_folds(self) -> int:
        return self.sources.shape[0]

    @property
    def n_inputs(self) -> int:
        return self.sources.shape[1]


@dataclass(frozen=True)
class Output:
    """`penalty` is added to the training loss. `maps` are `(folds, ..., rows)`, for inspection."""

    logits: Tensor
    penalty: Tensor | None = None
    maps: Mapping[str, Tensor] = field(default_factory=dict)


class Seeded(nn.Module):
    """A layer that draws from the trainer's generator, never from torch's global one."""

    def seed(self, generator: torch.Generator) -> None:
        raise NotImplementedError


class Linear(Seeded):
    """Maps dimension 1. `gain` scales the initial weights; 1 keeps the input's variance."""

    def __init__(self, n_folds: int, d_in: int, d_out: int, gain: float = 1.0) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(n_folds, d_out, d_in))
        self.bias = nn.Parameter(torch.zeros(n_folds, d_out, 1))
        self.deviation = gain / math.sqrt(d_in)

    def seed(self, generator: torch.Generator) -> None:
        nn.init.normal_(self.weight, std=self.deviation, generator=generator)

    def forward(self, x: Tensor) -> Tensor:
        if x.ndim == 3:
            return torch.baddbmm(self.bias, self.weight, x)
        return torch.baddbmm(self.bias, self.weight, x.flatten(2)).unflatten(2, x.shape[2:])


class Head(Linear):
    """The logits, as departures from each fold's class shares, which the trainer fills in."""

    log_prior: Tensor

    def __init__(self, n_folds: int, d_in: int, n_classes: int) -> None:
        super().__init__(n_folds, d_in, n_classes, gain=0.1)
        self.register_buffer("log_prior", torch.zeros(n_folds, n_classes, 1))

    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x) + self.log_prior


class BatchNorm(nn.Module):
    """Batch normalisation; with `ghost_rows`, each run of about that many rows is on its own.

    It keeps no running averages, which lag behind the weights in a short run. `measure_norms`
    sets the statistics that predictions use.
    """

    mean: Tensor
    variance: Tensor

    def __init__(
        self, n_folds: int, width: int, ghost_rows: int | None = None, eps: float = 1e-5
    ) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(n_folds, width, 1))
        self.bias = nn.Parameter(torch.zeros(n_folds, width, 1))
        self.register_buffer("mean", torch.zeros(n_folds, width, 1))
        self.register_buffer("variance", torch.ones(n_folds, width, 1))
        self.ghost_rows = ghost_rows
        self.eps = eps
        self.measuring = False

    def forward(self, x: Tensor) -> Tensor:
        if self.training:
            return self._normalise_batch(x)
        if self.measuring:
            self.mean = x.mean(2, keepdim=True)
            self.variance = (x - self.mean).square().mean(2, keepdim=True)
        scale = self.weight * torch.rsqrt(self.variance + self.eps)
        return torch.addcmul(self.bias, x - self.mean, scale)

    def _normalise_batch(self, x: Tensor) -> Tensor:
        n_rows = x.shape[2]
        n_ghosts = max(1, n_rows // (self.ghost_rows or n_rows))
        while n_rows % n_ghosts:
            n_ghosts -= 1
        # One group per fold, feature and ghost batch makes this a single fused kernel.
        weight, bias = (p.expand(-1, -1, n_ghosts).flatten() for p in (self.weight, self.bias))
        groups = x.reshape(len(weight), -1)
        if len(groups) <= _MOST_GROUPS:
            return self._normalise_groups(groups, weight, bias).view_as(x)
        parts = (each.split(_MOST_GROUPS) for each in (groups, weight, bias))
        return torch.cat(list(map(self._normalise_groups, *parts, strict=True))).view_as(x)

    def _normalise_groups(self, groups: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        return torch.group_norm(groups[None], len(groups), weight, bias, self.eps).squeeze(0)


def measure_norms(network: nn.Module, x: Tensor) -> None:
    """Set each `BatchNorm` of a network in evaluation mode to the statistics of these rows."""
    norms = [layer for layer in network.modules() if isinstance(layer, BatchNorm)]
    for norm in norms:
        norm.measuring = True
    if norms:
        network(x)
    for norm in norms:
        norm.measuring = False


class Dropout(Seeded):
    """Cuts each mask from one long strip: drawing afresh costs more than the layer before it."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate
        self.strip = torch.empty(0)

    def seed(self, generator: torch.Generator) -> None:
        self.generator = generator

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or not self.rate:
            return x
        size = x.numel()
        if len(self.strip) < 2 * size:
            kept = torch.rand(2 * size, generator=self.generator) >= self.rate
            self.strip = kept.to(x) / (1 - self.rate)
        start = int(torch.randint(size, (), generator=self.generator))
        return x * self.strip[start : start + size].view_as(x)


class SelfAttention(nn.Module):
    """Multi-head attention among one row's tokens, on `(folds, channels, tokens, rows)`."""

    # Up to here, products over all rows at once beat a tiny matrix product for each row.
    _FEW_TOKENS = 12

    def __init__(self, n_folds: int, d_token: int, n_heads: int) -> None:
        super().__init__()
        self.project = Linear(n_folds, d_token, 3 * d_token)
        self.merge = Linear(n_folds, d_token, d_token, gain=0.3)
        self.n_heads = n_heads

    def forward(self, x: Tensor) -> Tensor:
        # Each part is (folds, heads, channels, tokens, rows).
        parts = self.project(x).unflatten(1, (3, self.n_heads, -1)).unbind(1)
        attend = self._across_rows if x.shape[2] <= self._FEW_TOKENS else self._row_by_row
        return self.merge(attend(*parts).flatten(1, 2))

    @staticmethod
    def _across_rows(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        scores = (query.unsqueeze(4) * key.unsqueeze(3)).sum(2, keepdim=True)
        shares = (scores / math.sqrt(query.shape[2])).softmax(4)
        return (shares * value.unsqueeze(3)).sum(4)

    @staticmethod
    def _row_by_row(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        q, k, v = (part.transpose(2, 4).flatten(0, 1).contiguous() for part in (query, key, value))
        mixed = functional.scaled_dot_product_attention(q, k, v)
        return mixed.unflatten(0, query.shape[:2]).transpose(2, 4)

"""Zhang and Li's auditor: channel and spatial attention, then a Transformer encoder.

Each table column is a token, and its embedding's dimensions are the channels. Tensors are
`(folds, channels, tokens, rows)`.
"""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from automl_plugins.networks.layers import (
    Dropout,
    Head,
    Linear,
    Output,
    Seeded,
    SelfAttention,
    Shape,
)


class ColumnEmbedding(Seeded):
    """A token is the sum of its dense inputs, each times a learned vector."""

    slots: Tensor

    def __init__(self, shape: Shape, token_of_column: np.ndarray, d_token: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(shape.n_folds, shape.n_inputs, d_token))
        tokens = np.where(shape.sources < 0, -1, token_of_column[shape.sources])
        n_tokens = token_of_column.max() + 1
        n_slots = max(int(np.bincount(fold + 1, minlength=2)[1:].max()) for fold in tokens)
        # Per fold and token, where its inputs are. Spare slots point to a row of zeros at the end.
        slots = np.full((shape.n_folds, n_tokens, max(1, n_slots)), tokens.size)
        for fold, token in np.ndindex(slots.shape[:2]):
            inputs = np.flatnonzero(tokens[fold] == token)
            slots[fold, token, : len(inputs)] = fold * shape.n_inputs + inputs
        self.register_buffer("slots", torch.tensor(slots), persistent=False)
        self.deviation = 0.3 * math.sqrt(n_tokens / shape.n_columns)

    def seed(self, generator: torch.Generator) -> None:
        nn.init.normal_(self.weight, std=self.deviation, generator=generator)

    def forward(self, x: Tensor) -> Tensor:
        return (self._by_token(self.weight).mT @ self._by_token(x)).transpose(1, 2).contiguous()

    def _by_token(self, per_input: Tensor) -> Tensor:
        inputs = per_input.flatten(0, 1)
        padded = torch.cat([inputs, inputs.new_zeros(1, inputs.shape[1])])
        return padded.index_select(0, self.slots.flatten()).unflatten(0, self.slots.shape)


class Position(Seeded):
    """Adds a learned vector to each token: columns have identities, but no order to encode."""

    def __init__(self, n_folds: int, d_token: int, n_tokens: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(n_folds, d_token, n_tokens, 1))

    def seed(self, generator: torch.Generator) -> None:
        nn.init.normal_(self.weight, std=0.3, generator=generator)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.weight


class Convolution(Linear):
    """A 1-D convolution along the tokens, which keeps their number. `size` is odd."""

    def __init__(self, n_folds: int, d_in: int, d_out: int, size: int, gain: float = 1.0) -> None:
        super().__init__(n_folds, size * d_in, d_out, gain)
        self.size = size

    def forward(self, x: Tensor) -> Tensor:
        padded = functional.pad(x, (0, 0, self.size // 2, self.size // 2))
        shifted = [padded.narrow(2, start, x.shape[2]) for start in range(self.size)]
        return super().forward(torch.cat(shifted, dim=1))


class ChannelAttention(nn.Module):
    """A weight per channel: one MLP on the mean and the maximum over tokens, summed."""

    def __init__(self, n_folds: int, d_token: int, reduction: int) -> None:
        super().__init__()
        d_reduced = max(1, d_token // reduction)
        self.reduce = Linear(n_folds, d_token, d_reduced)
        self.restore = Linear(n_folds, d_reduced, d_token, gain=0.3)

    def forward(self, x: Tensor) -> Tensor:
        pooled = torch.stack([x.mean(2), x.amax(2)], dim=2)
        return self.restore(self.reduce(pooled).relu()).sum(2, keepdim=True).sigmoid()


class SpatialAttention(nn.Module):
    """A weight per token: a convolution of the mean and the maximum over channels."""

    def __init__(self, n_folds: int) -> None:
        super().__init__()
        self.convolution = Convolution(n_folds, 2, 1, size=3, gain=0.3)

    def forward(self, x: Tensor) -> Tensor:
        return self.convolution(torch.stack([x.mean(1), x.amax(1)], dim=1)).sigmoid()


class LayerNorm(nn.Module):
    def __init__(self, n_folds: int, d_token: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(n_folds, d_token, 1, 1))
        self.bias = nn.Parameter(torch.zeros(n_folds, d_token, 1, 1))

    def forward(self, x: Tensor) -> Tensor:
        x = x - x.mean(1, keepdim=True)
        scale = torch.rsqrt((x * x).mean(1, keepdim=True) + 1e-5)
        return x * scale * self.weight + self.bias


class EncoderLayer(nn.Module):
    def __init__(self, n_folds: int, d_token: int, n_heads: int) -> None:
        super().__init__()
        self.attention = SelfAttention(n_folds, d_token, n_heads)
        self.attention_norm = LayerNorm(n_folds, d_token)
        self.widen = Linear(n_folds, d_token, 2 * d_token)
        self.narrow = Linear(n_folds, 2 * d_token, d_token, gain=0.3)
        self.feed_forward_norm = LayerNorm(n_folds, d_token)

    def forward(self, x: Tensor) -> Tensor:
        x = self.attention_norm(x + self.attention(x))
        return self.feed_forward_norm(x + self.narrow(self.widen(x).relu()))


class AuditorNetwork(nn.Module):
    """Without `transformer`, the backbone is the paper's other baseline, a small 1-D CNN.

    Attention's cost grows with the square of the tokens, so neighbouring columns share a token in
    a table wider than `max_tokens`. Its maps are `attention`, per column, and `channels`.
    """

    token_of_column: Tensor

    def __init__(
        self,
        shape: Shape,
        *,
        d_token: int,
        n_layers: int,
        n_heads: int,
        reduction: int,
        dropout: float,
        max_tokens: int,
        channel_attention: bool,
        spatial_attention: bool,
        transformer: bool,
    ) -> None:
        super().__init__()
        n_folds, n_tokens = shape.n_folds, min(shape.n_columns, max_tokens)
        d_token = n_heads * math.ceil(d_token / n_heads)
        token_of_column = np.arange(shape.n_columns) * n_tokens // shape.n_columns
        self.register_buffer("token_of_column", torch.tensor(token_of_column), persistent=False)

        def layer() -> nn.Module:
            if transformer:
                return EncoderLayer(n_folds, d_token, n_heads)
            return nn.Sequential(Convolution(n_folds, d_token, d_token, size=3), nn.ReLU())

        self.embedding = ColumnEmbedding(shape, token_of_column, d_token)
        self.channel = ChannelAttention(n_folds, d_token, reduction) if channel_attention else None
        self.spatial = SpatialAttention(n_folds) if spatial_attention else None
        self.position = Position(n_folds, d_token, n_tokens)
        self.backbone = nn.Sequential(*(layer() for _ in range(n_layers)))
        self.dropout = Dropout(dropout)
        self.head = Head(n_folds, d_token * n_tokens, shape.n_classes)
        # Each step moves every weight of the head, so unscaled it would overshoot on many tokens.
        self.head_scale = 1 / math.sqrt(n_tokens)

    def forward(self, x: Tensor) -> Output:
        x = self.embedding(x)
        maps = {}
        if self.channel is not None:
            weights = self.channel(x)
            x, maps["channels"] = x * weights, weights.squeeze(2)
        if self.spatial is not None:
            weights = self.spatial(x)
            x, maps["attention"] = x * weights, weights[:, 0, self.token_of_column]
        x = self.backbone(self.position(x))
        return Output(self.head(self.dropout(x.flatten(1, 2)) * self.head_scale), maps=maps)

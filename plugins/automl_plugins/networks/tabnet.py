"""TabNet, and the layer-by-layer Transformer (LLT) that Yang et al. made of it."""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from automl_plugins.networks.layers import BatchNorm, Head, Linear, Output, SelfAttention, Shape

_N_BLOCKS = 4
_N_SHARED = 2
_SKIP_SCALE = math.sqrt(0.5)
# Inputs arrive standardised. A small epsilon would only blow up the indicators of rare levels.
_INPUT_EPS = 0.1


def sparsemax(scores: Tensor) -> Tensor:
    """The nearest point whose entries along dimension 1 are non-negative and sum to one."""
    # Michelot's iteration finds the support exactly in a few passes, far sooner than a sort.
    with torch.no_grad():
        threshold = scores.amax(1, keepdim=True) - 1
        support = (scores - threshold).relu_().sign_()
        while True:
            size = support.sum(1, keepdim=True)
            threshold = ((scores * support).sum(1, keepdim=True) - 1) / size
            support *= (scores - threshold).relu_().sign_()
            if not support.sum() < size.sum():
                break
    threshold = ((scores * support).sum(1, keepdim=True) - 1) / size
    return (scores - threshold) * support


class AttentiveGate(nn.Module):
    """LLT's linear layer, multi-head attention and GLU.

    The tokens are cut from one row's hidden vector, so a row never attends to its batch.
    """

    def __init__(self, n_folds: int, d_in: int, width: int, n_tokens: int, n_heads: int) -> None:
        super().__init__()
        d_token = n_heads * math.ceil(width / (n_tokens * n_heads))
        self.linear = Linear(n_folds, d_in, d_token * n_tokens)
        self.attention = SelfAttention(n_folds, d_token, n_heads)
        self.glu = Linear(n_folds, d_token * n_tokens, 2 * width, gain=0.5)
        self.n_tokens = n_tokens

    def forward(self, x: Tensor) -> Tensor:
        tokens = self.linear(x).unflatten(1, (-1, self.n_tokens))
        return functional.glu(self.glu((tokens + self.attention(tokens)).flatten(1, 2)), dim=1)


class FeatureTransformer(nn.Module):
    """One step's four blocks. The weights of the first two are shared by all steps.

    LLT's block is linear, attention, GLU, norm. TabNet's is linear, norm, GLU.
    """

    def __init__(self, own: list[nn.Module], norms: list[BatchNorm], attention: bool) -> None:
        super().__init__()
        self.own = nn.ModuleList(own)
        self.norms = nn.ModuleList(norms)
        self.attention = attention

    def forward(self, x: Tensor, shared: nn.ModuleList) -> Tensor:
        for place, (layer, norm) in enumerate(zip([*shared, *self.own], self.norms, strict=True)):
            block = norm(layer(x))
            if not self.attention:
                block = functional.glu(block, dim=1)
            x = (x + block) * _SKIP_SCALE if place else block
        return x


class StepNetwork(nn.Module):
    """Decision steps, each of which reads the columns that a sparse mask lets through.

    A mask has one entry per table column, which all of that column's dense inputs share.
    Its maps are `masks`, per step and column, and `importance`, per column.
    """

    source_rows: Tensor
    barred: Tensor

    def __init__(
        self,
        shape: Shape,
        *,
        width: int,
        n_steps: int,
        relaxation: float,
        sparsity: float,
        ghost_rows: int,
        attention: bool = False,
        n_tokens: int = 1,
        n_heads: int = 1,
    ) -> None:
        super().__init__()
        n_folds, d_hidden = shape.n_folds, 2 * width  # Half decides, half picks the next mask.

        def layer(d_in: int) -> nn.Module:
            if attention:
                return AttentiveGate(n_folds, d_in, d_hidden, n_tokens, n_heads)
            return Linear(n_folds, d_in, 2 * d_hidden)

        def transformer() -> FeatureTransformer:
            d_norm = d_hidden if attention else 2 * d_hidden
            norms = [BatchNorm(n_folds, d_norm, ghost_rows) for _ in range(_N_BLOCKS)]
            own = [layer(d_hidden) for _ in range(_N_BLOCKS - _N_SHARED)]
            return FeatureTransformer(own, norms, attention)

        def chooser() -> nn.Module:
            norm = BatchNorm(n_folds, shape.n_columns, ghost_rows)
            # Masks start out nearly even: a column outside a sparse mask gets no gradient.
            nn.init.constant_(norm.weight, 0.5 / shape.n_columns)
            return nn.Sequential(Linear(n_folds, width, shape.n_columns), norm)

        self.input_norm = BatchNorm(n_folds, shape.n_inputs, ghost_rows, _INPUT_EPS)
        self.shared = nn.ModuleList([layer(shape.n_inputs), layer(d_hidden)])
        self.opening = transformer()
        self.choosers = nn.ModuleList(chooser() for _ in range(n_steps))
        self.steps = nn.ModuleList(transformer() for _ in range(n_steps))
        self.head = Head(n_folds, width, shape.n_classes)
        self.relaxation = relaxation
        self.sparsity = sparsity
        # A mask sums to one, so in a wide table the masked inputs would be lost beside the biases.
        self.boost = math.sqrt(shape.n_columns)

        source_rows = shape.sources.clip(0) + shape.n_columns * np.arange(n_folds)[:, None]
        unread = [~np.isin(np.arange(shape.n_columns), fold) for fold in shape.sources]
        barred = torch.tensor(np.array(unread))[:, :, None] * -1e4
        self.register_buffer("source_rows", torch.tensor(source_rows).flatten(), persistent=False)
        self.register_buffer("barred", barred, persistent=False)

    def forward(self, x: Tensor) -> Output:
        x = self.input_norm(x)
        _, cue = self.opening(x, self.shared).chunk(2, dim=1)
        prior = x.new_ones(())
        step_masks, step_decisions = [], []
        for chooser, step in zip(self.choosers, self.steps, strict=True):
            mask = sparsemax(torch.addcmul(self.barred, chooser(cue), prior))
            prior = prior * (self.relaxation - mask)
            masked = x * mask.flatten(0, 1).index_select(0, self.source_rows).view_as(x)
            decision, cue = step(masked * self.boost, self.shared).chunk(2, dim=1)
            step_masks.append(mask)
            step_decisions.append(decision.relu())

        masks, decisions = torch.stack(step_masks, dim=1), torch.stack(step_decisions, dim=1)
        logits = self.head(decisions.sum(1))
        if self.training:
            entropy = -(masks * (masks + 1e-10).log()).sum(2).mean((1, 2))
            return Output(logits, penalty=self.sparsity * entropy.sum())
        importance = (masks * (decisions.sum(2, keepdim=True) + 1e-10)).sum(1)
        importance = importance / importance.sum(1, keepdim=True)
        return Output(logits, maps={"masks": masks, "importance": importance})

import pytest
import torch
from torch import nn

from automl_plugins.networks.layers import BatchNorm, Dropout, SelfAttention


@pytest.fixture
def generator():
    return torch.Generator().manual_seed(0)


def test_each_ghost_batch_is_normalised_on_its_own(generator):
    x = torch.randn(2, 3, 64, generator=generator) + torch.arange(64)
    ghosts = BatchNorm(2, 3, ghost_rows=16)(x).unflatten(2, (4, 16))
    torch.testing.assert_close(ghosts.mean(3), torch.zeros(2, 3, 4), atol=1e-4, rtol=0)
    torch.testing.assert_close(ghosts.var(3, correction=0), torch.ones(2, 3, 4), atol=1e-3, rtol=0)


def test_dropout_keeps_the_mean_and_varies_its_mask(generator):
    dropout, x = Dropout(0.25), torch.ones(2, 50, 100)
    dropout.seed(generator)
    first, second = dropout(x), dropout(x)
    assert first.mean() == pytest.approx(1, abs=0.03)
    assert ((first == 0) & (second == 0)).float().mean() == pytest.approx(0.25**2, abs=0.02)
    assert torch.equal(dropout.eval()(x), x)


@pytest.mark.parametrize("n_tokens", [4, 20])
def test_attention_matches_torch(n_tokens, generator):
    ours, theirs = SelfAttention(2, 8, n_heads=2), nn.MultiheadAttention(8, 2)
    ours.project.seed(generator)
    ours.merge.seed(generator)
    theirs.in_proj_weight.data = ours.project.weight[1].detach()
    theirs.out_proj.weight.data = ours.merge.weight[1].detach()
    x = torch.randn(2, 8, n_tokens, 5, generator=generator)
    tokens = x[1].permute(1, 2, 0)
    torch.testing.assert_close(ours(x)[1].permute(1, 2, 0), theirs(tokens, tokens, tokens)[0])

import pickle
import sys

import numpy as np
import pytest
import torch

from automl_core import Context
from automl_plugins.networks import layers
from automl_plugins.networks.learners import MLP


@pytest.mark.parametrize(
    "settings",
    [
        {"activation": "relu", "n_layers": 1, "n_bins": 0, "sparsity": 0.0},
        {"activation": "silu", "n_layers": 2, "n_bins": 4, "sparsity": 0.01},
        {"activation": "sigmoid", "n_layers": 3, "n_bins": 3, "sparsity": 0.0},
        {"activation": "tanh", "n_layers": 2, "n_bins": 0, "sparsity": 0.01},
    ],
)
def test_the_perceptron_predicts_in_numpy_what_torch_trained(folds, settings):
    predictors = MLP(width=8, epochs=2, **settings).fit_folds(folds, Context(n_classes=2))
    for predictor, fold in zip(predictors, folds, strict=True):
        (output,) = predictor._run(fold.watch.X)
        expected = output.logits[0].softmax(0).numpy().T
        np.testing.assert_allclose(predictor.predict_proba(fold.watch.X), expected, atol=1e-6)


def test_a_stored_perceptron_needs_no_torch(folds, monkeypatch):
    fitted, _ = MLP(width=8, epochs=1).fit_folds(folds, Context(n_classes=2))
    stored = pickle.dumps(fitted)
    monkeypatch.setitem(sys.modules, "torch", None)
    assert pickle.loads(stored).predict_proba(folds[0].watch.X).shape == (120, 2)


def test_a_wide_batch_is_normalised_in_parts_that_cuda_accepts(monkeypatch):
    x = torch.randn(2, 40_000, 4, generator=torch.Generator().manual_seed(0))
    expected = (x - x.mean(2, keepdim=True)) / (x.var(2, correction=0, keepdim=True) + 1e-5).sqrt()
    original, groups = torch.group_norm, []
    monkeypatch.setattr(torch, "group_norm", lambda *a: groups.append(a[1]) or original(*a))
    torch.testing.assert_close(layers.BatchNorm(2, 40_000)(x), expected, atol=1e-3, rtol=1e-3)
    assert max(groups) <= 65_535

import numpy as np
import torch

from automl_core import Context, Fold
from automl_plugins.networks.learners import LLT, TabNet
from automl_plugins.networks.tabnet import sparsemax

TWO = Context(n_classes=2)


def test_sparsemax_is_the_projection_onto_the_simplex():
    generator = torch.Generator().manual_seed(0)
    scores = torch.randn(2, 9, 6, generator=generator, dtype=torch.float64)
    thresholds = (scores.sort(1, descending=True).values.cumsum(1) - 1) / torch.arange(1, 10)[
        :, None
    ]
    torch.testing.assert_close(sparsemax(scores), (scores - thresholds.amax(1, True)).relu())
    assert torch.autograd.gradcheck(sparsemax, scores.requires_grad_())


def test_masks_sum_to_one_and_find_the_columns_that_matter(make_rows):
    tables = [make_rows(800, n_numbers=4), make_rows(800, n_numbers=6)]
    predictors = LLT(epochs=8).fit_folds([Fold(rows) for rows in tables], TWO)
    for predictor, rows in zip(predictors, tables, strict=True):
        maps = predictor.inspect(rows.X)
        assert maps["masks"].shape == (800, 3, len(rows.X.names))
        assert maps["masks"].min() == 0
        np.testing.assert_allclose(maps["masks"].sum(axis=2), 1)
        np.testing.assert_allclose(maps["importance"].sum(axis=1), 1)
        importance = maps["importance"].mean(axis=0)
        assert importance[0] > importance[1:-1].max()


def test_the_entropy_penalty_makes_masks_sparser(folds):
    def zeros(sparsity):
        predictor, _ = TabNet(epochs=4, sparsity=sparsity).fit_folds(folds, TWO)
        return (predictor.inspect(folds[0].watch.X)["masks"] == 0).mean()

    assert zeros(0.5) > zeros(0) + 0.1


def test_llt_without_attention_is_tabnet(folds):
    tabnet, plain, llt = (
        learner.fit_folds(folds, TWO)[0].predict_proba(folds[0].watch.X)
        for learner in (TabNet(epochs=1), LLT(epochs=1, attention=False), LLT(epochs=1))
    )
    np.testing.assert_array_equal(plain, tabnet)
    assert not np.allclose(llt, tabnet)

from dataclasses import replace

import numpy as np
import pytest
import torch

from automl_core import Context, Features, Fold, Rows
from automl_plugins.networks.batches import DynamicScale
from automl_plugins.networks.learners import Auditor

TWO = Context(n_classes=2)


def timed_rows(period):
    """The most frequent class is 1, so classes 0 and 2 are the anomalous ones."""
    y = np.resize([1, 1, 0, 1, 2], len(period))
    return Rows(Features.fit(np.zeros((len(y), 1))), y, period=np.asarray(period))


def visit(rows, shares, n_periods=12):
    """Batches of four rows, by step and fold, given the anomalous rows' shares of the loss."""
    shares = np.reshape(shares, (len(shares), -1))
    folds = [rows] * shares.shape[1]
    order = DynamicScale(folds, 4, np.random.default_rng(0), tau=0.3, n_periods=n_periods)
    batches = []
    for share in shares:
        batches.append(order.next_rows())
        order.observe(7 * torch.tensor(np.c_[share / 2, 1 - share, share / 2])[:, :, None])
    return np.array(batches)


@pytest.mark.parametrize(
    ("shares", "periods"),
    [
        ([0.29, 0.29, 0.29, 0.29], [3, 5, 8, 3]),
        ([0.31, 0.31, 0.31, 0.31], [3, 3, 3, 5]),
        ([0.9, 0.0, 0.9, 0.9, 0.9, 0.9], [3, 3, 5, 5, 5, 8]),
    ],
    ids=["under tau", "until used up", "both"],
)
def test_the_period_moves_on_under_tau_or_when_used_up_and_not_otherwise(shares, periods):
    rows = timed_rows([8, 3, 5] * 12)
    assert [set(rows.period[batch[0]]) for batch in visit(rows, shares)] == [{p} for p in periods]


def test_each_fold_follows_its_own_losses():
    rows = timed_rows([0, 1] * 12)
    assert rows.period[visit(rows, [[0.9, 0.1]] * 2)[1, :, 0]].tolist() == [0, 1]


@pytest.mark.parametrize("timed", [True, False])
def test_a_period_resumes_where_it_was_left(timed):
    rows = timed_rows([0, 1, 2] * 12)
    batches = visit(rows if timed else replace(rows, period=None), [0.0] * 9, n_periods=3)
    assert sorted(batches.ravel()) == list(range(36))


def test_many_times_merge_into_consecutive_periods():
    batches = visit(timed_rows(np.arange(24)), [0.0] * 3, n_periods=3)
    assert (batches[:, 0] // 8).tolist() == [[0] * 4, [1] * 4, [2] * 4]


@pytest.mark.parametrize("dynamic_scale", [True, False])
def test_periods_reach_training_only_under_dynamic_scale(dynamic_scale, make_rows):
    rows, learner = make_rows(), Auditor(epochs=1, dynamic_scale=dynamic_scale)
    first, second = (
        learner.fit_folds([Fold(replace(rows, period=period))], TWO)[0].predict_proba(rows.X)
        for period in (np.arange(400), np.arange(400)[::-1])
    )
    assert np.allclose(first, second) != dynamic_scale


@pytest.mark.parametrize("transformer", [True, False])
@pytest.mark.parametrize(
    ("channel", "spatial", "maps"),
    [(True, False, {"channels"}), (False, True, {"attention"}), (False, False, set())],
)
def test_switches_give_the_baselines(channel, spatial, maps, transformer, folds):
    predictor, _ = Auditor(
        epochs=3, channel_attention=channel, spatial_attention=spatial, transformer=transformer
    ).fit_folds(folds, TWO)
    assert set(predictor.inspect(folds[0].watch.X)) == maps
    assert any("attention" in name for name in predictor.weights) == transformer
    assert predictor.curves[-1, 0] < predictor.curves[0, 0]

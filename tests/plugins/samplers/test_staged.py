import math
import time
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from automl_core import Context, Fold, InputError, Panel, panels_of
from automl_plugins.samplers.bagging import BalancedBagging
from automl_plugins.samplers.cascade import Cascade
from automl_plugins.samplers.self_paced import SelfPaced

STAGED = [Cascade, BalancedBagging, SelfPaced]


def answers(rows, wrong=()):
    """Probabilities that are right except on the `wrong` rows."""
    n_classes = rows.y.max() + 1
    predicted = rows.y.copy()
    predicted[list(wrong)] = (predicted[list(wrong)] + 1) % n_classes
    return np.eye(n_classes)[predicted]


def fit(sampler, learner, rows, watch=None, **context):
    context = Context(n_classes=learner.tables[0].shape[1], **context)
    return sampler.wrap(learner).fit_folds([Fold(rows, watch)], context)[0]


def test_cascade_deletes_a_constant_step_and_ends_balanced(numbered, spy):
    rows = numbered(103, 10, 30)
    staged = fit(Cascade(n_stages=5), spy(answers(rows)), rows)
    assert staged.counts.T.tolist() == [[103, 79, 55, 31, 10], [10] * 5, [30, 25, 20, 15, 10]]


def test_cascade_closes_only_its_share_of_the_gap(numbered, spy):
    rows = numbered(110, 10)
    staged = fit(Cascade(n_stages=3, balance=0.5), spy(answers(rows)), rows)
    assert staged.counts.tolist() == [[110, 10], [85, 10], [60, 10]]


def test_cascade_deletes_only_majority_rows_that_the_latest_stage_got_right(numbered, spy):
    rows = numbered(200, 20)
    rng = np.random.default_rng(0)
    mistakes = [rng.choice(220, 80, replace=False) for _ in range(4)]
    learner = spy(*(answers(rows, wrong) for wrong in mistakes))
    fit(Cascade(n_stages=5), learner, rows)
    for (before, after), wrong in zip(pairwise(learner.row_numbers()), mistakes, strict=True):
        deleted = np.setdiff1d(before, after)
        assert set(after) < set(before)
        assert not np.isin(deleted, wrong).any()
        assert (rows.y[deleted] == 0).all()


def test_cascade_carries_a_shortfall_to_the_next_stage(numbered, spy):
    rows = numbered(100, 10)
    learner = spy(answers(rows, wrong=range(95)), answers(rows))
    assert fit(Cascade(n_stages=4), learner, rows).counts[:, 0].tolist() == [100, 95, 40, 10]


def test_cascade_stays_unbalanced_when_too_few_rows_are_right(numbered, spy):
    rows = numbered(100, 10)
    staged = fit(Cascade(n_stages=4), spy(answers(rows, wrong=range(60))), rows)
    assert staged.counts[-1].tolist() == [60, 10]


def test_cascade_balances_to_the_smallest_class_that_the_fold_has(numbered, spy):
    rows = numbered(50, 0, 10)
    assert fit(Cascade(), spy(answers(rows)), rows).counts[-1].tolist() == [10, 0, 10]


def test_gmean_weights_come_from_rows_that_no_stage_saw_and_never_from_watch(numbered, spy):
    rows = numbered(200, 50)
    tables = [answers(rows), answers(rows, range(0, 250, 2)), answers(rows, range(200, 250))]
    learner = spy(*tables)
    lying_watch = replace(rows, y=1 - rows.y)
    staged = fit(Cascade(n_stages=3, weighting="gmean"), learner, rows, lying_watch)

    unseen = np.setdiff1d(np.arange(250), np.concatenate(learner.row_numbers()))
    assert np.bincount(rows.y[unseen]).tolist() == [40, 10]
    recalls = [[t[unseen[rows.y[unseen] == c], c].mean() for c in (0, 1)] for t in tables]
    gmeans = np.sqrt(np.prod(recalls, axis=1))
    np.testing.assert_allclose(staged.weights, gmeans / gmeans.sum())
    np.testing.assert_allclose(staged.predict_proba(rows.X), np.average(tables, 0, gmeans))
    np.testing.assert_array_equal(staged.stage_proba(rows.X), tables)


@pytest.mark.parametrize("sizes", [(50, 10), (2, 1)])
def test_gmean_weights_are_equal_when_nothing_tells_the_stages_apart(numbered, spy, sizes):
    rows = numbered(*sizes)
    learner = spy(answers(rows, wrong=np.flatnonzero(rows.y)))
    assert fit(Cascade(n_stages=2, weighting="gmean"), learner, rows).weights.tolist() == [0.5] * 2


def test_bagging_draws_a_fresh_balanced_sample_each_time(numbered, spy):
    rows = numbered(200, 10, 50)
    learner = spy(answers(rows))
    staged = fit(BalancedBagging(n_stages=4), learner, rows)
    assert staged.counts.tolist() == [[10, 10, 10]] * 4
    assert len({tuple(set(numbers)) for numbers in learner.row_numbers()}) == 4


def test_self_paced_shares_follow_the_mean_error_of_the_stages_so_far(numbered, spy):
    rows = numbered(1000, 100)
    hard = np.arange(1100) < 200
    learner = spy(answers(rows, np.flatnonzero(hard)), answers(rows))
    staged = fit(SelfPaced(n_stages=4), learner, rows)
    assert staged.counts.tolist() == [[100, 100]] * 4
    for stage, numbers in list(enumerate(learner.row_numbers()))[1:]:
        alpha, error = math.tan(math.pi / 2 * stage / 4), 1 / stage
        share = (1 / (error + alpha)) / (1 / (error + alpha) + 1 / alpha)
        assert hard[numbers].sum() == pytest.approx(100 * share, abs=1)


def test_self_paced_fills_up_from_other_bins_when_one_runs_out(numbered, spy):
    rows = numbered(1000, 100)
    learner = spy(answers(rows, wrong=range(3)))
    assert fit(SelfPaced(n_stages=2), learner, rows).counts[-1].tolist() == [100, 100]
    assert {0, 1, 2} < set(learner.row_numbers()[-1])


@pytest.mark.parametrize("kind", STAGED)
def test_each_stage_trains_all_folds_with_its_share_of_the_time(numbered, spy, kind):
    rows = numbered(60, 20)
    folds = [Fold(rows.take(slice(start, None, 2)), rows) for start in (0, 1)]
    learner, start = spy(answers(rows)), time.monotonic()
    kind(n_stages=3).wrap(learner).fit_folds(folds, Context(n_classes=2, deadline=start + 6e5))
    shares = [(context.deadline - start) / 6e5 for _, context in learner.calls]
    assert shares == pytest.approx([1 / 3, 1 / 2, 1], abs=0.01)
    assert len({context.seed for _, context in learner.calls}) == 3
    assert all(fold.watch is rows for folds, _ in learner.calls for fold in folds)
    for fold in (0, 1):
        assert (np.concatenate(learner.row_numbers(fold)) % 2 == fold).all()


@pytest.mark.parametrize("kind", STAGED)
def test_no_stage_starts_past_the_deadline(numbered, spy, kind):
    rows = numbered(60, 20)
    staged = fit(kind(), spy(answers(rows)), rows, deadline=time.monotonic() - 1)
    assert staged.weights.tolist() == [1.0]


def test_panels_show_the_stages_and_the_last_model(numbered, spy):
    rows = numbered(40, 10)
    staged = fit(Cascade(n_stages=2), spy(answers(rows, range(45, 50)), answers(rows)), rows)
    staged = replace(staged, stages=(staged.stages[0], Shown()))
    sizes, scores, inner = panels_of(staged, rows, ["ok", "fraud"])
    assert (sizes.values, sizes.columns) == ([[40, 10], [10, 10]], ["ok", "fraud"])
    assert scores.columns == ["Weight", "G-mean", "Recall of ok", "Recall of fraud"]
    np.testing.assert_allclose(scores.values, [[0.5, 0.5**0.5, 1, 0.5], [0.5, 0, 1, 0]])
    assert inner.title == "Masks (last stage)"


class Shown:
    def predict_proba(self, X):
        return np.tile([1.0, 0.0], (len(X), 1))

    def panels(self, rows, classes):
        return [Panel(title="Masks", kind="heatmap", values=[[1]], rows=["a"], columns=["b"])]


@pytest.mark.parametrize(
    ("kind", "params", "message"),
    [
        (Cascade, {"n_stages": 1}, "from 2 up, not 1"),
        (Cascade, {"weighting": "auc"}, "'uniform' or 'gmean'"),
        (BalancedBagging, {"balance": 2}, "balance must be from 0"),
        (SelfPaced, {"n_bins": 0}, "n_bins must be 1 or more"),
    ],
)
def test_bad_settings_are_refused(kind, params, message):
    with pytest.raises(InputError, match=message):
        kind(**params)

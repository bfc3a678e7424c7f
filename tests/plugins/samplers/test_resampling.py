from dataclasses import replace

import numpy as np
import pytest

from automl_core import Context, Features, Fold, Rows
from automl_core.adapters import build_sampler
from automl_core.space import nearest_point
from automl_plugins.builtin import automl_samplers

SPECS = {spec.name: spec for spec in automl_samplers()}


@pytest.fixture
def sample(spy):
    """The rows that a built-in sampler hands to its model last."""

    def run(name, rows, **params):
        n_classes = rows.y.max() + 1
        learner = spy(np.full((len(rows), n_classes), 1 / n_classes))
        sampler = build_sampler(SPECS[name], nearest_point(SPECS[name].space, params))
        sampler.wrap(learner).fit_folds([Fold(rows)], Context(n_classes=n_classes))
        return learner.calls[-1][0][0].train

    return run


def overlapping(*sizes, gap=0.3):
    y = np.repeat(np.arange(len(sizes)), sizes)
    native = np.random.default_rng(0).normal(size=(len(y), 3)) + gap * y[:, None]
    native[:, 0] = 0
    return Rows(Features.fit(native.astype(np.float32)), y)


@pytest.mark.parametrize(
    ("name", "balance", "expected"),
    [
        ("random_under", 1.0, [10, 10, 10]),
        ("random_under", 0.5, [40, 10, 20]),
        ("near_miss", 1.0, [10, 10, 10]),
        ("random_over", 1.0, [160, 160, 160]),
        ("smote", 1.0, [160, 160, 160]),
        ("smote", 0.5, [160, 40, 80]),
        ("borderline_smote", 1.0, [160, 160, 160]),
        ("none", None, [160, 10, 40]),
    ],
)
def test_balance_sets_the_class_sizes(sample, name, balance, expected):
    assert (
        np.bincount(sample(name, overlapping(160, 10, 40), balance=balance).y).tolist() == expected
    )


@pytest.mark.parametrize("name", SPECS)
@pytest.mark.parametrize("sizes", [(40, 1), (40, 2, 1), (41, 40), (20, 20), (30, 0, 6)])
def test_tiny_missing_and_nearly_equal_classes_all_survive(sample, name, sizes):
    rows = overlapping(*sizes)
    assert set(sample(name, rows).y) == set(rows.y)


def test_adasyn_grows_a_class_to_about_the_largest(sample):
    assert np.bincount(sample("adasyn", overlapping(160, 20)).y)[1] == pytest.approx(160, abs=10)


@pytest.mark.parametrize("name", ["tomek", "smote_enn"])
def test_cleaning_drops_common_rows_where_the_classes_overlap(sample, name):
    assert 0 < (sample(name, overlapping(160, 40)).y == 0).sum() < 160


@pytest.mark.parametrize(("balance", "ratio"), [(1.0, 1.0), (0.5, 3.0)])
def test_class_weight_builds_on_the_users_weights(sample, balance, ratio):
    rows = overlapping(60, 10)
    rows = replace(rows, weight=np.concatenate([np.tile([1.0, 2.0], 30), np.ones(10)]))
    weighted = sample("class_weight", rows, balance=balance)
    common, rare = weighted.class_totals(2)
    assert common / rare == pytest.approx(ratio)
    assert weighted.weight[1] == pytest.approx(2 * weighted.weight[0])
    assert weighted.weight.mean() == pytest.approx(1)


def test_adasyn_leaves_a_class_with_no_hard_row_as_it_is(sample):
    y = np.repeat([0, 1, 2], [100, 20, 20])
    native = np.random.default_rng(0).normal(size=(len(y), 3)) + 50 * (y == 2)[:, None]
    sizes = np.bincount(sample("adasyn", Rows(Features.fit(native), y), balance=1.0).y)
    assert sizes[1] > 80
    assert sizes[2] == 20

"""A large batch is predicted through leaf masks, and a small one by LightGBM. They must agree."""

import numpy as np
import pytest

from automl_core import Context, Features, Fold, Rows
from automl_plugins.models.lightgbm import LightGBM

LEVELS = [0, 0, 0, 40, 2]


def table(rows, seed):
    rng = np.random.default_rng(seed)
    numbers = rng.normal(size=(rows, 3)).round(1)
    native = np.column_stack([numbers, rng.integers(40, size=rows), rng.integers(2, size=rows)])
    signal = numbers.sum(axis=1) + native[:, 3] % 3 + native[:, 4] + rng.normal(size=rows)
    native[rng.random(rows) < 0.2, 0] = np.nan
    return native.astype(np.float32), signal


@pytest.mark.parametrize(
    ("n_classes", "params"),
    [
        (2, {"num_leaves": 8}),
        (3, {"num_leaves": 33, "min_data_in_leaf": 2}),
        (3, {"num_leaves": 16, "min_gain_to_split": 30}),  # Some trees are a single leaf.
        (2, {"num_leaves": 100, "min_data_in_leaf": 2}),
        (2, {"zero_as_missing": True}),
        (2, {"boosting": "rf", "bagging_fraction": 0.5}),
        (2, {"sigmoid": 2.0}),
    ],
)
def test_a_row_gets_the_same_in_a_large_batch(n_classes, params):
    native, signal = table(1500, seed=0)
    y = np.digitize(signal, np.quantile(signal, [0.7, 0.9][: n_classes - 1]))
    X = Features.fit(native, LEVELS)
    (model,) = LightGBM(rounds=10, **params).fit_folds(
        [Fold(Rows(X, y))], Context(n_classes=n_classes)
    )
    new, _ = table(4000, seed=1)
    new[np.random.default_rng(2).random(new.shape) < 0.05] = np.nan
    in_parts = [model.predict_proba(X.like(part)) for part in np.split(new, 4)]
    np.testing.assert_allclose(model.predict_proba(X.like(new)), np.vstack(in_parts), atol=1e-12)

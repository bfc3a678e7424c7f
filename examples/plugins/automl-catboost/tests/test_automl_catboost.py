import time

import numpy as np
import pytest
from automl_catboost import automl_models

from automl_core import Context, Features, Fold, Rows
from automl_core.testing import parametrize_with_checks

pytest.importorskip("catboost")


@parametrize_with_checks(automl_models())
def test_conforms(check):
    check()


def fit(deadline=None):
    """Three folds of a table whose class is the parity of a category, with a tenth flipped."""
    rng = np.random.default_rng(0)
    codes = rng.integers(20, size=600)
    native = np.column_stack([codes, rng.normal(size=600)]).astype(np.float32)
    rows = Rows(Features.fit(native, [20, 0]), (codes + (rng.random(600) < 0.1)) % 2)
    part = np.arange(600) % 3
    folds = [Fold(rows.take(part != each), rows.take(part == each)) for each in range(3)]
    learner = automl_models()[0].load()(depth=2, learning_rate=0.3, l2_leaf_reg=3.0)
    return folds, learner.fit_folds(folds, Context(n_classes=2, deadline=deadline))


def test_categories_are_native_and_the_folds_share_a_round():
    folds, predictors = fit()
    assert len({each.model.tree_count_ for each in predictors}) == 1
    assert predictors[0].model.get_cat_feature_indices() == [0]
    watch = folds[0].watch
    assert (predictors[0].predict_proba(watch.X).argmax(axis=1) == watch.y).mean() > 0.8


def test_a_deadline_that_has_passed_leaves_one_round():
    _, predictors = fit(deadline=time.monotonic() - 1)
    assert [each.model.tree_count_ for each in predictors] == [1, 1, 1]

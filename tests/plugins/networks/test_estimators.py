import doctest

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from automl_core import InputError
from automl_plugins import AttentionAuditor, LLTClassifier, ResNetClassifier
from automl_plugins.networks import estimators

SMALL = [
    ResNetClassifier(epochs=4, width=16, n_blocks=1, learning_rate=0.03, random_state=0),
    LLTClassifier(epochs=2, n_stages=2, n_steps=1, learning_rate=0.05, random_state=0),
    AttentionAuditor(epochs=3, random_state=0),
]
EXCEPTIONS = {
    "check_sample_weight_equivalence_on_dense_data": "Repeated rows fall into other batches.",
}


@parametrize_with_checks(SMALL, expected_failed_checks=lambda estimator: EXCEPTIONS)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_docstring_examples():
    result = doctest.testmod(estimators)
    assert result.attempted and not result.failed


@pytest.fixture(scope="module")
def table(make_rows):
    rows = make_rows(600)
    return pd.DataFrame(rows.X.native, columns=list("abcde")), np.array(["ok", "odd"])[rows.y]


def test_llt_is_a_cascade_of_networks_that_show_their_masks(table):
    X, y = table
    model = LLTClassifier(n_stages=2, epochs=6, random_state=0).fit(X, y)
    (odd, ok), last = model.stage_counts_
    assert ok > odd and last.tolist() == [odd, odd]
    np.testing.assert_allclose(model.stage_predict_proba(X).mean(axis=0), model.predict_proba(X))
    np.testing.assert_allclose(model.step_masks(X).sum(axis=2), np.ones((600, 3)))
    assert not np.allclose(model.step_masks(X, stage=0), model.step_masks(X))
    np.testing.assert_allclose(model.row_importances(X).mean(axis=0), model.feature_importances_)
    assert model.feature_importances_.argmax() == 0


def test_the_auditor_takes_dates_and_shows_each_rows_attention(table):
    X, y = table
    days = pd.date_range("2024-01-01", periods=600)
    attention = AttentionAuditor(epochs=2, random_state=0).fit(X, y, period=days).attention(X)
    assert attention.shape == X.shape
    assert 0 < attention.min() < attention.max() < 1
    assert attention.std(axis=0).min() > 0
    with pytest.raises(InputError, match="spatial_attention=True"):
        AttentionAuditor(epochs=1, spatial_attention=False).fit(X, y).attention(X)


@pytest.mark.parametrize(("fraction", "n_curves"), [(0.3, 2), (0, 1)])
def test_the_residual_network_holds_out_rows_on_request(fraction, n_curves, table):
    model = ResNetClassifier(epochs=3, validation_fraction=fraction, random_state=0).fit(*table)
    assert model.loss_curves_.shape == (3, n_curves)

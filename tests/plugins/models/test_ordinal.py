import numpy as np
import pytest
from scipy.special import expit

from automl_core import Context, Features, Fold, Rows
from automl_plugins.models.lightgbm import LightGBM
from automl_plugins.models.ordinal import OrdinalLightGBM, OrdinalSplines

CUTS = np.array([0.0, 1.5, 3.0, 4.0])


@pytest.fixture(scope="module")
def grades():
    """A fold of a proportional odds model, and its watched rows' true probabilities."""
    rng = np.random.default_rng(0)
    native = rng.normal(size=(2400, 6)).astype(np.float32)
    score = native[:, :4] @ (1.0, 0.7, 0.5, 0.3)
    y = np.digitize(score + rng.logistic(size=len(score)), CUTS)
    truth = np.diff(expit(CUTS - score[:, None]), axis=1, prepend=0, append=1)
    rows = Rows(Features.fit(native), y)
    return Fold(rows.take(slice(1200)), rows.take(slice(1200, None))), truth[1200:]


def error(learner, grades):
    fold, truth = grades
    (predictor,) = learner.fit_folds([fold], Context(n_classes=5))
    return np.abs(predictor.predict_proba(fold.watch.X) - truth).mean()


def test_the_linear_model_recovers_proportional_odds(grades):
    assert error(OrdinalSplines(segments=0, C=10.0), grades) < 0.02


def test_a_booster_that_knows_the_order_comes_nearer_the_truth(grades):
    ordinal, plain = (error(each(num_leaves=6), grades) for each in (OrdinalLightGBM, LightGBM))
    assert ordinal < plain

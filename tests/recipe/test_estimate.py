import numpy as np
import pytest
from scipy import stats

from automl_core.components.registry import Registry
from automl_core.components.scoring import Predictions
from automl_core.recipe.estimate import Bootstrap
from automl_core.recipe.goal import load_metric


def interval(name, y, scores, threshold=0.5):
    rows = Predictions(y, np.c_[1 - scores, scores], 1 * (scores > threshold), np.ones(len(y)))
    metric = load_metric(Registry.discover(), name, 1)
    return Bootstrap(np.arange(len(y)), np.ones(len(y))).estimate([metric], rows)[name]


def sample(rare, others, distance, seed=0):
    y = np.repeat([1, 0], [rare, others])
    return y, stats.norm.cdf(np.random.default_rng(seed).normal(distance * (y - 0.5)))


@pytest.mark.parametrize("distance", [1.0, 3.8])
def test_with_sixty_rare_rows_the_interval_of_auc_is_near_delongs(distance):
    y, scores = sample(60, 2000, distance)
    wins = scores[y == 1, None] > scores[y == 0]
    error = np.sqrt(sum(each.var(ddof=1) / len(each) for each in (wins.mean(0), wins.mean(1))))
    found = interval("auc", y, scores)
    assert found["value"] - found["low"] == pytest.approx(1.96 * error, rel=0.2, abs=0.002)


@pytest.mark.parametrize("distance", [1.0, 12.0])
def test_the_interval_of_recall_is_near_jeffreys_even_when_all_are_found(distance):
    y, scores = sample(60, 500, distance)
    hits = (scores[y == 1] > 0.5).sum()
    low = stats.beta.ppf(0.025, hits + 0.5, 60 - hits + 0.5)
    assert interval("recall", y, scores)["low"] == pytest.approx(low, abs=0.02)


def test_the_interval_of_f1_is_as_wide_as_f1_varies_between_small_samples():
    """The number of rare rows is a matter of chance too, and F1 depends on it."""
    rare = np.random.default_rng(0).binomial(300, 0.15, 500)
    samples = [sample(n, 300 - n, 0.6, seed) for seed, n in enumerate(rare)]
    values = [2 * y[s > 0.5].sum() / (y.sum() + (s > 0.5).sum()) for y, s in samples]
    widths = [e["high"] - e["low"] for e in (interval("f1", *each) for each in samples[:5])]
    assert np.mean(widths) == pytest.approx(3.92 * np.std(values), rel=0.12)

import numpy as np

from automl_core.recipe.blend import Price, greedy_weights


def truths(*skills):
    """Per model, the probability that it gives each row's true class. Their errors differ."""
    noise = np.random.default_rng(0).normal(size=(len(skills), 20_000))
    return 1 / (1 + np.exp(-np.array(skills)[:, None] - 0.1 * noise))


def weights(truth, costs):
    price = Price(least_gain=0.0, per_doubling=0.003, costs=dict(enumerate(costs)))
    return greedy_weights(truth, np.ones(truth.shape[1]), price, range(len(costs))).tolist()


def test_of_two_models_that_are_nearly_as_good_the_quick_one_is_kept():
    truth = truths(2.005, 2.0)
    assert weights(truth, [1, 1])[0] > 0
    assert weights(truth, [500, 1]) == [0, 1]


def test_a_slow_model_that_is_clearly_better_is_kept():
    assert weights(truths(2.2, 2.0), [500, 1]) == [1, 0]

"""A peer's decision rule, tuned on its own validation predictions."""

from collections.abc import Callable

import numpy as np

_POWERS = np.linspace(0, 1.5, 16)
_STEPS = (np.linspace(-3, 3, 61), np.linspace(-0.3, 0.3, 13))


def tuned_weights(
    y: np.ndarray, proba: np.ndarray, metric: Callable[[np.ndarray, np.ndarray], float]
) -> np.ndarray:
    """A weight for each class's probability. With two classes that is a threshold.

    It starts from the best power of 1 / class frequency, and then moves one class at a time.
    """

    def score(weights: np.ndarray) -> float:
        return metric(y, (proba * weights).argmax(axis=1))

    frequency = np.bincount(y, minlength=proba.shape[1]).clip(1)
    weights = max((frequency**-power for power in _POWERS), key=score)
    for steps in _STEPS:
        for one in np.eye(len(weights))[1:]:
            smallest_first = sorted(steps, key=abs)
            weights = max((weights * np.exp(step * one) for step in smallest_first), key=score)
    return weights

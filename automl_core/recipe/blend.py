"""Choose how much each model counts."""

import numpy as np

_STEPS = 20


def greedy_weights(truth: np.ndarray, weight: np.ndarray, least_gain: float) -> np.ndarray:
    """Forward selection with replacement (Caruana et al., 2004), by log loss.

    `truth` has a row per candidate: the probability that it gave to each row's true class.
    A member costs prediction time, so those that lower the loss by under `least_gain` are dropped.
    """
    truth, weight = truth.astype(np.float32).clip(1e-9), (weight / weight.sum()).astype(np.float32)
    picks, total = np.zeros(len(truth)), np.zeros(truth.shape[1], np.float32)
    for _ in range(_STEPS):
        best = np.argmax(np.log(total + truth) @ weight)
        picks[best] += 1
        total += truth[best]

    def loss(picks: np.ndarray) -> float:
        return float(-np.log((picks / picks.sum()).astype(np.float32) @ truth) @ weight)

    allowed = loss(picks) * (1 + least_gain)
    while np.count_nonzero(picks) > 1:
        without = [picks * (np.arange(len(picks)) != member) for member in np.flatnonzero(picks)]
        smaller = min(without, key=loss)
        if loss(smaller) > allowed:
            break
        picks = smaller
    return picks / picks.sum()

"""Net benefit, which a decision curve shows (Vickers and Elkin, 2006)."""

import numpy as np

from automl_core.validation.sample import Sample, Z


def net_benefit(
    event: np.ndarray, risk: np.ndarray, thresholds: np.ndarray, sample: Sample
) -> np.ndarray:
    """Three rows, the value and its interval's ends, with a column per threshold.

    Someone who acts from a risk of `t` up holds a false alarm to cost `t / (1 - t)` of what a
    found event gains. The net benefit is the mean gain of a row.
    """
    gains = ((risk >= t) * np.where(event, 1, -t / (1 - t)) for t in thresholds)
    value, error = np.array([sample.mean(gain) for gain in gains]).T
    return np.array([value, value - Z * error, value + Z * error])

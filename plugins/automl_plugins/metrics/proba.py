"""Metrics of probabilities: the positive class's column with two classes, a matrix with more."""

from collections.abc import Callable

import numpy as np

from automl_core import Sweep

type Weights = np.ndarray | None


def _one_against_rest(
    metric: Callable[[np.ndarray, np.ndarray, np.ndarray], float],
    y: np.ndarray,
    proba: np.ndarray,
    weight: Weights,
) -> float:
    weight = np.ones(len(y)) if weight is None else weight
    present = np.flatnonzero(np.bincount(y, weight))
    if len(present) < 2:
        raise ValueError("the rows hold only one class")
    if proba.ndim == 1:
        return float(metric(y == 1, proba, weight))
    return float(np.mean([metric(y == c, proba[:, c], weight) for c in present]))


def _dot(first: np.ndarray, second: np.ndarray) -> float:
    """Not `@`: after it BLAS's threads spin, on the cores that other resamples are scored on."""
    return np.einsum("i,i", first, second)


def _area_under_roc(positive: np.ndarray, score: np.ndarray, weight: np.ndarray) -> float:
    sweep = Sweep.of(score, positive, weight)
    hits, alarms = sweep.hits, sweep.alarms
    area = hits[0] * alarms[0] + _dot(hits[1:] + hits[:-1], np.diff(alarms))
    return area / (2 * hits[-1] * alarms[-1])


def _average_precision(positive: np.ndarray, score: np.ndarray, weight: np.ndarray) -> float:
    sweep = Sweep.of(score, positive, weight)
    hits, precision = sweep.hits, sweep.precision
    return (hits[0] * precision[0] + _dot(np.diff(hits), precision[1:])) / hits[-1]


def _squared_error(positive: np.ndarray, score: np.ndarray, weight: np.ndarray) -> float:
    return np.average((score - positive) ** 2, weights=weight)


def auc(y: np.ndarray, proba: np.ndarray, sample_weight: Weights = None) -> float:
    return _one_against_rest(_area_under_roc, y, proba, sample_weight)


def mean_average_precision(
    y: np.ndarray, proba: np.ndarray, sample_weight: Weights = None
) -> float:
    return _one_against_rest(_average_precision, y, proba, sample_weight)


def brier(y: np.ndarray, proba: np.ndarray, sample_weight: Weights = None) -> float:
    return _one_against_rest(_squared_error, y, proba, sample_weight)


def log_loss(y: np.ndarray, proba: np.ndarray, sample_weight: Weights = None) -> float:
    given = np.where(y == 1, proba, 1 - proba) if proba.ndim == 1 else proba[np.arange(len(y)), y]
    return float(np.average(-np.log(given.clip(np.finfo(float).eps)), weights=sample_weight))

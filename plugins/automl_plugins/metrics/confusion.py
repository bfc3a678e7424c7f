"""Metrics of a confusion matrix, whose rows are the true class and columns the predicted one.

With two classes the positive one is the second. Means over more leave out classes with no rows.
"""

import numpy as np


def _share(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return part / np.maximum(whole, 1e-300)


def _present(confusion: np.ndarray) -> np.ndarray:
    present = confusion.sum(axis=1) > 0
    if present.sum() < 2:
        raise ValueError("the rows hold only one class")
    return present


def _positive_or_mean(values: np.ndarray, confusion: np.ndarray) -> float:
    present = _present(confusion)
    return float(values[1] if len(values) == 2 else values[present].mean())


def _recalls(confusion: np.ndarray) -> np.ndarray:
    return _share(confusion.diagonal(), confusion.sum(axis=1))


def _specificities(confusion: np.ndarray) -> np.ndarray:
    false_alarms = confusion.sum(axis=0) - confusion.diagonal()
    return (1 - _share(false_alarms, confusion.sum() - confusion.sum(axis=1))).clip(0)


def gmean(confusion: np.ndarray) -> float:
    recalls = _recalls(confusion)[_present(confusion)]
    return float((recalls ** (1 / len(recalls))).prod())


def gmean_ovr(confusion: np.ndarray) -> float:
    per_class = np.sqrt(_recalls(confusion) * _specificities(confusion))
    return float(per_class[_present(confusion)].mean())


def f1(confusion: np.ndarray) -> float:
    sizes = confusion.sum(axis=0) + confusion.sum(axis=1)
    return _positive_or_mean(_share(2 * confusion.diagonal(), sizes), confusion)


def accuracy(confusion: np.ndarray) -> float:
    return float(confusion.trace() / confusion.sum())


def balanced_accuracy(confusion: np.ndarray) -> float:
    return float(_recalls(confusion)[_present(confusion)].mean())


def mcc(confusion: np.ndarray) -> float:
    shares = confusion / confusion.sum()
    actual, flagged = shares.sum(axis=1), shares.sum(axis=0)
    spread = (1 - actual @ actual) * (1 - flagged @ flagged)
    return float((shares.trace() - actual @ flagged) / np.sqrt(spread)) if spread > 1e-14 else 0.0


def kappa(confusion: np.ndarray) -> float:
    """Cohen's kappa with quadratic weights: a grade that is two off costs four times as much."""
    _present(confusion)
    grades = np.arange(len(confusion))
    costs = np.subtract.outer(grades, grades) ** 2
    by_chance = confusion.sum(axis=1) @ costs @ confusion.sum(axis=0) / confusion.sum()
    return float(1 - (costs * confusion).sum() / by_chance)


def precision(confusion: np.ndarray) -> float:
    return _positive_or_mean(_share(confusion.diagonal(), confusion.sum(axis=0)), confusion)


def recall(confusion: np.ndarray) -> float:
    return _positive_or_mean(_recalls(confusion), confusion)


def specificity(confusion: np.ndarray) -> float:
    return _positive_or_mean(_specificities(confusion), confusion)

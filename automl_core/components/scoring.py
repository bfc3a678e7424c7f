"""One way to call any metric, whatever it takes."""

import math
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from automl_core.errors import describe
from automl_core.learning import draw_by_weight
from automl_core.specs import MetricSpec
from automl_core.system.cores import core_count
from automl_core.system.signatures import parameters_of

# For a function that takes no weights: enough repeated rows to stand in for them.
_ROWS_FOR_WEIGHTS = 20_000


@dataclass(frozen=True, eq=False)
class Predictions:
    """True classes, probabilities and decisions for some rows.

    `count` is how many rows each stands for, whatever the user's weights. By default it is one.
    `stake` is its `--miss-cost`.
    """

    y: np.ndarray
    proba: np.ndarray
    decided: np.ndarray
    weight: np.ndarray
    count: np.ndarray | None = None
    stake: np.ndarray | None = None

    def take(self, rows: np.ndarray) -> Self:
        count, stake = (None if each is None else each[rows] for each in (self.count, self.stake))
        y, proba, decided = self.y[rows], self.proba[rows], self.decided[rows]
        return type(self)(y, proba, decided, self.weight[rows], count, stake)

    def scaled(self, factors: np.ndarray) -> Self:
        """As if each row occurred so many times as often."""
        count = factors if self.count is None else self.count * factors
        return replace(self, weight=self.weight * factors, count=count)

    @property
    def unweighted(self) -> Self:
        return replace(self, weight=np.ones(len(self.y)) if self.count is None else self.count)

    @cached_property
    def confusion(self) -> np.ndarray:
        """Rows are the true class and columns the predicted one."""
        n = self.proba.shape[1]
        return np.bincount(self.y * n + self.decided, self.weight, n * n).reshape(n, n)


@dataclass(frozen=True)
class Metric:
    """A metric of a task. With two classes its function sees the `positive` one as 1.

    One that `counts_rows` ignores the user's weights.
    """

    spec: MetricSpec
    positive: int = 1
    counts_rows: bool = False

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def sign(self) -> int:
        """Multiply by this, and more is better."""
        return 1 if self.spec.maximize else -1

    def __call__(self, rows: Predictions) -> float:
        rows = rows.unweighted if self.counts_rows else rows
        if self.spec.takes == "confusion":
            return self.of_confusion(rows.confusion)
        second = rows.proba if self.spec.takes == "proba" else rows.decided
        y = rows.y
        if rows.proba.shape[1] == 2:
            y = (y == self.positive).astype(int)
            second = second[:, self.positive] if second.ndim == 2 else 1 * (second == self.positive)
        return self._weighted(y, second, rows.weight)

    def of_confusion(self, confusion: np.ndarray) -> float:
        """The value of a metric that takes labels or a confusion matrix."""
        if len(confusion) == 2 and self.positive == 0:
            confusion = confusion[::-1, ::-1]
        if self.spec.takes == "confusion":
            return float(self._function(confusion))
        true, predicted = np.nonzero(confusion > 0)
        return self._weighted(true, predicted, confusion[true, predicted])

    def _weighted(self, y: np.ndarray, second: np.ndarray, weight: np.ndarray) -> float:
        if self._takes_weights:
            return float(self._function(y, second, sample_weight=weight))
        if np.any(weight != 1):
            rows = draw_by_weight(weight, min(round(weight.sum()), len(y) + _ROWS_FOR_WEIGHTS))
            y, second = y[rows], second[rows]
        return float(self._function(y, second))

    @cached_property
    def _function(self) -> Callable[..., float]:
        return self.spec.load()

    @cached_property
    def _takes_weights(self) -> bool:
        return "sample_weight" in parameters_of(self._function)


@dataclass(frozen=True)
class Scores:
    """A metric that cannot be computed has no value, and a reason instead."""

    values: dict[str, float]
    reasons: dict[str, str]


def score(metrics: Iterable[Metric], rows: Predictions) -> Scores:
    scores = Scores({}, {})
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        for metric in metrics:
            try:
                value = metric(rows)
            except Exception as error:
                scores.reasons[metric.name] = describe(error)
                continue
            if math.isfinite(value):
                scores.values[metric.name] = value
            else:
                scores.reasons[metric.name] = "it is undefined for these rows"
    return scores


def on_all_cores[Scored](scorer: Callable[[Any], Scored], items: Iterable[Any]) -> list[Scored]:
    """Sorting and summing release the GIL. Only a few `items` are drawn at a time."""
    import joblib  # Workers import this module, and start sooner without it.

    # Threads that each silence warnings would restore one another's filters, not the caller's.
    with warnings.catch_warnings(action="ignore"):
        return joblib.Parallel(core_count(), require="sharedmem")(
            map(joblib.delayed(scorer), items)
        )


def class_rates(confusion: np.ndarray) -> dict[str, np.ndarray]:
    """Each class against the rest. A rate with nothing to count is NaN."""
    right, actual, flagged = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    with np.errstate(all="ignore"):
        recall = right / actual
        specificity = 1 - (flagged - right) / (confusion.sum() - actual)
        return {
            "recall": recall,
            "specificity": specificity,
            "precision": right / flagged,
            "gmean": np.sqrt(recall * specificity.clip(0)),
        }

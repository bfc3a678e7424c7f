"""The interfaces that components implement.

A model trains a list of folds, and a sampler turns one model into another.
"""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Protocol, Self

import numpy as np

from automl_core.features import Features


@dataclass(frozen=True, eq=False)
class Rows:
    """Labelled rows.

    Attributes:
        y: Class codes from 0.
        period: Under `--order`, the rank of each row's time.
        unit: Rows with one number (a group, or pasted copies) belong on one side of any split.
        time: Under `--order`, each row's time as float64: for dates, seconds since 1970.
        gap: How long a label takes to be known. A row may use those with `time + gap` below its
            own time.
    """

    X: Features
    y: np.ndarray
    weight: np.ndarray | None = None
    period: np.ndarray | None = None
    unit: np.ndarray | None = None
    time: np.ndarray | None = None
    gap: float = 0.0

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: np.ndarray | slice) -> Self:
        optional = (self.weight, self.period, self.unit, self.time)
        weight, period, unit, times = (None if a is None else a[rows] for a in optional)
        return type(self)(self.X.take(rows), self.y[rows], weight, period, unit, times, self.gap)

    def class_totals(self, n_classes: int) -> np.ndarray:
        """The weight of each class; its number of rows when there are no weights."""
        return np.bincount(self.y, self.weight, n_classes).astype(float)

    def reweighted(self, factors: np.ndarray) -> Self:
        """These rows with each class's weights multiplied by its factor."""
        weight = factors[self.y] * (1.0 if self.weight is None else self.weight)
        return replace(self, weight=weight / weight.mean())


@dataclass(frozen=True, eq=False)
class Fold:
    """`watch` holds validation rows, only to pick one stopping round that all folds share.

    It is `None` where there is nothing to hold out: such a fold stops when the watched ones do,
    as the fold of all rows does under `--order`. A training set may lack a class.
    """

    train: Rows
    watch: Rows | None = None

    def matched_watch(self, n_classes: int) -> Rows | None:
        """`watch`, weighted to the class shares of `train`, so its loss suits any sampler."""
        if self.watch is None:
            return None
        wanted, held = self.train.class_totals(n_classes), self.watch.class_totals(n_classes)
        return self.watch.reweighted((wanted + 1e-9) / np.maximum(held, 1e-9))


@dataclass(frozen=True, kw_only=True)
class Context:
    """`deadline` is a `time.monotonic()` value at which iterative models stop, if there is one."""

    n_classes: int
    seed: int = 0
    threads: int = 1
    device: str = "cpu"  # "auto" leaves the choice to the model.
    deadline: float | None = None

    @property
    def seconds_left(self) -> float:
        return math.inf if self.deadline is None else self.deadline - time.monotonic()

    def share(self, fraction: float) -> Self:
        """A context for one of several fits, with that fraction of the time left."""
        if self.deadline is None:
            return self
        return replace(self, deadline=time.monotonic() + fraction * self.seconds_left)


@dataclass(frozen=True, kw_only=True)
class Panel:
    """A matrix of numbers for the report. As `lines`, each column is a curve over the rows."""

    title: str
    kind: Literal["heatmap", "lines", "table"]
    values: Sequence[Sequence[float]]
    rows: Sequence[str]
    columns: Sequence[str]
    row_title: str = ""
    caption: str = ""


class Predictor(Protocol):
    """A fitted model, which must pickle. It may add `panels(rows, classes) -> list[Panel]`."""

    def predict_proba(self, X: Features) -> np.ndarray:
        """One column for each of the context's classes, even those that training lacked."""
        ...


class Learner(Protocol):
    def fit_folds(self, folds: Sequence[Fold], context: Context) -> list[Predictor]:
        """One predictor per fold, each trained on that fold's `train` rows alone."""
        ...


class Sampler(Protocol):
    def wrap(self, learner: Learner) -> Learner:
        """A learner that trains `learner` on other rows or weights, once or many times."""
        ...


def panels_of(predictor: Predictor, rows: Rows, classes: Sequence[str]) -> list[Panel]:
    """What a predictor shows in the report, given held-out rows and the classes' names."""
    return list(predictor.panels(rows, classes)) if hasattr(predictor, "panels") else []


class Stopper:
    """Decides when all folds of an iterative model stop, and which round they keep.

    A round of its own for each fold would be tuned to the rows that score that fold.
    """

    def __init__(self, context: Context, patience: float, tolerance: float = 1e-4) -> None:
        self._context = context
        self._patience = patience
        self._tolerance = tolerance
        self._best_loss = math.inf
        self.best_round = 0

    def should_stop(self, rounds: int, loss: float | None) -> bool:
        """Report the folds' mean watch loss after so many rounds; `None` if nothing is watched."""
        if loss is None or not self.best_round or loss < self._best_loss * (1 - self._tolerance):
            self._best_loss = math.inf if loss is None else loss
            self.best_round = rounds
        return rounds - self.best_round >= self._patience or self._context.seconds_left <= 0


def draw_by_weight(weight: np.ndarray, size: int | None = None) -> np.ndarray:
    """Row numbers, each repeated in proportion to its weight, for code that takes no weights."""
    size = size or len(weight)
    edges = np.cumsum(weight, dtype=float)
    return np.searchsorted(edges, (np.arange(size) + 0.5) * (edges[-1] / size))

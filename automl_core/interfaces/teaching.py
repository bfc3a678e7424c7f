"""The interface of a student: a small model that learns a pipeline's probabilities."""

from dataclasses import dataclass, replace
from typing import Protocol, Self

import numpy as np

from automl_core.features import Features
from automl_core.learning import Context, Predictor


@dataclass(frozen=True, eq=False)
class Lesson:
    """Rows with the teacher's probabilities: first real training rows, then made-up ones.

    Attributes:
        real_weight: For each real row, how much of the training table it stands for.
    """

    X: Features
    proba: np.ndarray
    real_weight: np.ndarray

    def __len__(self) -> int:
        return len(self.proba)

    @property
    def real(self) -> Self:
        return self.take(slice(len(self.real_weight)))

    def take(self, rows: slice) -> Self:
        return type(self)(self.X.take(rows), self.proba[rows], self.real_weight[rows])

    def select(self, columns: np.ndarray) -> Self:
        return replace(self, X=self.X.select(columns))


class Student(Protocol):
    """What a `ModelSpec` names as its `student`.

    Its predictor may add `draw(graph, X)`, for `export`: see `Graph`. It may add `equation()`, if
    it is one: see `Equation`.
    """

    def learn(self, lesson: Lesson, context: Context) -> Predictor:
        """A model whose probabilities are near the lesson's, by the context's deadline."""
        ...

    def merits(self, lesson: Lesson, context: Context) -> np.ndarray:
        """Per native column, how much it adds to the others. This is called often: be quick."""
        ...


@dataclass(frozen=True, eq=False)
class Equation:
    """Each class's log-odds, as `intercepts` plus a sum of terms.

    Attributes:
        columns: Per term, its native column.
        levels: Per term, the level's code for which it is 1. It is `VALUE` for a number itself,
            and `GAP` for a term that is 1 where its column has a gap.
        fills: Per term that is a number, what stands in for a gap.
        coefficients: A row per term, and a column per class.
    """

    VALUE, GAP = -1, -2

    columns: np.ndarray
    levels: np.ndarray
    fills: np.ndarray
    coefficients: np.ndarray
    intercepts: np.ndarray

    def terms(self, native: np.ndarray) -> np.ndarray:
        cells = native[:, self.columns].astype(np.float64)
        gaps = np.isnan(cells)
        flags = np.where(self.levels == self.GAP, gaps, cells == self.levels)
        return np.where(self.levels == self.VALUE, np.where(gaps, self.fills, cells), flags)

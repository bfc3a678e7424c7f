"""Linear scores of each class against the rest, for a fold and its inner folds at once.

Multiplying a sparse matrix by forty columns costs little more than by four, so all the models
advance together, by conjugate gradients. Least squares ranks texts as well as logistic regression
does, in fewer steps, and the model that gets these scores turns them into probabilities.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from automl_core import Context, InnerFolds, Rows

_INNER_FOLDS = 4
# Scores stop improving at about 15 steps. Six give most of that, so a deadline leaves those.
_LEAST_STEPS, _MOST_STEPS = 6, 15
_CLASSES_AT_ONCE = 12  # Bounds the memory that many classes need.
_CONSTANT = 0.25  # The square of a column that every row has, which gives the intercept.


class Matrix(Protocol):
    """A row for each training row."""

    def times(self, weights: np.ndarray) -> np.ndarray: ...

    def transposed_times(self, amounts: np.ndarray) -> np.ndarray: ...


@dataclass(frozen=True, eq=False)
class Ridge:
    """
    Attributes:
        weights: Per matrix, a column of weights for each of `classes`, learnt from all rows.
        parts: Per matrix, each row's part of its scores, by models that did not learn its label.
    """

    classes: np.ndarray
    weights: list[np.ndarray]
    parts: list[np.ndarray]


def fit_ridge(matrices: Sequence[Matrix], rows: Rows, C: float, context: Context) -> Ridge:
    """The intercept is left out of the scores, so a row with nothing known of it scores 0."""
    inner = InnerFolds.of(rows, _INNER_FOLDS, context.seed)
    teachers = np.vstack([inner.teachers, np.ones(len(rows), bool)]).T
    weight = teachers * (1 if rows.weight is None else rows.weight[:, None] / rows.weight.mean())
    untaught = inner.teachers.sum(axis=1)[inner.block] == 0
    classes = np.arange(1 if context.n_classes == 2 else 0, context.n_classes)

    weights: list[list[np.ndarray]] = [[] for _ in matrices]
    parts: list[list[np.ndarray]] = [[] for _ in matrices]
    groups = np.array_split(classes, -(-len(classes) // _CLASSES_AT_ONCE))
    for done, group in enumerate(groups):
        problems = _problems(rows.y[:, None] == group, weight)
        amounts = _solve(matrices, *problems, C, context.share(1 / (len(groups) - done)))
        for place, matrix in enumerate(matrices):
            learnt = matrix.transposed_times(amounts)
            weights[place].append(learnt[:, -len(group) :].astype(np.float16))
            scores = matrix.times(learnt).reshape(len(rows), -1, len(group))
            own = scores[np.arange(len(rows)), inner.block]
            parts[place].append(np.where(untaught[:, None], np.nan, own))
    return Ridge(classes, [np.hstack(each) for each in weights], [np.hstack(p) for p in parts])


def _problems(actual: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Targets and row weights, with a column for each model and class."""
    own = weight.T @ actual
    # Halfway to balance, by the square root: full balance overfits a rare class's few rows.
    lift = np.sqrt((weight.sum(axis=0)[:, None] - own + 1) / (own + 1))
    weights = weight[:, :, None] * np.where(actual[:, None], lift, 1)
    targets = np.broadcast_to(2.0 * actual[:, None] - 1, weights.shape)
    flat = (len(actual), -1)
    return targets.reshape(flat).astype(np.float32), weights.reshape(flat).astype(np.float32)


def _solve(
    matrices: Sequence[Matrix], targets: np.ndarray, weights: np.ndarray, C: float, context: Context
) -> np.ndarray:
    """How much of each row goes into each model's weights, which are a sum of rows.

    There are far fewer rows than n-grams, so the steps are cheaper in these terms. Each vector has
    a twin named `..._scores`: the scores of the training rows under it.
    """

    def scores_of(amounts: np.ndarray) -> np.ndarray:
        scores = np.tile(_CONSTANT * amounts.sum(axis=0), (len(amounts), 1))
        for matrix in matrices:
            scores += matrix.times(matrix.transposed_times(amounts))
        return scores

    def dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return np.einsum("ij,ij->j", first, second).clip(0) + np.float32(1e-12)

    amounts, direction, direction_scores = (np.zeros_like(targets) for _ in range(3))
    pull, size = weights * targets, np.ones(targets.shape[1], np.float32)
    for step in range(_MOST_STEPS):
        if step >= _LEAST_STEPS and context.seconds_left <= 0:
            break
        pull_scores = scores_of(pull)
        size, last_size = dot(pull, pull_scores), size
        direction = pull + size / last_size * direction
        direction_scores = pull_scores + size / last_size * direction_scores
        push = weights * direction_scores + direction / np.float32(C)
        length = size / dot(push, direction_scores)
        amounts += length * direction
        pull -= length * push
    return amounts

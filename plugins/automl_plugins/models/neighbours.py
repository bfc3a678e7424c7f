"""Nearest neighbours."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from automl_core import Context, Features, Fold, Predictor, Rows

_CELLS_AT_ONCE = 500_000
# Squared distances closer than this differ only by rounding, which depends on the batch.
_TIE = 1e-8


def squared_distances(rows: np.ndarray, stored: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
    """The distances from `rows` to `stored`, in blocks of rows that fit the processor's cache."""
    stored = stored.astype(np.float64)
    norms = np.einsum("ij,ij->i", stored, stored)
    step = max(1, _CELLS_AT_ONCE // len(stored))
    for start in range(0, len(rows), step):
        block = rows[start : start + step].astype(np.float64)
        distances = (-2 * block) @ stored.T
        distances += norms
        distances += np.einsum("ij,ij->i", block, block)[:, None]
        yield slice(start, start + step), distances


@dataclass(frozen=True, eq=False)
class NeighbourVote:
    """Every row that ties with the k-th nearest votes too, so row order decides nothing.

    One more vote is split by `prior`, so that no class that was seen is ruled out.
    """

    dense: np.ndarray
    y: np.ndarray
    weight: np.ndarray
    prior: np.ndarray
    k: int
    by_distance: bool

    def predict_proba(self, X: Features) -> np.ndarray:
        votes = np.zeros((len(X), len(self.prior)))
        for block, distances in squared_distances(X.dense, self.dense):
            reach = np.partition(distances, self.k - 1, axis=1)[:, [self.k - 1]] + _TIE
            rows, voters = np.divmod(np.flatnonzero(distances <= reach), len(self.y))
            weight = self.weight[voters]
            if self.by_distance:
                weight = weight / np.sqrt(distances[rows, voters].clip(_TIE))
            np.add.at(votes[block], (rows, self.y[voters]), weight)
        shares = votes / votes.sum(axis=1, keepdims=True)
        return (self.k * shares + self.prior) / (self.k + 1)


@dataclass(frozen=True, kw_only=True)
class Neighbours:
    """Each neighbour votes with its row's weight, over its distance if `weights` says so."""

    n_neighbors: int = 5
    weights: Literal["uniform", "distance"] = "uniform"

    def fit_folds(self, folds: Sequence[Fold], context: Context) -> list[Predictor]:
        return [self._store(fold.train, context.n_classes) for fold in folds]

    def _store(self, rows: Rows, n_classes: int) -> NeighbourVote:
        weight = np.ones(len(rows)) if rows.weight is None else rows.weight
        voters = np.flatnonzero(weight)
        totals = rows.class_totals(n_classes)
        return NeighbourVote(
            dense=rows.X.dense[voters],
            y=rows.y[voters],
            weight=weight[voters],
            prior=totals / totals.sum(),
            k=min(self.n_neighbors, len(voters)),
            by_distance=self.weights == "distance",
        )

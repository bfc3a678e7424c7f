"""The rows of all folds as one resident tensor, and the orders in which batches visit them."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from automl_core import Rows
from automl_plugins.networks.layers import Shape


class StackedRows:
    """Each fold's dense inputs beside its targets: one-hot labels times the row's weight.

    A shorter fold repeats its rows with no weight, so an epoch is one pass over every fold.
    """

    def __init__(self, folds: Sequence[Rows], shape: Shape, device: torch.device) -> None:
        self.n_rows = max(len(rows) for rows in folds)
        self._n_inputs = shape.n_inputs
        table = np.zeros((len(folds), self.n_rows, shape.n_inputs + shape.n_classes), np.float32)
        for cells, rows in zip(table, folds, strict=True):
            dense = rows.X.dense
            for start in range(0, self.n_rows, len(rows)):
                cells[start : start + len(rows), : dense.shape[1]] = dense[: self.n_rows - start]
            weight = 1.0 if rows.weight is None else rows.weight / (rows.weight.mean() or 1.0)
            cells[np.arange(len(rows)), shape.n_inputs + rows.y] = weight
        self.class_totals = table[:, :, shape.n_inputs :].sum(axis=1, dtype=float)
        self._table = torch.from_numpy(table).flatten(0, 1).to(device)
        self._starts = np.arange(len(folds))[:, None] * self.n_rows

    def take(self, rows: np.ndarray) -> tuple[Tensor, Tensor]:
        """Inputs and targets, for the same row numbers in every fold or for a line of them each."""
        places = torch.from_numpy((self._starts + rows).ravel()).to(self._table.device)
        batch = self._table.index_select(0, places).view(len(self._starts), rows.shape[-1], -1).mT
        return batch[:, : self._n_inputs], batch[:, self._n_inputs :]


class BatchOrder(Protocol):
    def next_rows(self) -> np.ndarray:
        """The row numbers of the next batch, as `StackedRows.take` wants them."""
        ...

    def observe(self, losses: Tensor) -> None:
        """Hear that batch's losses: `(folds, classes, rows)`, zero except at a row's own class."""
        ...


class Shuffled:
    """Passes over some rows, each in a new order. A pass's last batch is filled from its first."""

    def __init__(self, rows: np.ndarray, batch_size: int, rng: np.random.Generator) -> None:
        self._rows = rows
        self._batch_size = batch_size
        self._rng = rng
        self._waiting: list[np.ndarray] = []

    @property
    def used_up(self) -> bool:
        return not self._waiting

    def next_rows(self) -> np.ndarray:
        if self.used_up:
            n_batches = -(-len(self._rows) // self._batch_size)
            order = self._rng.permutation(self._rows)
            self._waiting = list(np.resize(order, (n_batches, self._batch_size))[::-1])
        return self._waiting.pop()

    def observe(self, losses: Tensor) -> None:
        """A shuffle does not depend on the losses."""


class DynamicScale:
    """Zhang and Li's order: stay in a period while its anomalous rows cause much of the loss.

    A fold moves to its next period when their share of a batch's loss is under `tau`, or when the
    period is used up. The first period follows the last, and each resumes where it was left.
    Every class but the most frequent is anomalous.
    """

    def __init__(
        self,
        folds: Sequence[Rows],
        batch_size: int,
        rng: np.random.Generator,
        *,
        tau: float,
        n_periods: int,
    ) -> None:
        self._periods = [
            [Shuffled(part, batch_size, rng) for part in _periods(rows, n_periods, batch_size, rng)]
            for rows in folds
        ]
        self._normal = [np.bincount(rows.y).argmax() for rows in folds]
        self._tau = tau

    def next_rows(self) -> np.ndarray:
        return np.stack([periods[0].next_rows() for periods in self._periods])

    def observe(self, losses: Tensor) -> None:
        by_class = losses.detach().sum(2).tolist()
        for periods, normal, loss in zip(self._periods, self._normal, by_class, strict=True):
            if sum(loss) - loss[normal] < self._tau * sum(loss) or periods[0].used_up:
                periods.append(periods.pop(0))


def _periods(rows: Rows, most: int, batch_size: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Row numbers by period, oldest first, or random shards if the rows have no time.

    Where there are too many times, or too few rows to fill a batch for each, neighbours merge.
    """
    most = max(1, min(most, len(rows) // batch_size))
    if rows.period is None:
        return np.array_split(rng.permutation(len(rows)), most)
    _, period, counts = np.unique(rows.period, return_inverse=True, return_counts=True)
    if len(counts) > most:
        middles = np.cumsum(counts) - counts / 2
        period = (middles * most / len(rows)).astype(int)[period]
    return [np.flatnonzero(period == each) for each in np.unique(period)]

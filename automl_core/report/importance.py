"""How much the whole pipeline relies on each column, measured on held-out rows."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from automl_core.components.thinning import thin
from automl_core.interfaces.coded import Coded
from automl_core.pipeline import Pipeline
from automl_core.recipe.heldout import HeldOut
from automl_core.task.task import Task
from automl_core.trials.workbench import Workbench

_PREDICTIONS = 40_000
_ROWS = (400, 2_000)
_MOST_SHUFFLES = 5
_CELLS_A_BATCH = 2_000_000


@dataclass(frozen=True, eq=False)
class Importances:
    """Per original column, the `rise` in class-balanced log loss when it is shuffled."""

    columns: list[str]
    rise: np.ndarray
    error: np.ndarray
    rows: int


@dataclass(frozen=True)
class ShuffleColumns:
    """A job for a worker. `folds` has a pipeline per fold, of that fold's own models."""

    folds: Sequence[Pipeline]

    def __call__(self, bench: Workbench, deadline: float | None) -> Importances:
        return self.measure(bench.task, bench.held, deadline)

    def measure(self, task: Task, held: HeldOut, deadline: float | None = None) -> Importances:
        """Folds that would not end by the `deadline` are left out."""
        rng = np.random.default_rng(0)
        columns = self.folds[0].schema.inputs
        rows = int(np.clip(_PREDICTIONS // len(columns), *_ROWS))
        chosen, _ = thin(held.y, rows, rng)
        shuffles = int(np.clip(_PREDICTIONS // (len(chosen) * len(columns)), 1, _MOST_SHUFFLES))
        measured, rises = [], []
        for fold in np.unique(held.fold[chosen]):
            started = time.monotonic()
            places = chosen[held.fold[chosen] == fold]
            pool = np.flatnonzero(held.fold == fold)
            chances = held.multiplicity[pool] / held.multiplicity[pool].sum()
            donors = held.row[rng.choice(pool, shuffles * len(places), p=chances)]
            own = np.tile(places, shuffles)
            rise = _rises(
                self.folds[fold], task.coded, held.row[own], donors, held.y[own], held.shares
            )
            measured.append(places)
            rises.append(rise.reshape(len(columns), shuffles, -1).mean(axis=1))
            if deadline is not None and 2 * time.monotonic() - started > deadline:
                break
        places, rise = np.concatenate(measured), np.concatenate(rises, axis=1)
        y, weight = held.y[places], held.weight[places]
        weight = weight / np.bincount(y, weight).clip(1e-12)[y]
        weight /= weight.sum()
        mean = rise @ weight
        return Importances(columns, mean, np.sqrt((rise - mean[:, None]) ** 2 @ weight**2), len(y))


def _rises(
    model: Pipeline,
    table: Coded,
    rows: np.ndarray,
    donors: np.ndarray,
    y: np.ndarray,
    shares: np.ndarray,
) -> np.ndarray:
    """Per original column and row, the loss with the donor's value less the loss with its own."""
    sources = model.schema.sources

    def losses(swaps: np.ndarray) -> np.ndarray:
        times, swapped = len(swaps), np.repeat(swaps, len(rows), axis=0)
        variants = table.mixed(np.tile(rows, times), np.tile(donors, times), swapped, sources)
        balanced = (model.proba_of(variants) / shares).reshape(times, len(y), -1)
        return -np.log((balanced[:, np.arange(len(y)), y] / balanced.sum(axis=2)).clip(1e-9))

    swaps = np.array(model.schema.inputs)[:, None] == np.array(sources)
    size = max(1, _CELLS_A_BATCH // (len(rows) * len(sources)))
    shuffled = [losses(swaps[start : start + size]) for start in range(0, len(swaps), size)]
    return np.concatenate(shuffled) - losses(np.zeros_like(swaps[:1]))

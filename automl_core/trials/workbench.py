"""What a worker keeps between trials: the task, and its folds already encoded."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from automl_core.components.thinning import thin
from automl_core.features import Encoder, Features
from automl_core.learning import Fold, Rows
from automl_core.recipe.goal import Goal
from automl_core.recipe.heldout import HeldOut
from automl_core.task.task import Task

# Enough to see where the loss turns. Watching more would cost as much as training.
_MOST_WATCHED_ROWS = 8_000
_SIZES_CACHED = 2
_BATCH_ROWS = 50_000


def training_sets(task: Task) -> list[np.ndarray]:
    """The training rows of each fold model of a trial.

    Under `--order` no fold has seen the newest rows, so one more model trains on all of them. It
    stops at the round that the others pick, and is the one that the pipeline keeps.
    """
    sets = [task.split(number)[0] for number in range(task.n_folds)]
    return [*sets, np.arange(len(task.y))] if task.ordered else sets


@dataclass(frozen=True)
class Folds:
    """`kept` has, per fold, the share of each class's training rows that thinning left."""

    folds: list[Fold]
    kept: list[np.ndarray]


@dataclass(eq=False)
class Workbench:
    """Small enough to send to each worker, which maps the task's arrays from `task_folder`."""

    task_folder: Path
    held: HeldOut
    encoders: list[Encoder]
    goal: Goal
    seed: int
    device: str
    _folds: dict[int | None, Folds] = field(default_factory=dict)

    @cached_property
    def task(self) -> Task:
        return Task.load(self.task_folder)

    def folds(self, max_rows: int | None) -> Folds:
        if max_rows not in self._folds:
            if len(self._folds) == _SIZES_CACHED:
                del self._folds[next(iter(self._folds))]
            self._folds[max_rows] = self._build_folds(max_rows)
        return self._folds[max_rows]

    def validation(self, fold: int) -> Iterator[Features]:
        """The features of the held-out rows that one fold predicts, in batches."""
        rows = self.held.row[self.held.fold == fold]
        for start in range(0, len(rows), _BATCH_ROWS):
            yield Features(self.task.X[rows[start : start + _BATCH_ROWS]], self.encoders[fold])

    def _build_folds(self, max_rows: int | None) -> Folds:
        built = Folds([], [])
        for number, train in enumerate(training_sets(self.task)):
            rng = np.random.default_rng([self.seed, number])
            kept = np.ones(self.task.n_classes)
            if max_rows is not None and len(train) > max_rows:
                places, shares = thin(self.task.y[train], max_rows, rng)
                train, kept[: len(shares)] = train[places], shares
            rows = self.task.rows(train, self.encoders[number])
            built.folds.append(Fold(_read_only(rows), self._watch(number, rng)))
            built.kept.append(kept)
        return built

    def _watch(self, number: int, rng: np.random.Generator) -> Rows | None:
        held = self.held
        places = np.flatnonzero(held.fold == number)
        if not len(places):
            return None
        chosen, kept = thin(held.y[places], _MOST_WATCHED_ROWS, rng)
        places = places[chosen]
        rows = self.task.rows(held.row[places], self.encoders[number])
        weight = held.weight[places] / kept[held.y[places]]
        return _read_only(replace(rows, weight=None if np.all(weight == 1) else weight))


def _read_only(rows: Rows) -> Rows:
    """Later trials use these arrays too, so a component that writes to one must fail."""
    for array in (rows.X.native, rows.y, rows.weight):
        if array is not None:
            array.flags.writeable = False
    return rows

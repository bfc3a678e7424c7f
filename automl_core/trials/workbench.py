"""What a worker keeps between trials: the task, and its folds already encoded."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from automl_core.components.thinning import thin
from automl_core.features import Encoder, Features
from automl_core.learning import Context, Fold, Rows
from automl_core.recipe.goal import Goal
from automl_core.recipe.heldout import HeldOut
from automl_core.task.task import Task, cache_of
from automl_core.trials.steps import FoldColumns, Step

# Validation rows that early stopping may look at. These are enough to show when the loss stops
# falling, and predicting more in every round would cost as much as training.
_MOST_WATCHED_ROWS = 8_000
# What a worker keeps in memory: sets of folds, and the columns of feature steps.
_FOLDS_KEPT, _STEPS_KEPT = 2, 6
_CELLS_TO_KEEP_ONE = 50_000_000  # Past so many in its folds, or 400 MB, it keeps one set.
_BATCH_ROWS, _BATCH_CHARACTERS = 50_000, 5_000_000

# Per feature step of a trial, and per fold, the columns that it adds.
Added = Sequence[Sequence[FoldColumns]]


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
    _folds: dict[Any, Folds] = field(default_factory=dict)
    _columns: dict[str, list[FoldColumns]] = field(default_factory=dict)

    @cached_property
    def task(self) -> Task:
        return Task.load(self.task_folder)

    def columns(self, step: Step, deadline: float | None) -> list[FoldColumns]:
        """Per fold, what a feature step adds. Workers that need the same step divide its folds."""
        context = Context(
            n_classes=self.task.n_classes, seed=self.seed, device=self.device, deadline=deadline
        )

        def fit(number: int) -> FoldColumns:
            places = self._training_rows(number, step.max_rows)[0]
            rows = _read_only(self.task.rows(places, self.encoders[number]))
            return FoldColumns.fit(step, places, rows, partial(self._held_out, number), context)

        jobs = {(step.key, number): partial(fit, number) for number in range(len(self.encoders))}
        fit_all = partial(cache_of(self.task_folder).results, jobs)
        return _recent(self._columns, step.key, fit_all, _STEPS_KEPT)

    def folds(self, max_rows: int | None, added: Added = ()) -> Folds:
        """`max_rows` must be no more than each of the added steps learnt from."""
        key = (max_rows, *(each[0].name for each in added))
        rows = sum(len(fold.train) for each in self._folds.values() for fold in each.folds)
        most = _FOLDS_KEPT if rows * len(self.task.levels) < _CELLS_TO_KEEP_ONE else 1
        return _recent(self._folds, key, partial(self._build_folds, max_rows, added), most)

    def validation(self, fold: int, added: Added = ()) -> Iterator[Features]:
        """The features of the held-out rows that one fold predicts, in batches."""
        done = 0
        for X in self._held_out(fold):
            batch, done = slice(done, done + len(X)), done + len(X)
            yield X.append(*(each[fold].of_held(batch) for each in added))

    def _held_out(self, fold: int) -> Iterator[Features]:
        rows = self.held.row[self.held.fold == fold]
        table = self.task.coded
        size = min(_BATCH_ROWS, 1 + int(_BATCH_CHARACTERS / (1 + table.characters)))
        for start in range(0, len(rows), size):
            yield table.take(rows[start : start + size]).view(self.encoders[fold])

    def _training_rows(self, number: int, max_rows: int | None) -> tuple[np.ndarray, np.ndarray]:
        """A fold's training rows, and the share of each class that thinning left."""
        train, kept = self.task.training_sets[number], np.ones(self.task.n_classes)
        if max_rows is not None and len(train) > max_rows:
            rng = np.random.default_rng([self.seed, number])
            places, shares = thin(self.task.y[train], max_rows, rng)
            train, kept[: len(shares)] = train[places], shares
        return train, kept

    def _build_folds(self, max_rows: int | None, added: Added) -> Folds:
        built = Folds([], [])
        for number, encoder in enumerate(self.encoders):
            train, kept = self._training_rows(number, max_rows)
            rows = self.task.rows(train, encoder)
            X = rows.X.append(*(each[number].of_training(train) for each in added))
            built.folds.append(Fold(_read_only(replace(rows, X=X)), self._watch(number, added)))
            built.kept.append(kept)
        return built

    def _watch(self, number: int, added: Added) -> Rows | None:
        held = self.held
        places = np.flatnonzero(held.fold == number)
        if not len(places):
            return None
        rng = np.random.default_rng([self.seed, number])
        chosen, kept = thin(held.y[places], _MOST_WATCHED_ROWS, rng)
        places = places[chosen]
        rows = self.task.rows(held.row[places], self.encoders[number])
        X = rows.X.append(*(each[number].of_held(chosen) for each in added))
        weight = held.weight[places] / kept[held.y[places]]
        return _read_only(replace(rows, X=X, weight=None if np.all(weight == 1) else weight))


def _recent(kept: dict[Any, Any], key: Any, build: Callable[[], Any], most: int) -> Any:
    """`kept[key]`, built if need be in place of what was used longest ago."""
    while key not in kept and len(kept) >= most:
        del kept[next(iter(kept))]
    kept[key] = kept.pop(key) if key in kept else build()
    return kept[key]


def _read_only(rows: Rows) -> Rows:
    """Later trials use these arrays too, so a component that writes to one must fail."""
    for array in (rows.X.native, rows.y, rows.weight):
        if array is not None:
            array.flags.writeable = False
    return rows

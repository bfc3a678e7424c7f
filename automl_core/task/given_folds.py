"""Folds that the user made, by `cv=` or `--fold-column`. They are kept exactly, or refused."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from automl_core.errors import InputError
from automl_core.settings import Settings
from automl_core.table.cells import GAPS, spellings
from automl_core.table.numbers import level_key
from automl_core.task.folds import TRAINS_ONLY
from automl_core.task.source import Source

# Every trial trains a model for each fold. More is a column of identifiers, or leave-one-out.
MOST_FOLDS = 100


class Split(NamedTuple):
    """Two masks over the table's rows."""

    train: np.ndarray
    validation: np.ndarray


@dataclass(frozen=True, eq=False)
class GivenFolds:
    """`fold` and `trains` are as in `Task`.

    `option` is what gave them. `time` is set if the folds go forward: no two learn from each other.
    """

    option: str
    fold: np.ndarray
    trains: np.ndarray
    time: np.ndarray | None

    @classmethod
    def of(
        cls, source: Source, settings: Settings, splits: Sequence[Split], time: np.ndarray | None
    ) -> Self | None:
        """`None` if the user made none. `time` is each labelled row's, by `--order`."""
        if (cells := source.role("fold_column")) is not None:
            return cls._of_column(cells)
        if settings.given_folds and not splits:
            raise InputError(
                "The earlier run's folds came from cv in Python, and do not fit other rows. "
                "Give cv again, or --fold-column, --order or --folds."
            )
        return cls._of_splits(splits, source.rows, time) if splits else None

    @classmethod
    def _of_column(cls, cells: pd.Series) -> Self:
        """A fold for each value. As in scikit-learn, a row with -1 only trains; so does a gap."""
        places, texts = spellings(cells)
        keys = [level_key(text) for text in texts]
        used = {keys[place] for place in np.unique(places)} - {*GAPS, level_key("-1")}
        if not 2 <= len(used) <= MOST_FOLDS:
            raise InputError(
                f"--fold-column needs from 2 to {MOST_FOLDS} folds, and {cells.name!r} has "
                f"{len(used):,}. To keep rows with one value together, use --group."
            )
        names = sorted(used, key=lambda name: (len(name), name))  # So 2 comes before 10.
        fold = pd.Index(names).get_indexer(keys)[places].astype(np.int32)
        return cls("--fold-column", fold[None], fold != np.arange(len(names))[:, None], None)

    @classmethod
    def _of_splits(
        cls, splits: Sequence[Split], rows: np.ndarray | None, time: np.ndarray | None
    ) -> Self:
        kept = slice(None) if rows is None else rows
        trains, validates = (np.stack(side)[:, kept] for side in zip(*splits, strict=True))
        for side, name in ((trains, "training"), (validates, "validation")):
            if len(empty := np.flatnonzero(~side.any(axis=1))):
                raise InputError(f"Split {empty[0] + 1} of cv has no {name} row with a label.")
        repeats = _count_repeats(validates)
        forward = _forward(trains, validates, time) if repeats == 1 else None
        order, time = forward or (list(range(len(trains))), None)
        trains, validates = trains[order], validates[order]
        by_repeat = validates.reshape(repeats, -1, validates.shape[1])
        fold = np.where(by_repeat.any(axis=1), by_repeat.argmax(axis=1), TRAINS_ONLY)
        return cls("cv", fold.astype(np.int32), trains, time)

    def check(
        self, y: np.ndarray, groups: np.ndarray | None, time: np.ndarray | None, gap: float
    ) -> None:
        """Refuse folds that can score nothing, or that `--group` or `--order` contradicts."""
        if len(np.unique(y[self.fold[0] != TRAINS_ONLY])) < 2:
            raise InputError(
                f"The rows that {self.option} validates are all of one class, so they can score "
                "nothing. Choose folds that hold the rare rows too."
            )
        if groups is not None and self._separates(groups):
            raise InputError(
                f"{self.option} trains and validates on rows of one group. Choose folds that keep "
                "each group whole, as GroupKFold does, or leave out --group."
            )
        if time is not None and not self._follows(time, gap):
            raise InputError(
                "By --order and --gap, cv trains on rows that are not earlier than all that it "
                "validates. Sort the rows by time, change the splits, or leave out cv."
            )

    def notes(self, copies: np.ndarray) -> Iterator[str]:
        """`copies` has a number per row, which pasted copies share."""
        if unscored := np.count_nonzero(self.fold[0] == TRAINS_ONLY):
            rows = self.fold.shape[1]
            yield f"{self.option} never validates {unscored:,} of {rows:,} rows: none is scored."
        if self.time is not None:
            yield (
                "The splits of cv go forward, so they are treated as under --order: the first "
                "only sets the calibration and threshold for later ones, which are scored, and "
                "the saved model learns from all rows."
            )
        if self._separates(copies):
            yield (
                f"{self.option} trains on exact copies of rows that it validates, which may "
                "inflate the scores. Remove the copies, or put each in its original's fold."
            )

    def _splits(self) -> Iterator[Split]:
        per_repeat = len(self.trains) // len(self.fold)
        for number, train in enumerate(self.trains):
            repeat, index = divmod(number, per_repeat)
            yield Split(train, self.fold[repeat] == index)

    def _follows(self, time: np.ndarray, gap: float) -> bool:
        early = (time[train].max() + gap < time[valid].min() for train, valid in self._splits())
        return self.time is not None and all(early)

    def _separates(self, unit: np.ndarray) -> bool:
        return any(np.isin(unit[valid], unit[train]).any() for train, valid in self._splits())


def _count_repeats(validates: np.ndarray) -> int:
    """How many times over the splits validate the same rows, once each."""
    if len(validates) < 2:
        raise InputError(
            "cv needs at least two splits, since the rows of one choose the blend and threshold "
            "that another's score. Split the validation rows in two, or use evaluate on them."
        )
    times = validates.sum(axis=0)
    repeats = int(times.max())
    if len(validates) % repeats == 0 and len(validates) > repeats:
        by_repeat = validates.reshape(repeats, -1, len(times)).sum(axis=1)
        if (by_repeat == (times > 0)).all():
            return repeats
    raise InputError(
        "The splits of cv validate some rows more often than others, as ShuffleSplit does, so "
        "their scores cannot be pooled. Use splits whose validation rows do not overlap, or whole "
        "repeats of them, such as RepeatedStratifiedKFold."
    )


def _forward(
    trains: np.ndarray, validates: np.ndarray, time: np.ndarray | None
) -> tuple[list[int], np.ndarray] | None:
    """If the splits go forward: their order from the earliest, and a time for each row."""
    time = np.arange(trains.shape[1], dtype=np.float64) if time is None else time
    starts = [time[validation].min() for validation in validates]
    if all(time[train].max() < start for train, start in zip(trains, starts, strict=True)):
        return np.argsort(starts).tolist(), time

    # The splits may follow a time that we are not told of.
    earlier = {
        n: np.flatnonzero(validates[:, t].any(axis=1)).tolist() for n, t in enumerate(trains)
    }
    with suppress(CycleError):
        order = list(TopologicalSorter(earlier).static_order())
        if any(earlier.values()):
            steps = np.stack([trains[order], validates[order]], axis=1).reshape(-1, len(time))
            return order, steps.argmax(axis=0).astype(np.float64)  # When a row first takes part.
    return None

"""The coded training table and its folds, which every trial of a run shares."""

import pickle
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from automl_core.features import Encoder
from automl_core.interfaces.coded import Coded
from automl_core.interfaces.texts import Texts
from automl_core.learning import Rows
from automl_core.system.cache import SharedCache
from automl_core.system.files import read_json, write_bytes, write_json

_ARRAYS = (
    "X",
    "y",
    "weight",
    "period",
    "unit",
    "source_row",
    "fold",
    "trains",
    "time",
    "order_day",
    "identity",
)
_RECALL = "recall.pickle"
_PLAIN = (
    "schema",
    "names",
    "levels",
    "labels",
    "class_names",
    "notes",
    "gap",
    "dated",
    "identifier",
    "conventions",
)


@dataclass(frozen=True, eq=False)
class Task:
    """Only arrays and plain data, so that a worker opens it with NumPy alone.

    Attributes:
        schema: The state of the `Schema` that turned the user's columns into `X`.
        names, levels: Per column of `X`, its name and its number of levels (0 for a number).
        labels: The state of the `Labels` that turned the user's labels into `y`.
        class_names: Per class code, the label as text.
        X: The native view, float32.
        period: Under `--order`, the dense rank of each row's time.
        unit: Rows with one number (a group, or pasted copies) are never on both sides of a split.
        source_row: Each row's position in the user's table, from 0.
        fold: Per repeat and row, the fold that validates it. Under `--order` folds are blocks of
            time, and the rows of the earliest, which only train, have -1.
        trains: Where the user made the folds: per fold and row, whether it trains on the row.
        notes: What was left out or looks suspicious, in sentences for the user.
        time: Under `--order`, each row's time as float64.
        gap: How long a label takes to be known, in the unit of `time`.
        dated: Whether `time` counts seconds since 1970, and not the column's own unit.
        conventions: How the training files were written. See `table.trained.Conventions`.
        texts, order_day: What feature plugins read beside `X`. See `Features`.
        identifier, identity: A column whose rows share labels, and a number for each row's value.
        recall: Under `--entity`, the state of the `Recall` that made the last columns of `X`.
    """

    schema: dict[str, Any]
    names: list[str]
    levels: list[int]
    labels: dict[str, Any]
    class_names: list[str]
    X: np.ndarray
    y: np.ndarray
    weight: np.ndarray | None
    period: np.ndarray | None
    unit: np.ndarray
    source_row: np.ndarray
    fold: np.ndarray
    notes: list[str]
    trains: np.ndarray | None = None
    time: np.ndarray | None = None
    gap: float = 0.0
    dated: bool = False
    conventions: str | None = None
    texts: dict[str, Texts] = field(default_factory=dict)
    order_day: np.ndarray | None = None
    identifier: str | None = None
    identity: np.ndarray | None = None
    recall: dict[str, Any] | None = None

    @property
    def n_classes(self) -> int:
        return len(self.class_names)

    @property
    def n_folds(self) -> int:
        """The number of fold models in a trial, over all repeats."""
        return len(self.fold) * self._folds_per_repeat

    @property
    def ordered(self) -> bool:
        return self.period is not None

    @cached_property
    def class_counts(self) -> np.ndarray:
        return np.bincount(self.y, minlength=self.n_classes)

    @cached_property
    def _folds_per_repeat(self) -> int:
        return int(self.fold.max()) + 1

    @property
    def coded(self) -> Coded:
        return Coded(self.X, self.texts, self.order_day)

    def columns(self, names: Sequence[str]) -> np.ndarray:
        """`X` as a pipeline with these native columns reads it. A student may have only a few."""
        return self.X if len(names) == len(self.names) else self.X[:, np.isin(self.names, names)]

    def split(self, number: int) -> tuple[np.ndarray, np.ndarray]:
        """The training and the validation rows of one fold."""
        repeat, index = divmod(number, self._folds_per_repeat)
        fold = self.fold[repeat]
        validated = fold == index
        if self.trains is not None:
            return np.flatnonzero(self.trains[number]), np.flatnonzero(validated)
        if self.time is None:
            return np.flatnonzero(~validated), np.flatnonzero(validated)
        ripe = self.time + self.gap < self.time[validated].min()
        seen_again = np.isin(self.unit, self.unit[validated])
        return np.flatnonzero(ripe & ~seen_again), np.flatnonzero(validated)

    @cached_property
    def training_sets(self) -> list[np.ndarray]:
        """The training rows of each fold model of a trial.

        Under `--order` no fold has seen the newest rows, so one more model trains on all of them.
        It stops at the round that the others pick, and is the one that the pipeline keeps.
        """
        sets = [self.split(number)[0] for number in range(self.n_folds)]
        return [*sets, np.arange(len(self.y))] if self.ordered else sets

    def fit_encoder(self, rows: np.ndarray | None = None) -> Encoder:
        return Encoder.fit(self.X, self.names, self.levels, rows)

    def rows(self, rows: np.ndarray, encoder: Encoder) -> Rows:
        X = self.coded.view(encoder)
        return Rows(X, self.y, self.weight, self.period, self.unit, self.time, self.gap).take(rows)

    def save(self, folder: Path) -> None:
        folder.mkdir()
        plain = {name: getattr(self, name) for name in _PLAIN}
        write_json(folder / "task.json", {**plain, "texts": list(self.texts)})
        for place, texts in enumerate(self.texts.values()):
            texts.save(folder / f"text{place}")
        if self.recall is not None:
            write_bytes(folder / _RECALL, pickle.dumps(self.recall))
        for name in _ARRAYS:
            if (array := getattr(self, name)) is not None:
                np.save(folder / f"{name}.npy", array)

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Arrays are memory-mapped, so all workers on a machine share one copy."""
        paths = {name: folder / f"{name}.npy" for name in _ARRAYS}
        arrays: dict[str, Any] = {
            name: np.asarray(np.load(path, mmap_mode="r")) if path.exists() else None
            for name, path in paths.items()
        }
        if arrays["time"] is None and arrays["period"] is not None:  # Format 1 kept only ranks.
            arrays["time"] = arrays["period"].astype(np.float64)
        plain = read_json(folder / "task.json")
        if (folder / _RECALL).exists():
            plain["recall"] = pickle.loads((folder / _RECALL).read_bytes())
        texts = {
            name: Texts.load(folder / f"text{place}", cache_of(folder))
            for place, name in enumerate(plain.pop("texts", ()))
        }
        return cls(**plain, **arrays, texts=texts)


def cache_of(task_folder: Path) -> SharedCache:
    """Where one machine's workers keep what they work out from the task for each other."""
    return SharedCache(task_folder / "cache")

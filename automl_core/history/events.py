"""The few columns of a table that history reads, as arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from automl_core.history.keys import NO_KEY, combined

UNLABELLED = -1


@dataclass(frozen=True, eq=False)
class Events:
    """Rows of a table, in any order.

    Attributes:
        keys: By entity or category column, each row's key.
        numbers: By column, each row's value, with NaN for a gap.
        label: Class codes, or `UNLABELLED`.
        marks: Keys that tell whether two tables hold the same row. See `EventReader._marks`.
    """

    time: np.ndarray
    keys: Mapping[str, np.ndarray]
    numbers: Mapping[str, np.ndarray]
    label: np.ndarray
    marks: np.ndarray

    def __len__(self) -> int:
        return len(self.time)

    def take(self, rows: np.ndarray | slice) -> Self:
        return type(self)(
            self.time[rows],
            {name: keys[rows] for name, keys in self.keys.items()},
            {name: numbers[rows] for name, numbers in self.numbers.items()},
            self.label[rows],
            self.marks[rows],
        )

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        first = parts[0]
        return cls(
            np.concatenate([part.time for part in parts]),
            {name: np.concatenate([part.keys[name] for part in parts]) for name in first.keys},
            {name: np.concatenate([p.numbers[name] for p in parts]) for name in first.numbers},
            np.concatenate([part.label for part in parts]),
            np.concatenate([part.marks for part in parts]),
        )

    def key_of(self, columns: Sequence[str]) -> np.ndarray:
        """A key that rows share if they agree in these columns; `NO_KEY` if one is a gap."""
        if len(columns) == 1:
            return self.keys[columns[0]]
        keys = combined((self.keys[name] for name in columns), len(self))
        for name in columns:
            keys[self.keys[name] == NO_KEY] = NO_KEY
        return keys

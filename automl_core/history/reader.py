"""From a table to its events, in the same way for training and for every later table."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from automl_core.errors import InputError
from automl_core.history.events import UNLABELLED, Events
from automl_core.history.keys import NO_KEY, combined, keys_of, keys_of_numbers
from automl_core.table import Labels, Schema
from automl_core.table.columns import Column, Date, Number
from automl_core.table.inference import without_values
from automl_core.table.names import listed, match_names
from automl_core.task.timeline import Timeline


@dataclass(frozen=True, kw_only=True, eq=False)
class EventReader:
    """Plain data that a pipeline carries. It holds no cell of the training table.

    Attributes:
        keyed: The entities and the categories, each with the values that `--missing` makes gaps.
        numbers: The numbers that history sums.
        details: The other columns that the pipeline uses.
        serials: Columns that name each row, such as a transaction's number.
    """

    timeline: Timeline
    target: str
    labels: Labels
    keyed: Mapping[str, Sequence[str]]
    numbers: Sequence[Column]
    details: Sequence[Column]
    serials: Sequence[str]

    @cached_property
    def needed(self) -> list[str]:
        return [self.timeline.name, *self.keyed, *(column.name for column in self.numbers)]

    def read(self, frame: pd.DataFrame, marked: bool = True) -> Events:
        """Without `marked`, the events cannot be matched with those of another table."""
        optional = [self.target, *(column.name for column in self.details), *self.serials]
        found = match_names([*self.needed, *optional], frame.columns.tolist())
        if absent := [name for name in self.needed if name not in found]:
            raise InputError(
                f"The table lacks the column{'s' * (len(absent) > 1)} {listed(absent)}, which "
                f"history is made from. It has {listed(frame.columns.tolist())}. Give it the "
                "training table's columns."
            )
        time = self.timeline.read(frame[found[self.timeline.name]])
        keys = {
            name: keys_of(without_values(frame[found[name]], missing))
            for name, missing in self.keyed.items()
        }
        numbers = {each.name: each.encode(frame[found[each.name]])[:, 0] for each in self.numbers}
        label = np.full(len(frame), UNLABELLED, np.int16)
        if self.target in found:
            label[:] = self.labels.encode(frame[found[self.target]])
        marks = np.empty((len(frame), 0), np.uint64)
        if marked:
            read = [*keys.values(), *map(keys_of_numbers, [time, *numbers.values()])]
            marks = self._marks(read, frame, found)
        return Events(time, keys, numbers, label, marks)

    def _marks(
        self, read: list[np.ndarray], frame: pd.DataFrame, found: Mapping[str, str]
    ) -> np.ndarray:
        """Three keys per row: of what history reads, of the details, and of the serials.

        A table need not have the last two. It then gets `NO_KEY`, and is compared without them.
        """
        marks = np.full((len(frame), 3), NO_KEY, np.uint64)
        marks[:, 0] = combined(read, len(frame))
        if all(column.name in found for column in self.details):
            keys = (_cell_keys(column, frame[found[column.name]]) for column in self.details)
            marks[:, 1] = combined((key for each in keys for key in each), len(frame))
        if all(name in found for name in self.serials):
            marks[:, 2] = combined((keys_of(frame[found[n]]) for n in self.serials), len(frame))
        return marks

    def to_state(self) -> dict[str, Any]:
        return vars(self) | {
            "timeline": self.timeline.to_state(),
            "labels": self.labels.to_state(),
            "numbers": Schema(tuple(self.numbers)).to_state(),
            "details": Schema(tuple(self.details)).to_state(),
        }

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        return cls(
            timeline=Timeline.from_state(state["timeline"]),
            target=state["target"],
            labels=Labels.from_state(state["labels"]),
            keyed=state["keyed"],
            numbers=Schema.from_state(state["numbers"]).columns,
            details=Schema.from_state(state["details"]).columns,
            serials=state["serials"],
        )


def _cell_keys(column: Column, cells: pd.Series) -> Iterable[np.ndarray]:
    if isinstance(column, Number | Date):  # They have many spellings.
        return map(keys_of_numbers, column.encode(cells).T)
    return [keys_of(cells)]

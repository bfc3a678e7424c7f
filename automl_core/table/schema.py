"""The user's columns, and how they become the matrix that models train on."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from automl_core.coded import Coded
from automl_core.errors import InputError
from automl_core.table.cells import GAPS, LIKELY_GAPS, fold, spellings
from automl_core.table.columns import KINDS, Column, Date, Number
from automl_core.table.names import listed, match_names
from automl_core.table.raw import order_day, raw_texts

_WORDS_THAT_ARE_NO_ACCIDENT = 20


@dataclass(frozen=True, eq=False)
class Schema:
    """Every column of the training table but the target, in order, used or not.

    `recalled` names the native columns that history adds after these, each with its source.
    """

    columns: tuple[Column, ...]
    recalled: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def inputs(self) -> list[str]:
        """The original columns that are used."""
        return list(dict.fromkeys(self.sources))

    @cached_property
    def names(self) -> list[str]:
        """Per native column, its name."""
        return [name for column in self.columns for name in column.outputs] + [*self.recalled]

    @cached_property
    def levels(self) -> list[int]:
        """Per native column, its number of category levels, or 0 for a number."""
        own = [levels for column in self.columns for levels in column.outputs.values()]
        return own + [0] * len(self.recalled)

    @cached_property
    def sources(self) -> list[str]:
        """Per native column, the original column that it comes from."""
        own = [column.name for column in self.columns for _ in column.outputs]
        return [*own, *self.recalled.values()]

    @cached_property
    def _used(self) -> list[tuple[Column, slice]]:
        used, start = [], 0
        for column in self.columns:
            if width := len(column.outputs):
                used.append((column, slice(start, start + width)))
                start += width
        return used

    def encode(self, frame: pd.DataFrame, rows: np.ndarray | None = None) -> np.ndarray:
        """The native view of a frame, or of its `rows`. Columns are matched by name."""
        found = match_names(self.inputs, frame.columns.tolist())
        if absent := [name for name in self.inputs if name not in found]:
            raise InputError(
                f"The table lacks the column{'s' * (len(absent) > 1)} {listed(absent)}, which the "
                "pipeline was trained on. Add what is missing, with empty cells if need be."
            )
        native = np.empty((len(frame if rows is None else rows), len(self.names)), np.float32)
        native[:, native.shape[1] - len(self.recalled) :] = np.nan  # For a `History` to fill.
        if len(native):
            for column, span in self._used:
                cells = frame[found[column.name]]
                native[:, span] = column.encode(cells if rows is None else cells.iloc[rows])
                if isinstance(column, Number | Date) and len(native) >= _WORDS_THAT_ARE_NO_ACCIDENT:
                    _check_readable(column, cells, native[:, span])
        return native

    def coded(
        self, frame: pd.DataFrame, native: np.ndarray, rows: np.ndarray | None = None
    ) -> Coded:
        """The frame's `native` view, with what feature plugins read beside it."""

        def cells_of(column: Column) -> pd.Series:
            cells = frame[match_names([column.name], frame.columns.tolist())[column.name]]
            return cells if rows is None else cells.iloc[rows]

        return Coded(native, raw_texts(self.columns, cells_of), order_day(self.columns, cells_of))

    def to_state(self) -> dict[str, Any]:
        columns = [_column_state(column) for column in self.columns]
        return {"columns": columns, "recalled": dict(self.recalled)}

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        columns = (dict(column) for column in state["columns"])
        typed = tuple(KINDS[column.pop("kind")](**column) for column in columns)
        return cls(typed, state.get("recalled", {}))


def _check_readable(column: Number | Date, cells: pd.Series, encoded: np.ndarray) -> None:
    """A few words among numbers are gaps, but a column of nothing else has been recoded."""
    if cells.dtype.kind != "O" or not np.isnan(encoded).all():
        return
    places, texts = spellings(cells)
    words = [place for place, text in enumerate(texts) if fold(text) not in GAPS | LIKELY_GAPS]
    varied = len({fold(texts[place]) for place in words}) > 1
    if varied and np.isin(places, words).sum() >= _WORDS_THAT_ARE_NO_ACCIDENT:
        raise InputError(
            f"Column {column.name!r} held {column.kind}s in training, but now has only text such "
            f"as {texts[words[0]][:30]!r}. Write it as the training table did."
        )


def _column_state(column: Column) -> dict[str, Any]:
    values = {each.name: getattr(column, each.name) for each in fields(column)}
    plain = {name: list(each) if isinstance(each, tuple) else each for name, each in values.items()}
    return {"kind": column.kind, **plain}

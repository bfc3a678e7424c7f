"""The user's columns, and how they become the matrix that models train on."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from automl_core.errors import InputError
from automl_core.interfaces.coded import Coded
from automl_core.table.columns import KINDS, Column, Reading
from automl_core.table.intake import Intake
from automl_core.table.names import listed, match_names
from automl_core.table.profile import Gauge, Profile, fit_profiles
from automl_core.table.raw import order_day, raw_texts


@dataclass(frozen=True, eq=False)
class Schema:
    """Every column of the training table but the target, in order, used or not.

    `recalled` names the native columns that history adds after these, each with its source.
    `profiles` has, by name, what each used column was like in training. Format 1 had none.
    """

    columns: tuple[Column, ...]
    recalled: Mapping[str, str] = field(default_factory=dict)
    profiles: Mapping[str, Profile] = field(default_factory=dict)

    @cached_property
    def used(self) -> list[Column]:
        """The columns that have native columns of their own."""
        return [column for column, _ in self._spans]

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
    def _spans(self) -> list[tuple[Column, slice]]:
        used, start = [], 0
        for column in self.columns:
            if width := len(column.outputs):
                used.append((column, slice(start, start + width)))
                start += width
        return used

    @cached_property
    def _profiles(self) -> list[Profile | None]:
        return [self.profiles.get(column.name) for column in self.used]

    @cached_property
    def gauge(self) -> Gauge:
        return Gauge.of(self.used, self._profiles)

    def profiled(self, native: np.ndarray, time: np.ndarray | None = None) -> Self:
        """This schema, with profiles of the training rows. `time` is that of `--order`."""
        profiles = fit_profiles(self.used, native, time)
        return replace(self, profiles={c.name: p for c, p in zip(self.used, profiles, strict=True)})

    def encode(self, frame: pd.DataFrame, rows: np.ndarray | None = None) -> np.ndarray:
        """The native view of the training table, or of its `rows`. New rows go through `read`."""
        return self._encode(frame, rows)[0]

    def read(self, frame: pd.DataFrame, intake: Intake | None = None) -> np.ndarray:
        """The native view of new rows. What does not fit training is refused or warned of.

        With an `intake`, it is only counted there, for the caller to judge.
        """
        # New rows are written, checked and scaled a column at a time, so columns lie together.
        native, readings = self._encode(frame, None, order="F")
        tally = intake or self.intake()
        tally.add(native, readings)
        if intake is None:
            tally.finish()
        return native

    def read_batches(
        self, batches: Iterable[pd.DataFrame], intake: Intake | None = None
    ) -> Iterator[tuple[pd.DataFrame, np.ndarray]]:
        """Each batch with its native view. Together they are judged as one call of `read`."""
        if intake is not None:
            yield from ((batch, self.read(batch, intake)) for batch in batches)
            return
        intake, batches = self.intake(), iter(batches)
        upcoming = next(batches, None)
        while (batch := upcoming) is not None:
            native = self.read(batch, intake)
            # By looking ahead, a file of one batch is refused before any of it is written.
            if (upcoming := next(batches, None)) is None:
                intake.finish()
            else:
                intake.refuse_unreadable(finished=False)
            yield batch, native

    def intake(self) -> Intake:
        return Intake(self.used, self._profiles, self.gauge)

    def _encode(
        self, frame: pd.DataFrame, rows: np.ndarray | None, order: Literal["C", "F"] = "C"
    ) -> tuple[np.ndarray, dict[int, Reading]]:
        """The native view, and by their place among the used columns, those that did not fit."""
        found = match_names(self.inputs, frame.columns.tolist())
        if absent := [name for name in self.inputs if name not in found]:
            raise InputError(
                f"The table lacks the column{'s' * (len(absent) > 1)} {listed(absent)}, which the "
                "pipeline was trained on. Add what is missing, with empty cells if need be."
            )
        native = np.empty(
            (len(frame if rows is None else rows), len(self.names)), np.float32, order
        )
        native[:, native.shape[1] - len(self.recalled) :] = np.nan  # For a `History` to fill.
        readings: dict[int, Reading] = {}
        if not len(native):
            return native, readings
        done = self._fill_ordinary(frame, found, native[0]) if len(frame) == 1 else ()
        for place, (column, span) in enumerate(self._spans):
            if place not in done:
                cells = frame[found[column.name]]
                reading = column.read(cells if rows is None else cells.iloc[rows])
                native[:, span] = reading.values
                if reading.misfits or reading.refusal:
                    readings[place] = reading._replace(values=native[:, span])
        return native, readings

    def _fill_ordinary(
        self, frame: pd.DataFrame, found: Mapping[str, str], native_row: np.ndarray
    ) -> set[int]:
        """Fill in a lone row's ordinary cells, and return their columns' places.

        pandas takes longer to hand over a column than a model takes for a row.
        """
        cells = dict(zip(frame.columns.tolist(), frame.to_numpy(object)[0], strict=True))
        done = set()
        for place, (column, span) in enumerate(self._spans):
            if (value := column.ordinary(cells[found[column.name]])) is not None:
                native_row[span.start] = value
                done.add(place)
        return done

    def coded(
        self, frame: pd.DataFrame, native: np.ndarray, rows: np.ndarray | None = None
    ) -> Coded:
        """The frame's `native` view, with what feature plugins read beside it."""

        def cells_of(column: Column) -> pd.Series:
            cells = frame[match_names([column.name], frame.columns.tolist())[column.name]]
            return cells if rows is None else cells.iloc[rows]

        return Coded(native, raw_texts(self.columns, cells_of), order_day(self.columns, cells_of))

    def to_state(self) -> dict[str, Any]:
        return {
            "columns": [{"kind": column.kind, **_plain(column)} for column in self.columns],
            "recalled": dict(self.recalled),
            "profiles": {name: _plain(profile) for name, profile in self.profiles.items()},
        }

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        columns = (dict(column) for column in state["columns"])
        profiles = {name: Profile(**each) for name, each in state.get("profiles", {}).items()}
        typed = tuple(KINDS[column.pop("kind")](**column) for column in columns)
        return cls(typed, state.get("recalled", {}), profiles)


def _plain(record: Column | Profile) -> dict[str, Any]:
    values = {each.name: getattr(record, each.name) for each in fields(record)}
    return {name: list(each) if isinstance(each, tuple) else each for name, each in values.items()}

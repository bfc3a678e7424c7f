"""Events sorted by entity and time, with running sums, so that any window costs two look-ups."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from automl_core.history.events import Events

# Steps to the scale, which is a tenth of a typical value or less, and to its unit of arcsinh.
_STEPS, _STEPS_SQUASHED = 10_000, 2**26
# A value of more steps is clipped, so that the sum of 100 million of them fits in 63 bits.
_MOST_STEPS = 2**36


class Labelled(NamedTuple):
    """Counts the events that have one of these class codes."""

    classes: tuple[int, ...]

    def of_labels(self, label: np.ndarray) -> np.ndarray:
        wanted = np.zeros(max(self.classes) + 3, np.int8)  # Unlabelled rows read the last place.
        wanted[list(self.classes)] = 1
        return wanted[np.minimum(label, len(wanted) - 2)]

    def of(self, events: Events) -> np.ndarray:
        return self.of_labels(events.label)


class Filled(NamedTuple):
    """Counts the events that have a value for this number."""

    name: str

    def of(self, events: Events) -> np.ndarray:
        return ~np.isnan(events.numbers[self.name])


class Steps(NamedTuple):
    """Adds up a number as whole steps.

    A difference of two running sums of floats would carry the rounding of every row before, and
    one huge value would spoil all later windows. With integers it is exact, even past overflow.
    """

    name: str
    scale: float
    squashed: bool

    def of(self, events: Events) -> np.ndarray:
        scaled = events.numbers[self.name].astype(np.float64) / self.scale
        steps = np.rint(np.arcsinh(scaled) * _STEPS_SQUASHED if self.squashed else scaled * _STEPS)
        return np.where(np.isnan(steps), 0, steps).clip(-_MOST_STEPS, _MOST_STEPS).astype(np.int64)

    def value(self, steps: np.ndarray) -> np.ndarray:
        return self.scale * (np.sinh(steps / _STEPS_SQUASHED) if self.squashed else steps / _STEPS)


type Measure = Labelled | Filled | Steps


def grouped(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct keys in order, and `group * len(keys) + row` for every row, in order."""
    rows = keys.argsort()
    ordered = keys[rows]
    starts = np.ones(len(keys), bool)
    starts[1:] = ordered[1:] != ordered[:-1]
    slots = (starts.cumsum() - 1) * len(keys) + rows
    slots.sort()
    return ordered[starts], slots


@dataclass(frozen=True, eq=False)
class Track:
    """A segment's events, grouped by one key. A place is a position in this order.

    Attributes:
        distinct, slots: As `grouped` gives them. Rows are in order of time, so one search of
            `slots` finds both an entity and a time.
        starts: Per distinct key, its first place.
        sums: By measure, its total before each place. They are made on first use.
    """

    distinct: np.ndarray
    slots: np.ndarray
    starts: np.ndarray
    sums: dict[Measure, np.ndarray] = field(default_factory=dict)

    @classmethod
    def of(cls, keys: np.ndarray) -> Self:
        distinct, slots = grouped(keys)
        return cls(distinct, slots, slots.searchsorted(np.arange(len(distinct)) * len(keys)))

    def rows(self, places: np.ndarray | slice) -> np.ndarray:
        return self.slots[places] % len(self.slots)

    def running(self, measure: Measure, events: Events) -> np.ndarray:
        if measure not in self.sums:
            values = measure.of(events)
            sums = np.zeros(len(values) + 1, np.int64 if values.itemsize > 1 else np.int32)
            np.cumsum(values[self.rows(slice(None))], out=sums[1:])
            self.sums[measure] = sums
        return self.sums[measure]

    def relabelled(
        self, keys: np.ndarray, rows: np.ndarray, old: np.ndarray, new: np.ndarray
    ) -> Self:
        """A copy in which these rows, which have these keys, go from `old` labels to `new`."""
        places = self.slots.searchsorted(self.distinct.searchsorted(keys) * len(self.slots) + rows)
        order = np.argsort(places)
        lengths = np.diff(places[order], prepend=-1, append=len(self.slots))
        sums = dict(self.sums)
        for measure, running in sums.items():
            if isinstance(measure, Labelled):
                change = (measure.of_labels(new) - measure.of_labels(old))[order]
                if change.any():
                    steps = np.cumulative_sum(change, dtype=running.dtype, include_initial=True)
                    sums[measure] = running + np.repeat(steps, lengths)
        return replace(self, sums=sums)


@dataclass(frozen=True, eq=False)
class Segment:
    """Events in order of time. It never changes, so threads and histories can share it."""

    events: Events
    tracks: dict[tuple[str, ...], Track] = field(default_factory=dict)

    @classmethod
    def of(cls, events: Events) -> Self:
        return cls(events.take(np.argsort(events.time, kind="stable")))

    def __len__(self) -> int:
        return len(self.events)

    def track(self, columns: tuple[str, ...]) -> Track:
        if columns not in self.tracks:
            self.tracks[columns] = Track.of(self.events.key_of(columns))
        return self.tracks[columns]

    def relabelled(self, rows: np.ndarray, new: np.ndarray) -> Self:
        """A copy with new labels for some rows. Nothing is sorted again."""
        changed, label = self.events.take(rows), self.events.label.copy()
        label[rows] = new
        tracks = {
            columns: track.relabelled(changed.key_of(columns), rows, changed.label, new)
            for columns, track in dict(self.tracks).items()
        }
        return type(self)(replace(self.events, label=label), tracks)

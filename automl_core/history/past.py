"""What a history plugin may ask. No answer can hold a later row, or a label that is not ripe."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, Self

import numpy as np

from automl_core.history.events import Events
from automl_core.history.index import Filled, Labelled, Measure, Segment, Steps, Track, grouped
from automl_core.history.keys import NO_KEY
from automl_core.task.spans import say_span


@dataclass(frozen=True, kw_only=True)
class Outline:
    """The training table as history knows it.

    Attributes:
        order: The name of the time column.
        dated: Whether times are seconds, and not that column's own unit.
        span: The time from its first row to its last.
        gap: How long a label takes to be known.
        entities: The `--entity` columns.
        categories: Other columns that `Past.of` takes, the most telling first.
        scales: The columns that `Past.number` and `Trail.mean` take, the most telling first, each
            with a power of ten that is small beside its typical value.
        classes: Each class's name, by its code.
        by_rarity: The class codes, from the rarest to the commonest.
    """

    order: str
    dated: bool
    span: float
    gap: float
    entities: Sequence[str]
    categories: Sequence[str]
    scales: Mapping[str, float]
    classes: Sequence[str]
    by_rarity: Sequence[int]

    @property
    def numbers(self) -> list[str]:
        return list(self.scales)

    def say(self, length: float) -> str:
        """A length of time in words, such as `3 hours`."""
        return say_span(length, self.dated)


class Finding(NamedTuple):
    """One new column.

    Attributes:
        source: The user's column that importances and explanations credit it to.
        values: A number per row of the `Past`, or NaN.
        words: What it says about one of those rows, for a person to read.
    """

    name: str
    source: str
    values: np.ndarray
    words: Callable[[int], str]


class HistoryFeature(Protocol):
    """The target of a `FeatureSpec` with `needs="history"`. It must pickle, and keep no rows."""

    def fit(self, past: Past) -> Self:
        """Choose windows and columns, given the past of a sample of the training rows."""
        ...

    def findings(self, past: Past) -> Iterable[Finding]:
        """The same columns in the same order, whichever rows `past` is about."""
        ...


class Past:
    """What came before each of some rows. Their own labels are out of its reach."""

    def __init__(self, outline: Outline, segments: Sequence[Segment], rows: Events) -> None:
        self.outline = outline
        self._segments = segments
        self._rows = rows
        self._cuts: dict[tuple[Segment, float], np.ndarray] = {}

    def __len__(self) -> int:
        return len(self._rows)

    def number(self, name: str) -> np.ndarray:
        """The rows' own values."""
        return self._rows.numbers[name]

    def of(self, *columns: str) -> Trail:
        """For each row, the earlier events that share these columns' values. With none, all."""
        return Trail(self, columns)

    def _cut(self, segment: Segment, age: float) -> np.ndarray:
        """Per row, how many of a segment's events are older than `age`."""
        if (segment, age) not in self._cuts:
            self._cuts[segment, age] = segment.events.time.searchsorted(self._rows.time - age)
        return self._cuts[segment, age]


class Trail:
    """Each row's earlier events of one entity. Every answer has a value per row.

    `within` is a length of time. For labels it ends one gap before the row, and otherwise at the
    row. A row with a gap for its entity gets NaN.
    """

    def __init__(self, past: Past, columns: tuple[str, ...]) -> None:
        self._outline = past.outline
        keys = past._rows.key_of(columns)
        distinct, slots = grouped(keys)
        # Rows are looked up in the index's own order, which is several times faster.
        group, order = np.divmod(slots, len(keys))
        self._time = past._rows.time[order]
        self._back = np.empty_like(order)
        self._back[order] = np.arange(len(order))
        self._nothing = np.where(distinct == NO_KEY, np.nan, 0.0)[group]
        finders = (_Finder.of(past, s, columns, distinct, group, order) for s in past._segments)
        self._finders = [finder for finder in finders if finder is not None]

    def count(self, within: float = math.inf) -> np.ndarray:
        return self._total(None, 0.0, within)[self._back]

    def mean(self, number: str, within: float = math.inf) -> np.ndarray:
        """NaN where no earlier event has a value."""
        return self._average(Steps(number, self._outline.scales[number], False), within)

    def usual(self, number: str, within: float = math.inf) -> np.ndarray:
        """The mean of `arcsinh(value / scale)`, turned back. A few huge values hardly move it."""
        return self._average(Steps(number, self._outline.scales[number], True), within)

    def labels(self, classes: Iterable[int] | None = None, within: float = math.inf) -> np.ndarray:
        """How many ripe labels are of these class codes, or of any."""
        return self._total(self._labelled(classes), self._outline.gap, within)[self._back]

    def since_last(self) -> np.ndarray:
        """The time since the last event, or NaN if there was none."""
        return self._since(None, 0.0)

    def since_label(self, classes: Iterable[int] | None = None) -> np.ndarray:
        """The time since the last event with a ripe label of these classes, or NaN."""
        return self._since(self._labelled(classes), self._outline.gap)

    def _average(self, steps: Steps, within: float) -> np.ndarray:
        filled = self._total(Filled(steps.name), 0.0, within)
        filled[filled == 0] = np.nan
        return steps.value(self._total(steps, 0.0, within) / filled)[self._back]

    def _labelled(self, classes: Iterable[int] | None) -> Labelled:
        return Labelled(tuple(range(len(self._outline.classes)) if classes is None else classes))

    def _total(self, measure: Measure | None, age: float, within: float) -> np.ndarray:
        if not within >= 0:
            raise ValueError(f"within must be a length of time from 0 up, not {within}")
        total: np.ndarray | int = 0
        for finder in self._finders:
            total = total + (finder.before(measure, age) - finder.before(measure, age + within))
        return total + self._nothing

    def _since(self, measure: Labelled | None, age: float) -> np.ndarray:
        latest = np.full(len(self._time), np.nan)
        for finder in self._finders:
            latest = np.fmax(latest, finder.latest(measure, age))
        return (self._time - latest + self._nothing)[self._back]


class _Finder:
    """Where the earlier events of a trail's rows lie in one segment."""

    def __init__(
        self, past: Past, segment: Segment, track: Track, group: np.ndarray, order: np.ndarray
    ) -> None:
        self._past, self._segment, self._track, self._order = past, segment, track, order
        # An entity that the segment lacks is in group -1, where every search ends at place 0.
        self._first_slot = group * len(segment)
        self._places = {math.inf: np.where(group < 0, 0, track.starts[group])}
        self._totals: dict[tuple[Measure, float], np.ndarray] = {}

    @classmethod
    def of(
        cls,
        past: Past,
        segment: Segment,
        columns: tuple[str, ...],
        distinct: np.ndarray,
        group: np.ndarray,
        order: np.ndarray,
    ) -> Self | None:
        """None if the segment has none of these `distinct` keys."""
        track = segment.track(columns)
        nearest = np.minimum(track.distinct.searchsorted(distinct), len(track.distinct) - 1)
        found = track.distinct[nearest] == distinct
        if not found.any():
            return None
        return cls(past, segment, track, np.where(found, nearest, -1)[group], order)

    def _place(self, age: float) -> np.ndarray:
        """Per row, the place just after its entity's events that are older than `age`."""
        if age not in self._places:
            cut = self._past._cut(self._segment, age)[self._order]
            self._places[age] = self._track.slots.searchsorted(self._first_slot + cut)
        return self._places[age]

    def before(self, measure: Measure | None, age: float) -> np.ndarray:
        """The running total at `_place`. With no measure, it counts events."""
        if measure is None:
            return self._place(age)
        if (measure, age) not in self._totals:
            running = self._track.running(measure, self._segment.events)
            self._totals[measure, age] = running[self._place(age)]
        return self._totals[measure, age]

    def latest(self, measure: Labelled | None, age: float) -> np.ndarray:
        """The time of the last event that is older than `age` and that `measure` counts."""
        end = self.before(measure, age)
        if measure is not None:  # The place at which the running total first got so high.
            end = self._track.running(measure, self._segment.events).searchsorted(end)
        time = self._segment.events.time[self._track.rows(end - 1)]
        return np.where(end > self._places[math.inf], time, np.nan)

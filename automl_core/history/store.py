"""The events that a pipeline is given at prediction, from any number of tables."""

import os
import threading
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from automl_core.errors import InputError, warn
from automl_core.history.events import UNLABELLED, Events
from automl_core.history.index import Segment
from automl_core.history.keys import NO_KEY, combined
from automl_core.history.past import Finding, Past
from automl_core.history.recall import Recall
from automl_core.table import as_frame, read_batches
from automl_core.table.trained import Trained

# A segment joins the one before it unless that is this many times as long. A million events then
# lie in at most four segments, and each is sorted again only a few dozen times in each.
_GROWTH = 32
# A shorter segment is indexed in about the time that one more look-up takes.
_FEW_EVENTS = 512
# A longer one is indexed when it is added, so that no prediction has to wait for that.
_SLOW_TO_INDEX = 5_000
# History is stale when it has been silent for this many times the longest lull in training.
_LULLS = 2
# Of the training table's span. With less history, nearly every entity looks new.
_LEAST_SHARE_OF_SPAN = 0.05


class History:
    """Earlier events, indexed for one pipeline. Make one with `Pipeline.history`.

    Threads may predict from it while another adds to it.
    """

    def __init__(self, recall: Recall, trained: Trained, segments: Sequence[Segment] = ()) -> None:
        self.recall = recall
        self._trained = trained
        self._segments = tuple(segments)
        self._holds_data = False
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return sum(map(len, self._segments))

    def __repr__(self) -> str:
        return f"History({len(self):,} events)"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.recall, self._trained, self._segments)

    def copy(self) -> Self:
        """A history that starts as this one is, at no cost, and is added to on its own."""
        return type(self)(self.recall, self._trained, self._segments)

    def checked_for(self, recall: Recall) -> Self:
        if recall is not self.recall and recall.outline != self.recall.outline:
            raise InputError(
                "This history was indexed for another pipeline. Make one with this pipeline's "
                "history() method."
            )
        return self

    def add(self, rows: Any, *, encoding: str | None = None) -> Self:
        """Take new events and late labels, from a table or a file, in any order.

        A row that is here already, equal but for its label, counts once and takes the new label if
        it has one. Equal rows within `rows` are separate events.
        """
        if isinstance(rows, str | os.PathLike):
            verbatim = [self.recall.reader.target]
            options: dict[str, Any] = {"encoding": encoding, "trained": self._trained}
            return self.add_batches(read_batches(Path(rows), None, verbatim, **options))
        return self.add_batches([as_frame(rows)] if len(rows) else [])

    def add_batches(self, batches: Iterable[pd.DataFrame]) -> Self:
        """`add` for one table that is read in parts."""
        parts = [self.recall.reader.read(batch) for batch in batches if len(batch)]
        if parts:
            with self._lock:
                segments = _compacted(_with(self._segments, Events.joined(parts)))
                if len(segments[-1]) >= _SLOW_TO_INDEX:
                    self.recall.prepare(segments[-1])
                self._segments = tuple(segments)
        return self

    def with_data(self, batches: Iterable[pd.DataFrame]) -> Self:
        """A copy for scoring these same batches, each of which may need rows of all the others."""
        other = self.copy().add_batches(batches)
        other._holds_data = True
        return other

    def fill(self, out: np.ndarray, frame: pd.DataFrame) -> None:
        """Write the history columns of a frame's rows into `out`."""
        segments, rows = self._seen_by(frame)
        self._warn_if_lacking(segments, rows)
        self.recall.fill(out, segments, rows)

    def findings(self, rows: Events) -> list[Finding]:
        """The columns, with their words, of events that this history holds."""
        return list(self.recall.findings(self._segments, rows))

    def _seen_by(self, frame: pd.DataFrame) -> tuple[Sequence[Segment], Events]:
        """A frame's own rows are history for its later ones."""
        alone = self._holds_data or len(frame) == 1
        rows = self.recall.reader.read(frame, marked=not alone)
        return (self._segments if alone else _with(self._segments, rows)), rows

    def _warn_if_lacking(self, segments: Sequence[Segment], rows: Events) -> None:
        """The words hold no time of a row, so that a service shows each warning only once."""
        outline, patience = self.recall.outline, _LULLS * self.recall.lull
        table = Past(outline, segments, rows).of()
        start = min((segment.events.time[0] for segment in segments), default=np.inf)
        if not (table.since_last() <= patience)[rows.time > start].all():
            problem = (
                f"The history ends early: some rows have no event in the {outline.say(patience)} "
                "before them, so entities look idle. Add the events in between."
            )
        elif rows.time.max() - start < _LEAST_SHARE_OF_SPAN * outline.span:
            problem = (
                "The history is far shorter than the training table's "
                f"{outline.say(outline.span)}, so entities look new. Add earlier events."
            )
        elif not (table.since_label() <= outline.gap + patience)[
            rows.time - outline.gap > start
        ].all():
            problem = (
                "The history lacks ripe labels: some rows have none from the "
                f"{outline.say(outline.gap + patience)} before them, so scores may be worse than "
                f"estimated. Add the {self.recall.reader.target!r} of earlier events."
            )
        else:
            return
        warn(problem)


def _with(segments: Sequence[Segment], new: Events) -> list[Segment]:
    """These segments, with new labels for the events they hold, and one more for the rest."""
    segments, fresh = list(segments), np.ones(len(new), bool)
    for place, segment in enumerate(segments):
        left = np.flatnonzero(fresh)
        for own, theirs in _twins(segment.events, new.take(left)):
            fresh[left[theirs]] = False
            label = new.label[left[theirs]]
            changed = (label != UNLABELLED) & (label != segment.events.label[own])
            if changed.any():
                segments[place] = segment.relabelled(own[changed], label[changed])
    return [*segments, Segment.of(new.take(fresh))] if fresh.any() else segments


def _twins(old: Events, new: Events) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The rows of each that are the same events, if there are any. `old` is in order of time."""
    if not len(new):
        return
    start, end = old.time.searchsorted([new.time.min(), np.nextafter(new.time.max(), np.inf)])
    own = start + np.flatnonzero(np.isin(old.marks[start:end, 0], new.marks[:, 0]))
    if not len(own):
        return
    own = own[np.argsort(old.label[own] != UNLABELLED, kind="stable")]  # Those that wait go first.
    shared = (old.marks[own] != NO_KEY).all(axis=0) & (new.marks != NO_KEY).all(axis=0)
    _, first, second = np.intersect1d(
        _numbered(old.marks[own][:, shared]), _numbered(new.marks[:, shared]), return_indices=True
    )
    yield own[first], second


def _numbered(marks: np.ndarray) -> np.ndarray:
    """A key per row, which tells the first of some equal rows from the second, and so on."""
    keys = combined(marks.T, len(marks))
    order = np.argsort(keys, kind="stable")
    turn = np.empty(len(keys), np.uint64)
    turn[order] = np.arange(len(keys)) - keys[order].searchsorted(keys[order])
    return keys + turn


def _compacted(segments: list[Segment]) -> list[Segment]:
    kept, size = len(segments) - 1, len(segments[-1])
    while kept and len(segments[kept - 1]) < max(_FEW_EVENTS, _GROWTH * size):
        kept -= 1
        size += len(segments[kept])
    if kept == len(segments) - 1:
        return segments
    return [*segments[:kept], Segment.of(Events.joined([s.events for s in segments[kept:]]))]

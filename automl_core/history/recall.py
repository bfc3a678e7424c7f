"""Making history's columns. This one piece of code serves training, files and single events."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from automl_core.errors import InputError, describe
from automl_core.history.events import Events
from automl_core.history.index import Segment
from automl_core.history.past import Finding, HistoryFeature, Outline, Past
from automl_core.history.reader import EventReader
from automl_core.system import pickling
from automl_core.system.cores import core_count

# Enough for look-ups in order to pay, and few enough for a batch to take some 200 MB.
_BATCH_ROWS = 250_000
_MOST_THREADS = 8


@dataclass(frozen=True, eq=False)
class Recall:
    """All that a pipeline keeps in order to use a history. It holds no event.

    Attributes:
        features: The fitted plugins.
        lull: The longest time without a labelled row in the training table.
    """

    reader: EventReader
    outline: Outline
    features: Sequence[HistoryFeature]
    lull: float

    def findings(self, segments: Sequence[Segment], rows: Events) -> Iterator[Finding]:
        past = Past(self.outline, segments, rows)
        for feature in self.features:
            yield from feature.findings(past)

    def prepare(self, segment: Segment) -> None:
        """Build the running sums that the features ask for, which is otherwise done on use."""
        trial = Segment(segment.events.take(slice(-1, None)))
        for _ in self.findings([trial], trial.events):
            pass

        def build(columns: tuple[str, ...]) -> None:
            track = segment.track(columns)
            for measure in trial.tracks[columns].sums:
                track.running(measure, segment.events)

        _in_threads(build, list(trial.tracks))

    def fill(self, out: np.ndarray, segments: Sequence[Segment], rows: Events) -> None:
        """Write the columns of `rows` into `out`, from the events of `segments`."""
        if len(rows) <= _BATCH_ROWS:
            out[:] = self._columns(segments, rows, out.shape[1])
            return

        def fill_batch(places: np.ndarray) -> None:
            out[places] = self._columns(segments, rows.take(places), out.shape[1])

        for segment in segments:
            self.prepare(segment)
        by_time = np.argsort(rows.time, kind="stable")
        _in_threads(fill_batch, np.split(by_time, range(_BATCH_ROWS, len(rows), _BATCH_ROWS)))

    def _columns(self, segments: Sequence[Segment], rows: Events, width: int) -> np.ndarray:
        columns = np.empty((width, len(rows)), np.float32)
        for column, finding in zip(columns, self.findings(segments, rows), strict=True):
            column[:] = finding.values
        return columns.T

    def to_state(self) -> dict[str, Any]:
        return {
            "reader": self.reader.to_state(),
            "outline": asdict(self.outline),
            "features": pickling.dumps(list(self.features)),
            "lull": self.lull,
        }

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        try:
            features = pickling.loads(state["features"])
        except (ImportError, AttributeError) as error:
            raise InputError(
                f"This pipeline's history columns cannot be opened ({describe(error)}). "
                "Install the plugin that it was made with."
            ) from error
        reader = EventReader.from_state(state["reader"])
        return cls(reader, Outline(**state["outline"]), features, state["lull"])


def _in_threads(job: Callable[[Any], None], parts: Sequence[Any]) -> None:
    """NumPy lets go of the interpreter's lock while it sorts and searches."""
    with ThreadPoolExecutor(min(core_count(), _MOST_THREADS)) as threads:
        list(threads.map(job, parts))

"""A search's time limit, less what finishing the run will need."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

from automl_core.trials.record import Record

# Finishing blends, bootstraps and saves. Beside the time to draw figures, it is given:
_FINISH_SECONDS = 0.45  # Writing the pipeline and the report, whatever the table.
_FINISH_SHARE = 0.015  # Of the budget, since a longer search leaves more trials to blend.
_FINISH_SCORINGS = 4  # Times what scoring one trial takes, which grows with the table.

_SECONDS_A_PROBABILITY = 8e-7  # A first guess at scoring time, until a trial has been scored.
_WEIGHT_OF_LATEST = 0.3  # In the running mean of scoring times, so one slow trial moves it little.


@dataclass
class Clock:
    """`total` seconds count from `started`, a reading of `now`. `total` is `None` for no limit."""

    started: float
    total: float | None
    now: Callable[[], float] = time.monotonic
    scoring_seconds: float = 0.0
    drawing_seconds: float = 0.0

    @property
    def elapsed(self) -> float:
        return self.now() - self.started

    @property
    def left(self) -> float:
        return math.inf if self.total is None else self.total - self.elapsed

    @property
    def left_for_trials(self) -> float:
        measured = _FINISH_SCORINGS * self.scoring_seconds + self.drawing_seconds
        return self.left - (_FINISH_SECONDS + _FINISH_SHARE * (self.total or 0) + measured)

    def expect(self, probabilities: int) -> None:
        """Until a trial has been scored, judge that time by how many probabilities it has."""
        self.scoring_seconds = self.scoring_seconds or probabilities * _SECONDS_A_PROBABILITY

    def observe(self, record: Record) -> None:
        if record.complete:
            known = self.scoring_seconds or record.scoring_seconds
            self.scoring_seconds = known + _WEIGHT_OF_LATEST * (record.scoring_seconds - known)

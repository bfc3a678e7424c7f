"""The clock, and how many rows, columns and seconds each trial may have."""

import math
import time
from dataclasses import dataclass, replace

from automl_core.runs.folder import Run
from automl_core.search.durations import Costs
from automl_core.search.joint import JointSpace
from automl_core.search.portfolio import Candidate
from automl_core.trials.record import Record, kept_share
from automl_core.trials.workbench import training_sets
from automl_core.trials.workers.process import Limits

# Shares of a short budget that one trial may be expected to take. The first must be safe.
_FIRST_SHARE, _LATER_SHARE = 0.15, 0.35
_SHORT_BUDGET = 30.0
_LENIENCY = 1.5  # For a trial that cannot be given fewer rows.
_IMPORT_SECONDS = 3.0
_SECONDS_A_PROBABILITY = 8e-7
_ALWAYS_WORTH_TRAINING_ON = 30_000
_UNTIMED_ROWS = 200_000
_MOST_CELLS = 100_000_000  # Over all of a trial's folds, which it holds in memory together.
_LEAST_USEFUL_ROWS, _LEAST_ROWS = 5_000, 1_000


@dataclass
class Clock:
    """`total` counts from `started`, a `time.monotonic()` value. It is `None` for no limit."""

    started: float
    total: float | None
    scoring_seconds: float = 0.0

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.started

    @property
    def left(self) -> float:
        return math.inf if self.total is None else self.total - self.elapsed

    @property
    def left_for_trials(self) -> float:
        """Finishing scores a blend, bootstraps it and saves: a multiple of scoring one trial."""
        return self.left - (0.45 + 0.015 * (self.total or 0) + 4 * self.scoring_seconds)

    def expect(self, probabilities: int) -> None:
        """Until a trial has been scored, judge that time by how many probabilities it has."""
        self.scoring_seconds = self.scoring_seconds or probabilities * _SECONDS_A_PROBABILITY

    def observe(self, record: Record) -> None:
        if record.complete:
            known = self.scoring_seconds or record.scoring_seconds
            self.scoring_seconds = 0.7 * known + 0.3 * record.scoring_seconds


@dataclass(frozen=True)
class Allotment:
    """`candidate` may have been narrowed to fewer columns."""

    candidate: Candidate
    rows: int
    limits: Limits
    expected_seconds: float = 0.0


class Budget:
    def __init__(self, clock: Clock, run: Run, space: JointSpace) -> None:
        self.clock, self.costs = clock, Costs(run, space.models)
        self._space, self._grid, task = space, run.settings.grid, run.task
        self.all_rows = max(map(len, training_sets(task)))
        rare_rows = self.all_rows * (1 - task.class_counts.max() / len(task.y))
        # Each further common row teaches less, so their number grows with the time to spare.
        worthwhile = _UNTIMED_ROWS if clock.total is None else rare_rows * (4 + clock.total / 8)
        fitting = _MOST_CELLS // (len(task.levels) * task.n_folds)
        self._most_rows = min(max(_ALWAYS_WORTH_TRAINING_ON, int(worthwhile)), fitting)
        self._columns = len(task.levels)
        self._has_result = False

    def observe(self, record: Record, cost: float) -> None:
        self._has_result |= record.complete
        self.clock.observe(record)
        self.costs.observe(record, cost)

    def allot(self, candidate: Candidate, alone: bool) -> Allotment | str:
        """The candidate's rows and time, or the reason why it cannot have enough.

        One that runs `alone` before there is any result must give one, on however few rows.
        """
        vital = alone and not self._has_result
        rows = self.all_rows
        if not self._grid:
            specs = (self._space.samplers[candidate.sampler], self._space.models[candidate.model])
            rows = min(rows, self._most_rows, *(spec.max_rows or rows for spec in specs))
        total, left = self.clock.total, self.clock.left_for_trials
        if total is None:
            return Allotment(candidate, rows, Limits())

        # A long budget should buy more trials, not only larger ones.
        scale = min(total, max(math.sqrt(_SHORT_BUDGET * total), total / 6))
        share = min(left, scale * (_FIRST_SHARE if vital else _LATER_SHARE))
        if self._grid:
            share = left
        else:
            candidate, rows = self._shrunk(candidate, rows, share, vital)
        seconds = self._seconds(candidate, rows) + self.clock.scoring_seconds
        if seconds > min(left, _LENIENCY * share) and not vital:
            return f"it needs about {seconds:.1f} s, more than the budget can spare"
        before_scoring = max(left - self.clock.scoring_seconds, left / 2)
        soft = min(before_scoring, max(2.5 * seconds, 0.15 * total) + _IMPORT_SECONDS)
        # Without any result, the time kept for finishing would be of no use.
        latest = self.clock.left if vital else left
        return Allotment(candidate, rows, Limits(soft, min(latest, 1.5 * soft + 1)), seconds)

    def _shrunk(
        self, candidate: Candidate, rows: int, seconds: float, vital: bool
    ) -> tuple[Candidate, int]:
        """To fit in `seconds`: spare rows go first, then a wide table's weakest columns."""
        rows = self._fewer_rows(candidate, rows, seconds, max(_LEAST_USEFUL_ROWS, rows // 6))
        params = candidate.params or {}
        for share in self._space.narrower(kept_share(params), self._columns):
            if self._seconds(candidate, rows) > seconds:
                candidate = replace(candidate, params={**params, "selection.keep": share})
        return candidate, self._fewer_rows(candidate, rows, seconds, _LEAST_ROWS) if vital else rows

    def _fewer_rows(self, candidate: Candidate, rows: int, seconds: float, least: int) -> int:
        while self._seconds(candidate, rows) > seconds and rows > least:
            rows = max(least, int(rows / math.sqrt(2)))
        return rows

    def _seconds(self, candidate: Candidate, rows: int) -> float:
        share = kept_share(candidate.params or {})
        return self.costs.seconds(candidate.sampler, candidate.model, candidate.cost, rows, share)

"""The search loop: take the next proposal, submit it, record its result."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, replace
from itertools import count

from automl_core.recipe.goal import Goal
from automl_core.runs.folder import Run
from automl_core.search.budget import Allotment, Budget, Refusal
from automl_core.search.joint import JointSpace
from automl_core.search.schedule import Schedule
from automl_core.trials.record import Record
from automl_core.trials.trial import Result
from automl_core.trials.workers.pool import Pool
from automl_core.trials.workers.process import JobFailed

_TICK = 0.1  # Seconds between looks at `stop`, and between updates of the progress line.
# A trial that the budget's end stops is not at fault, unless it was this far past its forecast.
_LATE_FACTOR, _LATE_SECONDS = 3, 1.0

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Progress:
    """`latest` is a trial that has just ended, if there is one."""

    seconds_left: float
    trials: int
    metric: str
    best: Record | None
    latest: Record | None


@dataclass(frozen=True)
class _Running:
    record: Record
    allotment: Allotment
    submitted: float


class Driver:
    """Keeps the pool busy with the schedule's trials, and saves each result in the run."""

    def __init__(
        self,
        run: Run,
        space: JointSpace,
        goal: Goal,
        pool: Pool,
        budget: Budget,
        schedule: Schedule,
        report: Callable[[Progress], None],
    ) -> None:
        self._run, self._space, self._goal, self._pool = run, space, goal, pool
        self._clock, self._budget = budget.clock, budget
        self._schedule, self._report = schedule, report
        self._earlier_seconds = max((r.finished_at for r in run.records.values()), default=0.0)
        self._running: dict[Future[Result], _Running] = {}

    def run(self, stop: threading.Event) -> None:
        """Until the schedule has no more trials, or `stop` is set."""
        while not stop.is_set():
            self._fill_pool()
            if not self._running:
                break
            finished, _ = wait(self._running, _TICK, FIRST_COMPLETED)
            for future in finished:
                self._collect(future)
            if not finished:
                self._show(None)

    def _fill_pool(self) -> None:
        while len(self._running) < self._pool.size:
            turn = self._schedule.next(len(self._running), self._pool.size)
            if turn is None:
                break
            if isinstance(turn, Refusal):
                self._skip(turn)
            else:
                self._submit(turn)

    def _free_number(self) -> int:
        taken = self._run.records.keys() | {each.record.trial for each in self._running.values()}
        return next(number for number in count() if number not in taken)

    def _skip(self, refusal: Refusal) -> None:
        record = refusal.candidate.record(self._free_number())
        self._save(Result(replace(record, status="skipped", reason=refusal.reason)))
        self._schedule.skipped(record)

    def _submit(self, allotment: Allotment) -> None:
        record = allotment.candidate.record(self._free_number(), allotment.rows)
        trial = self._space.trial(record, self._budget.size.rows, self._budget.features.rows)
        future = self._pool.submit(trial, allotment.limits, self._run.log_path(record.trial))
        self._running[future] = _Running(record, allotment, self._clock.elapsed)
        self._schedule.started(record)

    def _collect(self, future: Future[Result]) -> None:
        running = self._running.pop(future)
        try:
            result = future.result()
        except JobFailed as failure:
            result = Result(self._unfinished(running, failure))
        self._save(result)
        self._run.trim_models()
        self._schedule.ended(running.allotment.candidate, result.record)

    def _unfinished(self, running: _Running, failure: JobFailed) -> Record:
        seconds = self._clock.elapsed - running.submitted
        record = replace(running.record, reason=str(failure), seconds=seconds)
        late = seconds >= _LATE_FACTOR * running.allotment.expected_seconds + _LATE_SECONDS
        if self._clock.left_for_trials <= 0 and not late:
            return replace(record, status="skipped", reason="the budget ended before it did")
        return record

    def _save(self, result: Result) -> None:
        record = replace(result.record, finished_at=self._earlier_seconds + self._clock.elapsed)
        self._run.save_result(replace(result, record=record))
        name = f"{record.sampler}+{record.model}"
        logger.info("Trial %d (%s) is %s. %s", record.trial, name, record.status, record.reason)
        self._show(record)

    def _show(self, latest: Record | None) -> None:
        lead = self._goal.lead
        scored = (record for record in self._run.complete if lead.name in record.scores)
        best = max(scored, key=lambda record: lead.sign * record.scores[lead.name], default=None)
        self._report(Progress(self._clock.left, len(self._run.records), lead.name, best, latest))

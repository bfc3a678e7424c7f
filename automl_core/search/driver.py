"""The search loop: propose, submit, record."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, replace
from functools import partial
from itertools import count

import numpy as np

from automl_core.recipe.goal import Goal
from automl_core.recipe.heldout import HeldOut
from automl_core.runs.folder import Run
from automl_core.search.budget import Allotment, Budget, Clock
from automl_core.search.joint import JointSpace
from automl_core.search.portfolio import Candidate, portfolio, typical_cost
from automl_core.search.proposer import Proposer
from automl_core.search.screen import choose_scored_rows
from automl_core.trials.record import Record
from automl_core.trials.trial import Result, Trial
from automl_core.trials.workbench import Workbench
from automl_core.trials.workers.pool import Pool
from automl_core.trials.workers.process import JobFailed, Limits

_TICK = 0.1
_DRAWS = 12  # Proposals in a row that are repeats or too slow, before the search gives up.
_PILOT_ROWS, _PILOT_SHARE = 6_000, 0.006
_LEADERS, _WORTH_ENLARGING = 3, 3.0
_HOPELESS = 25  # Failures with no success, after which more trials would say nothing new.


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
    """Runs trials until the time, the `n_trials` or the candidates are used up, or `stop` is set.

    With no time limit the search repeats exactly: Optuna hears of results in trial order, and
    always the same number of trials late.
    """

    def __init__(
        self,
        run: Run,
        space: JointSpace,
        goal: Goal,
        pool: Pool,
        clock: Clock,
        n_trials: int | None,
        stop: threading.Event,
        report: Callable[[Progress], None],
    ) -> None:
        self._run, self._space, self._goal, self._pool = run, space, goal, pool
        self._clock, self._n_trials, self._stop, self._report = clock, n_trials, stop, report
        self._settings = settings = run.settings
        self._budget = Budget(clock, run, space)
        self._earlier_seconds = max((r.finished_at for r in run.records.values()), default=0.0)
        # A seed of its own for each resumption, or TPE would repeat its first proposals.
        seed = settings.random_state + len(run.records)
        self._proposer = Proposer(space, goal, seed, run.manifest.withheld_models)
        self._running: dict[Future[Result], _Running] = {}
        self._untold: deque[int] = deque()
        self._tried: set[str] = set()
        self._started = 0
        self._exhausted = False

        self._plan = portfolio(space, settings, run.manifest.inherited)
        costs = {candidate.origin: candidate.cost for candidate in self._plan}
        for record in run.records.values():
            self._tried.add(_identity(record.sampler, record.model, record.params))
            self._proposer.tell(record)
            typical = typical_cost(space, record.sampler, record.model)
            self._budget.observe(record, costs.get(record.origin, typical))
        # What was skipped for lack of time gets another chance.
        done = {r.origin for r in run.records.values() if r.status != "skipped" or r.seconds}
        self._queue = deque(each for each in self._plan if each.origin not in done)

    def run(self) -> None:
        self._share_workbench()
        while not self._stop.is_set():
            while len(self._running) < self._pool.size and self._start_next():
                pass
            if not self._running:
                break
            finished, _ = wait(self._running, _TICK, FIRST_COMPLETED)
            for future in finished:
                self._collect(future)
            if not finished:
                self._show(None)

    def _share_workbench(self) -> None:
        run, seed = self._run, self._settings.random_state
        if not run.has_scored_rows:
            run.save_scored_rows(choose_scored_rows(run.task, seed, self._clock.total, self._pilot))
        self._pool.share(self._workbench(run.held))
        self._clock.expect(len(run.held.y) * run.task.n_classes)

    def _workbench(self, held: HeldOut) -> Workbench:
        run, settings = self._run, self._settings
        folder = run.task_folder.resolve()
        return Workbench(
            folder, held, run.encoders, self._goal, settings.random_state, settings.device
        )

    def _pilot(self, multiplicity: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        held = HeldOut.of(self._run.task, multiplicity)
        self._pool.share(self._workbench(held))
        trial = self._trial(self._plan[0], _PILOT_ROWS)
        job, limits = partial(trial.out_of_fold, seconds=None), Limits()
        if total := self._clock.total:
            job = partial(trial.out_of_fold, seconds=_PILOT_SHARE * total)
            limits = Limits(hard=self._clock.left_for_trials / 2)
        proba = self._pool.submit(job, limits).result()
        return held.row, proba[np.arange(len(proba)), held.y]

    def _start_next(self) -> bool:
        if self._started == self._n_trials or self._clock.left_for_trials <= 0:
            return False
        records = self._run.records
        if len(records) >= _HOPELESS + len(self._plan) and not self._run.complete:
            return False
        while self._queue and not self._optunas_turn():
            if self._queue[0].params is None and not self._catch_up():
                return False
            if self._start_planned(self._queue.popleft()):
                return True
        if self._settings.grid or self._exhausted or not self._catch_up():
            return False
        if not self._start_proposed():
            self._exhausted = True
            return bool(self._queue)
        return True

    def _optunas_turn(self) -> bool:
        """In the second half of the budget, Optuna takes every other turn from the portfolio."""
        if self._settings.grid or self._exhausted or self._started % 2 == 0:
            return False
        if self._clock.total is None:
            return not self._queue[0].essential and self._started > (self._n_trials or 0) / 2
        return self._clock.elapsed > self._clock.total / 2 and self._started > 12

    def _catch_up(self) -> bool:
        """Tell Optuna what it may know by now. False if it has to wait for a result first."""
        records = self._run.records
        if self._clock.total is not None:
            for number in [number for number in self._untold if number in records]:
                self._untold.remove(number)
                self._proposer.tell(records[number])
            return True
        while len(self._untold) >= 2 * self._pool.size - 1:
            if self._untold[0] not in records:
                return False
            self._proposer.tell(records[self._untold.popleft()])
        return True

    def _start_planned(self, candidate: Candidate) -> bool:
        if candidate.params is None:
            params = self._proposer.parameters(candidate.sampler, candidate.model)
            candidate = replace(candidate, params=params)
        allotment = self._budget.allot(candidate, alone=not self._running)
        if isinstance(allotment, Allotment):
            self._submit(allotment)
            return True
        if all(record.origin != candidate.origin for record in self._run.records.values()):
            record = replace(self._trial(candidate, 0).record, status="skipped", reason=allotment)
            self._save(Result(record))
            self._untold.append(record.trial)
        return False

    def _start_proposed(self) -> bool:
        for _ in range(_DRAWS):
            sampler, model, params = self._proposer.ask()
            if _identity(sampler, model, params) in self._tried and self._clock.total is not None:
                continue
            cost = typical_cost(self._space, sampler, model)
            candidate = Candidate("search", sampler, model, params, cost)
            allotment = self._budget.allot(candidate, alone=not self._running)
            if isinstance(allotment, Allotment):
                self._submit(allotment)
                return True
            self._proposer.tell(self._trial(candidate, 0).record)
        return False

    def _trial(self, candidate: Candidate, rows: int) -> Trial:
        taken = self._run.records.keys() | {each.record.trial for each in self._running.values()}
        record = Record(
            trial=next(number for number in count() if number not in taken),
            sampler=candidate.sampler,
            model=candidate.model,
            params=candidate.params or {},
            origin=candidate.origin,
            rows=rows,
        )
        space = self._space
        max_rows = rows if rows < self._budget.all_rows else None
        return Trial(record, space.samplers[record.sampler], space.models[record.model], max_rows)

    def _submit(self, allotment: Allotment) -> None:
        candidate = allotment.candidate
        trial = self._trial(candidate, allotment.rows)
        future = self._pool.submit(trial, allotment.limits)
        self._running[future] = _Running(trial.record, allotment, self._clock.elapsed)
        self._tried.add(_identity(candidate.sampler, candidate.model, trial.record.params))
        self._untold.append(trial.record.trial)
        self._started += 1

    def _collect(self, future: Future[Result]) -> None:
        running = self._running.pop(future)
        allotment = running.allotment
        try:
            result = future.result()
        except JobFailed as failure:
            seconds = self._clock.elapsed - running.submitted
            record = replace(running.record, reason=str(failure), seconds=seconds)
            if self._clock.left_for_trials <= 0 and seconds < 3 * allotment.expected_seconds + 1:
                record = replace(record, status="skipped", reason="the budget ended before it did")
            result = Result(record)
        self._budget.observe(result.record, allotment.candidate.cost)
        self._save(result)
        self._run.trim_models()
        self._enlarge(allotment.candidate, result.record)

    def _enlarge(self, candidate: Candidate, record: Record) -> None:
        """Repeat a leading trial that was so quick that it could have had far more rows."""
        leaders = sorted(self._run.complete, key=lambda each: each.loss)[:_LEADERS]
        if record.trial in (each.trial for each in leaders):
            larger = self._budget.allot(candidate, alone=False)
            if isinstance(larger, Allotment) and larger.rows >= _WORTH_ENLARGING * record.rows:
                self._queue.appendleft(replace(candidate, origin=f"{candidate.origin} enlarged"))

    def _save(self, result: Result) -> None:
        record = replace(result.record, finished_at=self._earlier_seconds + self._clock.elapsed)
        self._run.save_result(replace(result, record=record))
        self._show(record)

    def _show(self, latest: Record | None) -> None:
        lead = self._goal.lead
        scored = (record for record in self._run.complete if lead.name in record.scores)
        best = max(scored, key=lambda record: lead.sign * record.scores[lead.name], default=None)
        self._report(Progress(self._clock.left, len(self._run.records), lead.name, best, latest))


def _identity(sampler: str, model: str, params: dict) -> str:
    return repr((sampler, model, params))

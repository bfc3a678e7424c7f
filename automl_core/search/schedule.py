"""Which candidate runs next: one of the portfolio's, or one that Optuna proposes."""

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import replace

from automl_core.search.adoption import Adoption
from automl_core.search.budget import Allotment, Budget, Refusal
from automl_core.search.joint import JointSpace
from automl_core.search.portfolio import Candidate, identity, typical_cost
from automl_core.search.proposer import Proposer
from automl_core.trials.record import Record

_DRAWS = 12  # Proposals in a row that are repeats or too slow, before the search gives up.
_HOPELESS = 25  # Failures with no success, after which more trials would say nothing new.
_TRIALS_TO_LEARN_FROM = 12  # With fewer, a proposal is a worse bet than the portfolio's next.
_LEADERS = 3  # The best trials, which are the likeliest to be blended, may run again on more rows,
_WORTH_ENLARGING = 3.0  # if on this many times more: a smaller step gains too little.


class Schedule:
    """`records` is the run's own mapping, which grows as trials end.

    With no time limit the schedule repeats exactly: Optuna hears of results in trial order, and
    always the same number of trials late. Under `grid`, only the portfolio runs.
    """

    def __init__(
        self,
        portfolio: Sequence[Candidate],
        space: JointSpace,
        proposer: Proposer,
        budget: Budget,
        records: Mapping[int, Record],
        *,
        n_trials: int | None,
        grid: bool,
    ) -> None:
        self._space, self._proposer, self._records = space, proposer, records
        self._budget, self._clock, self._n_trials = budget, budget.clock, n_trials
        self._most_failures = _HOPELESS + len(portfolio)
        self._proposing = not grid
        self._started = 0
        self._untold: deque[int] = deque()
        self._adoption = Adoption(portfolio)
        self._tried = set(map(identity, records.values()))

        costs = {candidate.origin: candidate.cost for candidate in portfolio}
        for record in records.values():
            self._tell(record)
            typical = typical_cost(space, record.sampler, record.model)
            budget.observe(record, costs.get(record.origin, typical))
        # What was skipped for lack of time gets another chance.
        done = {r.origin for r in records.values() if r.status != "skipped" or r.seconds}
        self._queue = deque(each for each in portfolio if each.origin not in done)

    def next(self, running: int, workers: int) -> Allotment | Refusal | None:
        """A trial to start, or one to record as skipped. `None` if there is neither for now."""
        while not self._is_over():
            if self._queue and not self._optunas_turn():
                learns = self._queue[0].params is None or self._adoption.has_probes
                if learns and not self._catch_up(workers):
                    return None
                if turn := self._planned(self._queue.popleft(), alone=not running):
                    return turn
            elif not self._proposing or not self._catch_up(workers):
                return None
            elif turn := self._proposed(alone=not running):
                return turn
            else:
                self._proposing = False
        return None

    def started(self, record: Record) -> None:
        self._tried.add(identity(record))
        self._untold.append(record.trial)
        self._started += 1

    def skipped(self, record: Record) -> None:
        self._untold.append(record.trial)

    def ended(self, candidate: Candidate, record: Record) -> None:
        """A leading trial that was so quick that it could have had far more rows runs again."""
        self._budget.observe(record, candidate.cost)
        if record.complete:
            self._budget.features.done(record.params)
        complete = (each for _, each in sorted(self._records.items()) if each.complete)
        leaders = sorted(complete, key=lambda each: each.loss)[:_LEADERS]
        if record.trial in (each.trial for each in leaders):
            larger = self._budget.allot(candidate, alone=False)
            if isinstance(larger, Allotment) and larger.rows >= _WORTH_ENLARGING * record.rows:
                self._queue.appendleft(replace(candidate, origin=f"{candidate.origin} enlarged"))

    def _is_over(self) -> bool:
        records = self._records.values()
        hopeless = len(records) >= self._most_failures and not any(r.complete for r in records)
        late = self._clock.left_for_trials <= 0 and bool(self._started or records)
        return self._started == self._n_trials or late or hopeless

    def _optunas_turn(self) -> bool:
        """In the second half of the budget, Optuna takes every other turn from the portfolio."""
        if not self._proposing or self._started % 2 == 0:
            return False
        if self._clock.total is None:
            return not self._queue[0].essential and self._started > (self._n_trials or 0) / 2
        late = self._clock.elapsed > self._clock.total / 2
        return late and self._started > _TRIALS_TO_LEARN_FROM

    def _tell(self, record: Record) -> None:
        self._proposer.tell(record)
        self._adoption.tell(record)

    def _catch_up(self, workers: int) -> bool:
        """Tell Optuna what it may know by now. False if it has to wait for a result first."""
        records = self._records
        if self._clock.total is not None:
            for number in [number for number in self._untold if number in records]:
                self._untold.remove(number)
                self._tell(records[number])
            return True
        # Twice the workers, so that one slow trial seldom leaves the others idle.
        while len(self._untold) >= 2 * workers - 1:
            if self._untold[0] not in records:
                return False
            self._tell(records[self._untold.popleft()])
        return True

    def _planned(self, candidate: Candidate, alone: bool) -> Allotment | Refusal | None:
        """`None` for a refusal that the run has recorded before."""
        if candidate.params is None:
            params = self._proposer.parameters(candidate.sampler, candidate.model)
            candidate = replace(candidate, params=params)
        elif candidate.follows:
            candidate = self._adoption.applied(candidate, self._space)
        turn = self._budget.allot(candidate, alone)
        recorded = (record.origin for record in self._records.values())
        return None if isinstance(turn, Refusal) and candidate.origin in recorded else turn

    def _proposed(self, alone: bool) -> Allotment | None:
        for _ in range(_DRAWS):
            candidate = self._proposer.ask()
            if identity(candidate) in self._tried and self._clock.total is not None:
                self._proposer.withdraw(candidate)
                continue
            turn = self._budget.allot(candidate, alone)
            if isinstance(turn, Allotment):
                if turn.candidate != candidate:  # Narrowed to fewer columns.
                    self._proposer.withdraw(candidate)
                return turn
            self._proposer.tell(candidate.record())
        return None

"""How many rows, columns and seconds each trial may have."""

import math
from dataclasses import dataclass, replace

from automl_core.search.clock import Clock
from automl_core.search.durations import Durations, TableSize
from automl_core.search.feature_budget import FeatureBudget
from automl_core.search.joint import JointSpace
from automl_core.search.portfolio import Candidate
from automl_core.trials.record import Record, features_of, kept_share
from automl_core.trials.workers.process import Limits

# The seconds that a trial is sized for.
_FIRST_SHARE = 0.15  # Of the budget. The first forecast is a guess, and must not lose the run.
_LATER_SHARE = 0.35  # With a result in hand, a trial may risk more.
_SHORT_BUDGET = 30.0  # Past this, trials grow only with the budget's root, so that there are more,
_LONG_BUDGET_SHARE = 1 / 6  # but those shares are never taken of less than this part of it.
_LENIENCY = 1.5  # Times its share, for a trial that cannot be made any smaller.

# When a trial is asked to stop, and when it is killed.
_SOFT_FACTOR = 2.5  # Times its forecast: forecasts are rough, and a model stopped early is weaker.
_SOFT_SHARE = 0.15  # Of the budget, at least, so that a very low forecast cuts nothing short.
_IMPORT_SECONDS = 3.0  # A worker may first have to import the model's library.
_LEAST_TRAINING_SHARE = 0.5  # Of the time left, however long scoring is expected to take.
_HARD_FACTOR, _HARD_SECONDS = 1.5, 1.0  # Beyond the soft limit, to predict and score.
# A late result is better than none. So a run's first trial is not asked to stop until the search is
# this old, when its library has been imported, and is not killed until it has had so long.
_FIRST_DEADLINE, _FIRST_HARD_SECONDS = 3.0, 4.0

# The rows that a fold trains on.
_ALWAYS_WORTH_TRAINING_ON = 30_000  # So few are quick, however few of them are rare.
# Each further common row teaches less. So there are this many rows for each rare one, and one
# more for every so many seconds of the budget.
_ROWS_A_RARE_ROW, _SECONDS_FOR_ANOTHER = 4, 8
_UNTIMED_ROWS = 200_000  # With no clock to go by, so that a trial on a huge table still ends soon.
_MOST_CELLS = 100_000_000  # Over all of a trial's folds, which it holds in memory together.
_ROW_STEP = math.sqrt(2)  # Coarse, so that trials share sizes and workers reuse their folds.
# On fewer rows than either of these, a later trial could hardly beat those that had more.
_LEAST_USEFUL_ROWS, _MOST_THINNING = 5_000, 6
_LEAST_ROWS = 1_000  # For the first result, when any is better than none.


@dataclass(frozen=True)
class Allotment:
    """`candidate` may have been narrowed to fewer columns."""

    candidate: Candidate
    rows: int
    limits: Limits
    expected_seconds: float = 0.0


@dataclass(frozen=True)
class Refusal:
    """A candidate that cannot have enough time, and why."""

    candidate: Candidate
    reason: str


def _sizing_seconds(total: float) -> float:
    """What the shares above are taken of."""
    return min(total, max(math.sqrt(_SHORT_BUDGET * total), _LONG_BUDGET_SHARE * total))


class Budget:
    """With `whole_table`, as under `--grid`, no trial is given fewer rows or columns."""

    def __init__(
        self,
        clock: Clock,
        size: TableSize,
        space: JointSpace,
        whole_table: bool = False,
        workers: int = 1,
    ) -> None:
        self.clock, self.size = clock, size
        self._space, self._whole_table = space, whole_table
        self._durations = Durations(size, space.models)
        self._has_tried = self._has_result = False
        seconds = clock.total and _LATER_SHARE * _sizing_seconds(clock.total)
        self.features = FeatureBudget(space.features, size, self._table_rows(), seconds, workers)

    def observe(self, record: Record, cost: float) -> None:
        """Learn from a trial that has ended, whose declared cost was `cost`."""
        self._has_tried = True
        self._has_result |= record.complete
        self.clock.observe(record)
        # One that failed with new columns still to make may never have reached its model.
        if record.complete or not self.features.pending(record.params):
            self._durations.observe(record, cost)

    def allot(self, candidate: Candidate, alone: bool) -> Allotment | Refusal:
        """One that runs `alone` before there is any result must give one, on however few rows."""
        must_finish = alone and not self._has_result
        rows = self.size.rows if self._whole_table else self._most_rows(candidate)
        total, left = self.clock.total, self.clock.left_for_trials
        if total is None:
            return Allotment(candidate, rows, Limits())

        share = left
        if not self._whole_table:
            share = min(
                left, _sizing_seconds(total) * (_FIRST_SHARE if must_finish else _LATER_SHARE)
            )
            candidate, rows = self._shrunk(candidate, rows, share, must_finish)
        seconds = self._seconds(candidate, rows) + self.clock.scoring_seconds
        too_slow = seconds > _LENIENCY * share
        pending = self.features.pending(candidate.params or {})
        seconds += sum(pending.values())
        if (too_slow or seconds > left) and not must_finish:
            reason = f"it needs about {seconds:.1f} s, more than the budget can spare"
            return Refusal(candidate, reason)

        before_scoring = max(left - self.clock.scoring_seconds, _LEAST_TRAINING_SHARE * left)
        generous = max(_SOFT_FACTOR * seconds, _SOFT_SHARE * total) + _IMPORT_SECONDS
        # Nothing can run without the features that the search starts with, however slow they are.
        awaited = any(map(self._space.features.from_the_start, pending))
        soft = before_scoring if awaited else min(before_scoring, generous)
        # Without any result, the time kept for finishing would be of no use.
        latest = self.clock.left if must_finish else left
        hard = min(latest, _HARD_FACTOR * soft + _HARD_SECONDS)
        if alone and not self._has_tried:
            soft = max(soft, _FIRST_DEADLINE - self.clock.elapsed)
            hard = max(hard, _FIRST_HARD_SECONDS)
        return Allotment(candidate, rows, Limits(soft, hard), seconds)

    def _most_rows(self, candidate: Candidate) -> int:
        rows = self._table_rows()
        specs = (self._space.samplers[candidate.sampler], self._space.models[candidate.model])
        learnt_from = (self.features.rows[name] for name in features_of(candidate.params or {}))
        return min(rows, *(spec.max_rows or rows for spec in specs), *learnt_from)

    def _table_rows(self) -> int:
        size, total = self.size, self.clock.total
        worthwhile = _UNTIMED_ROWS
        if total is not None:
            rare_rows = size.rows * size.rare_share
            worthwhile = int(rare_rows * (_ROWS_A_RARE_ROW + total / _SECONDS_FOR_ANOTHER))
        fitting = _MOST_CELLS // (size.columns * size.folds)
        return min(size.rows, max(_ALWAYS_WORTH_TRAINING_ON, worthwhile), fitting)

    def _shrunk(
        self, candidate: Candidate, rows: int, seconds: float, must_finish: bool
    ) -> tuple[Candidate, int]:
        """To fit in `seconds`: spare rows go first, then a wide table's weakest columns."""
        useful = max(_LEAST_USEFUL_ROWS, rows // _MOST_THINNING)
        rows = self._fewer_rows(candidate, rows, seconds, useful)
        params = candidate.params or {}
        for share in self._space.narrower(kept_share(params), self.size.columns):
            if self._seconds(candidate, rows) > seconds:
                candidate = replace(candidate, params={**params, "selection.keep": share})
        if must_finish:
            rows = self._fewer_rows(candidate, rows, seconds, _LEAST_ROWS)
        return candidate, rows

    def _fewer_rows(self, candidate: Candidate, rows: int, seconds: float, least: int) -> int:
        while self._seconds(candidate, rows) > seconds and rows > least:
            rows = max(least, int(rows / _ROW_STEP))
        return rows

    def _seconds(self, candidate: Candidate, rows: int) -> float:
        sampler, model = candidate.sampler, candidate.model
        share = kept_share(candidate.params or {})
        return self._durations.seconds(sampler, model, candidate.cost, rows, share)

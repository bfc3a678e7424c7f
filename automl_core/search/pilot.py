"""Choosing which rows of a large table the trials are scored on.

Predicting every row in every trial would cost more than the training. An even sample would miss
the few common rows that score highly, on which precision depends. So one quick model, the pilot,
predicts the rows once, and those that it finds hard are all kept.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from automl_core.components.thinning import class_quotas
from automl_core.recipe.heldout import HeldOut, sample_rows
from automl_core.search.budget import Budget
from automl_core.search.joint import JointSpace
from automl_core.search.portfolio import Candidate
from automl_core.task.task import Task
from automl_core.trials.workbench import Workbench
from automl_core.trials.workers.pool import Pool
from automl_core.trials.workers.process import JobFailed, Limits

# Rows to score: enough to tell trials apart, in all and for each class.
_SCORED_ROWS, _SCORED_ROWS_A_CLASS = 50_000, 300
_WORTH_THINNING = 1.25  # Times those rows. A smaller table is scored whole, at little more cost.
_WORTH_A_PILOT = 0.3  # Above this share of a class, an even sample holds enough of its hard rows.
# The pilot predicts so many rows for each second of the budget, and enough to choose among.
_SCREENED_A_SECOND, _LEAST_SCREENED_A_SCORED_ROW = 20_000, 4
# A rough model is enough to find hard rows: so many training rows, and this share of the budget.
_TRAINING_ROWS, _TRAINING_SHARE = 6_000, 0.006
_MOST_SHARE = 0.5  # Of the time left, for all tries together. The trials need the rest.
_TRIES = 2  # Each with another model. If two fail, the cause is seldom the model.


@dataclass(frozen=True)
class Pilot:
    """`workbench` makes what the workers need to predict a given choice of rows."""

    portfolio: Sequence[Candidate]
    space: JointSpace
    pool: Pool
    budget: Budget
    workbench: Callable[[HeldOut], Workbench]

    def predict(self, held: HeldOut) -> np.ndarray:
        """Out-of-fold probabilities from the first of the portfolio's models that gives any."""
        self.pool.share(self.workbench(held))
        clock = self.budget.clock
        seconds = clock.total and _TRAINING_SHARE * clock.total
        kept_for_trials = (1 - _MOST_SHARE) * clock.left_for_trials
        first_of: dict[str, Candidate] = {}
        for candidate in self.portfolio:
            first_of.setdefault(candidate.model, candidate)

        failures: list[str] = []
        for candidate in [*first_of.values()][:_TRIES]:
            hard = None if clock.total is None else clock.left_for_trials - kept_for_trials
            if failures and hard is not None and hard <= 0:
                break
            record = candidate.record(rows=_TRAINING_ROWS)
            trial = self.space.trial(record, self.budget.size.rows, self.budget.features.rows)
            job = partial(trial.out_of_fold, seconds=seconds)
            try:
                return self.pool.submit(job, Limits(hard=hard)).result()
            except JobFailed as failure:
                failures.append(f"{candidate.model}: {failure}")
        raise JobFailed("; ".join(failures))


def choose_scored_rows(
    task: Task, seed: int, seconds: float | None, predict: Callable[[HeldOut], np.ndarray]
) -> tuple[np.ndarray, list[str]]:
    """Each row's weight in the scores, which is 0 if it is not scored, and notes for the user."""
    rng, y = np.random.default_rng(seed), task.y
    even = np.ones(len(y), np.float32)
    total = max(_SCORED_ROWS, _SCORED_ROWS_A_CLASS * task.n_classes)
    if len(y) <= _WORTH_THINNING * total:
        return even, []
    if (class_quotas(task.class_counts, total) / task.class_counts).min() >= _WORTH_A_PILOT:
        return sample_rows(y, even, total, rng), []

    affordable = len(y) if seconds is None else int(seconds * _SCREENED_A_SECOND)
    screened = sample_rows(y, even, max(_LEAST_SCREENED_A_SCORED_ROW * total, affordable), rng)
    held = HeldOut.of(task, screened)
    try:
        proba = predict(held)
    except JobFailed as failure:
        note = (
            f"The quick model that finds the rows most worth scoring failed ({failure}). "
            "An even sample is scored instead, so precision and mAP are less sure."
        )
        return sample_rows(y, even, total, rng), [note]
    rows, first = np.unique(held.row, return_index=True)
    error = 1 - proba[first, held.y[first]]
    multiplicity = np.zeros_like(even)
    multiplicity[rows] = screened[rows] * sample_rows(y[rows], error, total, rng)
    return multiplicity, []

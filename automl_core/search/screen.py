"""Choose which rows of a large table the trials are scored on."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from automl_core.components.thinning import class_quotas
from automl_core.recipe.heldout import sample_rows
from automl_core.task.task import Task
from automl_core.trials.workers.process import JobFailed

_SCORED_ROWS = 50_000
_WORTH_THINNING = 1.25
_SCREENED_PER_SECOND = 20_000  # Of the whole budget.
_WORTH_A_PILOT = 0.3  # Above this share of a class, an even sample holds enough of its hard rows.

Pilot = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


def choose_scored_rows(task: Task, seed: int, seconds: float | None, pilot: Pilot) -> np.ndarray:
    """How many rows each row stands for in the scores; 0 for a row that is not scored.

    Predicting every row of a large table in every trial would cost more than the training. An
    even sample would miss the few common rows that score highly, on which precision depends. So
    one quick model, the pilot, predicts the rows once, and those that it finds hard are all kept.
    `pilot` takes such a choice of rows, and returns rows with the probability of their true class.
    """
    rng, y = np.random.default_rng(seed), task.y
    even = np.ones(len(y), np.float32)
    total = max(_SCORED_ROWS, 300 * task.n_classes)
    if len(y) <= _WORTH_THINNING * total:
        return even
    if (class_quotas(task.class_counts, total) / task.class_counts).min() < _WORTH_A_PILOT:
        pool = len(y) if seconds is None else max(4 * total, int(seconds * _SCREENED_PER_SECOND))
        screened = sample_rows(y, even, pool, rng)
        with suppress(JobFailed):  # The first trial will fail likewise, and show why.
            rows, truth = pilot(screened)
            rows, first = np.unique(rows, return_index=True)
            multiplicity = np.zeros_like(even)
            multiplicity[rows] = screened[rows] * sample_rows(y[rows], 1 - truth[first], total, rng)
            return multiplicity
    return sample_rows(y, even, total, rng)

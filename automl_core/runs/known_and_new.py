"""The scores of rows whose identifier a model had met in training, and of those that it had not."""

from dataclasses import replace
from typing import Any

import numpy as np

from automl_core.components.scoring import Predictions
from automl_core.recipe.estimate import Bootstrap
from automl_core.recipe.goal import Goal
from automl_core.runs.folder import Run

# With fewer rows in a class, a score would say nothing.
_LEAST_ROWS = 5


def known_and_new(run: Run, goal: Goal, predictions: Predictions) -> dict[str, Any] | None:
    """`column`, and `known` and `new`, each with `rows` and an `estimate`: None for too few."""
    task, held = run.task, run.held
    if task.identity is None:
        return None
    identity, fold = task.identity[held.row[held.scored]], held.fold[held.scored]
    known = np.zeros(len(identity), bool)
    for number in np.unique(fold):
        trained = task.identity[task.split(number)[0]]
        known[fold == number] = np.isin(identity[fold == number], trained, kind="table")
    if not known.any():
        return None
    everything = Bootstrap.of(held)

    def part(inside: np.ndarray) -> dict[str, Any]:
        rows, multiplicity = predictions.take(inside), everything.multiplicity[inside]
        estimate = None
        if np.count_nonzero(np.bincount(rows.y) >= _LEAST_ROWS) > 1:
            bootstrap = replace(
                everything,
                unit=identity[inside],
                multiplicity=multiplicity,
                block=None if everything.block is None else everything.block[inside],
            )
            estimate = bootstrap.estimate(list(goal.metrics.values()), rows)
        return {"rows": round(multiplicity.sum() / len(task.fold)), "estimate": estimate}

    return {"column": task.identifier, "known": part(known), "new": part(~known)}

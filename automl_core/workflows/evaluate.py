"""Scoring a saved pipeline on labelled rows."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from automl_core.components.registry import Registry
from automl_core.components.scoring import Predictions
from automl_core.errors import InputError
from automl_core.pipeline import Pipeline
from automl_core.recipe.estimate import Bootstrap
from automl_core.recipe.goal import Goal
from automl_core.runs.summary import per_class
from automl_core.settings import Objective
from automl_core.specs import MetricSpec
from automl_core.table import find_column, read_table
from automl_core.task.roles import read_groups, read_weights


def evaluate_file(
    pipeline: Pipeline, data: Path, registry: Registry, sheet: str | None = None
) -> dict[str, Any]:
    """Scores with 95% intervals, under the training run's group and weight columns if present."""
    roles, labels = pipeline.state.roles, pipeline.labels
    table = read_table([data], sheet, verbatim=[roles.target])
    y = labels.encode(table[find_column(table, roles.target)])
    unlabelled = int((y < 0).sum())
    table, y = table[y >= 0], y[y >= 0].astype(np.intp)
    if not len(y):
        raise InputError(f"No row of {data.name} has a label. Use automl predict for such a file.")

    weight, unit = np.ones(len(y)), np.arange(len(y))
    if (column := _optional(table, roles.weight)) is not None:
        weight = read_weights(column, y, labels.names).astype(float)
    if (column := _optional(table, roles.group)) is not None:
        unit = read_groups(column)

    objective = pipeline.state.objective
    try:
        registry.get(MetricSpec, objective.metric)
    except InputError:  # It came from a local plugin.
        objective = replace(objective, metric=Objective.metric)
    counts = np.bincount(y, minlength=len(labels.names))
    goal = Goal.resolve(objective, registry, counts, labels.code_of)
    proba = pipeline.predict_proba(table)
    predictions = Predictions(y, proba, pipeline.decide(proba), weight)
    bootstrap = Bootstrap(unit, np.ones(len(y)))
    return {
        "rows": len(y),
        "unlabelled_rows": unlabelled,
        "positive": objective.positive,
        "estimate": bootstrap.estimate(list(goal.metrics.values()), predictions),
        **per_class(predictions.confusion, labels.names),
    }


def _optional(table: pd.DataFrame, name: str | None) -> pd.Series | None:
    try:
        return None if name is None else table[find_column(table, name)]
    except InputError:
        return None

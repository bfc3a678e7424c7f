"""Scoring a saved pipeline on labelled rows."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from automl_core.components.registry import Registry
from automl_core.components.scoring import Predictions
from automl_core.errors import InputError
from automl_core.pipeline import Pipeline
from automl_core.recipe.goal import Goal, load_metric
from automl_core.report.export import export
from automl_core.report.render import render_page
from automl_core.report.validation import validation_page
from automl_core.runs.folder import Run
from automl_core.settings import Objective
from automl_core.specs import MetricSpec
from automl_core.table import find_column, read_table
from automl_core.table.frames import as_cells
from automl_core.table.names import match_names
from automl_core.task.roles import read_groups, read_weights
from automl_core.validation.cases import Cases
from automl_core.validation.evaluation import Evaluation
from automl_core.validation.rivals import Rival, column_rivals, pipeline_rival
from automl_core.validation.subgroups import subgroups

# A column of scores need not hold probabilities, so only its ranking of the rows is judged.
_RANKING_METRICS = ("auc", "map")


@dataclass(frozen=True, kw_only=True)
class Questions:
    """The options of `evaluate`. `against` has names of columns, paths and fitted pipelines.

    `encoding` is that of the files in `history`.
    """

    metrics: Sequence[str] = ()
    by: Sequence[str] = ()
    against: Sequence[Any] | Mapping[str, Any] = ()
    history: Any = None
    encoding: str | None = None
    out: Path | None = None


def run_at(path: Path | None) -> Run | None:
    """`None` for a bare pipeline, and for a fitted search whose folder is gone."""
    return Run(path) if path is not None and (path / "summary.json").is_file() else None


def read_labelled(
    pipeline: Pipeline, data: Path, sheet: str | None = None, encoding: str | None = None
) -> pd.DataFrame:
    target = [pipeline.state.roles.target]
    return read_table([data], sheet, target, encoding=encoding, trained=pipeline.trained)


def evaluate_rows(
    pipeline: Pipeline,
    folder: Path | None,
    X: Any,
    y: Any,
    *,
    sample_weight: Any = None,
    groups: Any = None,
    history: Any = None,
    out: str | Path | None = None,
    **asked: Any,
) -> dict[str, Any]:
    """`Pipeline.evaluate`. `folder` is the pipeline's run, if it is known."""
    if isinstance(X, str | os.PathLike):
        table = read_labelled(pipeline, Path(X))
    else:
        table = pipeline.as_frame(X)
    given = {"target": y, "weight": sample_weight, "group": groups}
    beside = {
        role: _beside(table, role, as_cells(v, role, X))
        for role, v in given.items()
        if v is not None
    }
    many = list | tuple | Mapping | np.ndarray | pd.Index
    lists = {k: v if isinstance(v, many) else [v] for k, v in asked.items() if v is not None}
    page = None if out is None else Path(out)
    questions = Questions(**lists, history=history, encoding=None, out=page)
    run = run_at(folder)
    registry = Registry.discover(run.local_plugins if run else ())
    return evaluate(pipeline, run, table, registry, questions, beside)


def _beside(table: pd.DataFrame, role: str, values: Any) -> pd.Series:
    cells = pd.DataFrame(values).reset_index(drop=True)
    if cells.shape != (len(table), 1):
        raise InputError(f"X has {len(table)} rows, but the {role} has the shape {cells.shape}.")
    return cells.iloc[:, 0].rename(str(getattr(values, "name", None) or role))


def evaluate(
    pipeline: Pipeline,
    run: Run | None,
    table: pd.DataFrame,
    registry: Registry,
    questions: Questions,
    beside: Mapping[str, pd.Series] | None = None,
) -> dict[str, Any]:
    """Figures with 95% intervals, under the training run's group and weight columns if present."""
    roles, labels = pipeline.state.roles, pipeline.labels
    columns = {**_role_columns(table, weight=roles.weight, group=roles.group), **(beside or {})}
    target = columns["target"] if "target" in columns else table[find_column(table, roles.target)]
    y = labels.encode(target)
    labelled = y >= 0
    if not labelled.any():
        raise InputError("No row has a label. Use automl predict for such a file.")
    rows, y = table[labelled], y[labelled].astype(np.intp)
    goal = _goal(pipeline, registry, y)
    metrics = goal.pick(registry, list(questions.metrics) or list(goal.reported))
    ranking = [load_metric(registry, name, positive=1) for name in _RANKING_METRICS]
    groups = {}
    for by in questions.by:
        name, found = subgroups(rows, by, pipeline.schema)
        groups[by if name in groups else name] = found
    others = _opened(questions.against, table)

    weight, unit = np.ones(len(y)), np.arange(len(y))
    if "weight" in columns:
        weight = read_weights(columns["weight"][labelled], y, labels.names).astype(float)
    if "group" in columns:
        unit = read_groups(columns["group"][labelled])
    stake = None if pipeline.state.stakes is None else pipeline.state.stakes.read(rows)
    any_recalls = any(isinstance(o, Pipeline) and o.state.recall for o in others.values())

    def predict(by: Pipeline) -> tuple[np.ndarray, Predictions]:
        """The labelled rows as the pipeline codes them, and what it makes of them."""
        events, past = table, None
        if (recall := by.state.recall) is not None:
            # The labels are history too, once they are ripe, under the name that it knows them by.
            events = table.assign(**{recall.reader.target: target})
        if recall is not None or (by is pipeline and not any_recalls):  # Or it is refused.
            past = by.as_history(questions.history, questions.encoding)
        coded = by.code(events, past).take(np.flatnonzero(labelled))
        proba = by.proba_of(coded)
        return coded.native, Predictions(
            y, proba, by.decide_codes(proba, rows), weight, stake=stake
        )

    native, predictions = predict(pipeline)
    cases = Cases(predictions, unit, goal.positives)
    rivals: dict[str, Rival] = {}
    for name, other in others.items():
        if isinstance(other, Pipeline):
            rivals[name] = pipeline_rival(name, other, predict(other)[1], labels, cases, metrics)
        else:
            rivals |= column_rivals(rows[other], cases, ranking)
    evaluation = Evaluation(
        pipeline=pipeline,
        run=run,
        table=rows,
        native=native,
        unlabelled_rows=len(table) - len(y),
        cases=cases,
        weighted_by=str(columns["weight"].name) if "weight" in columns else None,
        grouped_by=str(columns["group"].name) if "group" in columns else None,
        metrics=metrics,
        ranking_metrics=ranking,
        groups=groups,
        rivals=rivals,
    )
    if questions.out is not None:
        page = validation_page(evaluation)
        export(page, {"validation.html": render_page(page)}, questions.out, "--out")
    return evaluation.result


def _role_columns(table: pd.DataFrame, **names: str | None) -> dict[str, pd.Series]:
    found = match_names([name for name in names.values() if name], table.columns.tolist())
    return {role: table[found[name]] for role, name in names.items() if name in found}


def _goal(pipeline: Pipeline, registry: Registry, y: np.ndarray) -> Goal:
    objective, labels = pipeline.state.objective, pipeline.labels
    try:
        registry.get(MetricSpec, objective.metric)
    except InputError:  # It came from a local plugin.
        objective = replace(objective, metric=Objective.metric)
    counts = np.bincount(y, minlength=len(labels.names))
    return Goal.resolve(objective, registry, counts, labels)


def _opened(against: Iterable[Any], table: pd.DataFrame) -> dict[str, Pipeline | str]:
    """By the name to show it under, each pipeline, or the name of a column."""
    opened: dict[str, Pipeline | str] = {}
    for place, entry in enumerate(against, start=1):
        other = against[entry] if isinstance(against, Mapping) else entry
        if hasattr(other, "pipeline_"):  # A fitted search, whose training table is its history.
            other = other.pipeline_.in_run(other.run_)
        name = str(entry) if isinstance(entry, str | os.PathLike) else f"pipeline {place}"
        if isinstance(other, Pipeline):
            opened[name] = other
        elif not isinstance(other, str | os.PathLike):
            raise InputError(
                f"against takes a fitted search, a pipeline, its path or a column's name, not "
                f"{type(other).__name__}. Put scores in a column of X, and name it."
            )
        elif isinstance(other, str) and match_names([other], table.columns.tolist()):
            opened[name] = find_column(table, other)
        elif os.path.exists(other) or os.sep in str(other):  # noqa: PTH110 A name may be no path.
            opened[name] = Pipeline.load(Path(other))
        else:
            opened[name] = find_column(table, str(other))  # Refuses, with the nearest names.
    return opened

"""The table of development rows beside those of a validation, which papers call Table 1."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from automl_core.report.parts import Table
from automl_core.table import find_column
from automl_core.table.cells import as_text
from automl_core.table.columns import Category, Date, Number
from automl_core.validation.evaluation import Evaluation

_MOST_COLUMNS, _MOST_LEVELS = 200, 6
# A rarer level could be one person's name or number.
_LEAST_ROWS_A_LEVEL = 5

Line = list[Any]


def cohorts_table(evaluation: Evaluation) -> Table:
    caption = (
        "The standardised difference is these rows' mean less the development rows', in their "
        "pooled deviation. Past 0.1 either way, the two differ noticeably. Rows are unweighted."
    )
    if evaluation.run is None:
        caption += " A pipeline holds no rows: to compare the columns too, evaluate its run folder."
    elif (count := len(evaluation.pipeline.schema.inputs)) > _MOST_COLUMNS:
        caption += f" Only the first {_MOST_COLUMNS} of {count:,} columns are shown."
    return Table(
        name="cohorts",
        title="The development rows, and these",
        header=["Characteristic", "Development", "These rows", "Standardised difference"],
        rows=[*_classes(evaluation), *_columns(evaluation)],
        caption=caption,
    )


def _classes(evaluation: Evaluation) -> Iterator[Line]:
    y, labels = evaluation.cases.predictions.y, evaluation.pipeline.labels
    if evaluation.promise is None:
        yield ["Rows", None, f"{len(y):,}", None]
        return
    counts = [evaluation.promise.class_counts[name] for name in labels.names]
    trained = np.repeat(np.arange(len(counts)), counts)
    yield ["Rows", f"{len(trained):,}", f"{len(y):,}", None]
    for code, name in enumerate(labels.names):
        yield _count(
            f"{evaluation.pipeline.state.roles.target}: {name}", trained == code, y == code
        )


def _columns(evaluation: Evaluation) -> Iterator[Line]:
    if evaluation.run is None:
        return
    schema, table = evaluation.pipeline.schema, evaluation.table
    for column in [column for column in schema.columns if column.outputs][:_MOST_COLUMNS]:
        place = schema.sources.index(column.name)
        then, now = evaluation.run.task.X[:, place], evaluation.native[:, place]
        if isinstance(column, Number):
            yield _numbers(f"{column.name}: median (quartiles)", then, now)
        elif isinstance(column, Date) and column.parts[0] == "time":
            yield _numbers(f"{column.name}: median (quartiles)", then, now, days=True)
        elif isinstance(column, Category):
            yield from _levels(table[find_column(table, column.name)], then, now)
        if np.isnan(then).any() or np.isnan(now).any():
            gap = "empty or rare" if isinstance(column, Category) else "empty"
            yield _count(f"{column.name}: {gap}", np.isnan(then), np.isnan(now))


def _levels(cells: pd.Series, then: np.ndarray, now: np.ndarray) -> Iterator[Line]:
    """The commonest. A pipeline keeps no names of levels, so they are taken from these rows."""
    codes, first, counts = np.unique(now, return_index=True, return_counts=True)
    named = np.flatnonzero(~np.isnan(codes) & (counts >= _LEAST_ROWS_A_LEVEL))
    for place in named[np.argsort(-counts[named], kind="stable")][:_MOST_LEVELS]:
        name = f"{cells.name}: {as_text(cells.iloc[first[place]]).strip()}"
        yield _count(name, then == codes[place], now == codes[place])


def _count(name: str, then: np.ndarray, now: np.ndarray) -> Line:
    texts = (f"{rows.sum():,} ({rows.mean():.1%})" for rows in (then, now))
    return [name, *texts, _standardised_difference(then, now)]


def _numbers(name: str, then: np.ndarray, now: np.ndarray, days: bool = False) -> Line:
    def written(value: float) -> str:
        if days:
            return str(np.datetime64(int(value), "D"))
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:z.4g}"

    then, now = (values[~np.isnan(values)].astype(float) for values in (then, now))
    texts = [
        "{} ({} to {})".format(*map(written, np.quantile(v, [0.5, 0.25, 0.75]))) if len(v) else None
        for v in (then, now)
    ]
    return [name, *texts, _standardised_difference(then, now) if all(texts) else None]


def _standardised_difference(then: np.ndarray, now: np.ndarray) -> float | None:
    deviation = np.sqrt((then.var() + now.var()) / 2)
    return float((now.mean() - then.mean()) / deviation) if deviation else None

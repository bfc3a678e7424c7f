"""Which columns become features, and as what."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from automl_core.errors import InputError
from automl_core.table import Schema
from automl_core.table.columns import Category, Column, Date, Number
from automl_core.table.inference import IDENTIFIER, ROW_NUMBER, infer_column, with_parts
from automl_core.table.names import match_names
from automl_core.task.leaks import Leak, LeakFinder
from automl_core.task.source import Source

NEAR_COPY = "it nearly gives the label away"
# The parts of the --order date that later rows share with earlier ones.
_RECURRING_PARTS = ("day", "weekday", "hour")
# An entity with few values, such as an airport, is a category too. Others are never quantities.
_MOST_ENTITY_LEVELS, _LEAST_ROWS_A_LEVEL = 255, 200


def choose_columns(source: Source, y: np.ndarray, earlier_kinds: Mapping[str, str]) -> Schema:
    names = source.frame.columns.drop(source.roles["target"]).tolist()
    kinds = {new: earlier_kinds[old] for old, new in match_names([*earlier_kinds], names).items()}
    kinds |= dict.fromkeys(source.categorical, Category.kind)
    barred = dict.fromkeys(source.ignored, "--ignore names it")
    for role in ("group", "weight"):
        if role in source.roles:
            barred[source.roles[role]] = f"it is the --{role} column"
    if "fold_column" in source.roles:
        barred[source.roles["fold_column"]] = "it is the --fold-column"
    for name in set(source.entities) - source.categorical - barred.keys():
        if source.frame[name].nunique() <= min(_MOST_ENTITY_LEVELS, len(y) / _LEAST_ROWS_A_LEVEL):
            kinds[name] = Category.kind
        else:
            barred[name] = "it is an --entity, so only its history is used"

    leaks = LeakFinder(y)

    def column_of(name: str) -> Column:
        if name == source.roles.get("order"):
            return _order_column(source, name, kinds.get(name), barred.get(name))
        if name in barred:
            return Column(name=name, reason=barred[name])
        return _guarded_column(source, name, kinds.get(name), leaks)

    columns = [column_of(name) for name in names]
    return Schema(tuple(columns)) if source.entities else _schema(columns)


def _guarded_column(source: Source, name: str, kind: str | None, leaks: LeakFinder) -> Column:
    cells = source.cells(name)
    column = infer_column(cells, kind, source.missing_in(name))
    leak = leaks.check(column, cells)
    if leak is Leak.COPY and name not in source.categorical:
        return Column(name=name, reason="it is a copy of the label")
    return replace(column, reason=f"{column.reason}; {NEAR_COPY}") if leak else column


def _order_column(source: Source, name: str, kind: str | None, barred: str | None) -> Column:
    """Later times lie outside all that a model was trained on, so time itself is no feature.

    A date that gives no feature is still a `Date`, since `audit --per` asks how it is written.
    """
    column = infer_column(source.cells(name), kind, source.missing_in(name))
    reason = barred or "it is the --order column"
    if not isinstance(column, Date):
        return Column(name=name, reason=reason)
    recurring = [part for part in column.parts if part in _RECURRING_PARTS]
    if recurring and not barred:
        return with_parts(column, recurring)
    return replace(column, parts=(), reason=reason)


def without_pasted_identifiers(schema: Schema, originals: Source) -> Schema:
    """An identifier that was pasted along with its row repeats, and passes for a feature."""
    columns = []
    for column in schema.columns:
        if isinstance(column, Number | Category) and column.name not in originals.categorical:
            again = infer_column(originals.cells(column.name))
            column = again if again.reason in (IDENTIFIER, ROW_NUMBER) else column
        columns.append(column)
    return _schema(columns)


def _schema(columns: list[Column]) -> Schema:
    schema = Schema(tuple(columns))
    if not schema.inputs:
        reasons = "; ".join(f"{column.name!r}: {column.reason}" for column in columns[:3])
        raise InputError(
            f"No column is left to learn from ({reasons or 'there is only the target'}). "
            "Add columns that describe each row."
        )
    return schema

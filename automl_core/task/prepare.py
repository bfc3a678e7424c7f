"""From the user's table and settings to a `Task`."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from automl_core.errors import InputError
from automl_core.settings import Settings
from automl_core.table import Labels, Schema, find_column, limits, origin
from automl_core.table.cells import as_text, fold, spellings
from automl_core.table.columns import Category, Column, Date
from automl_core.table.inference import AMBIGUOUS_DATE, infer_column, with_parts, without_values
from automl_core.table.names import listed, match_names
from automl_core.task import folds, roles
from automl_core.task.copies import merged_units, pasted_units
from automl_core.task.leaks import Leak, LeakFinder
from automl_core.task.task import Task

_ROLES = ("target", "group", "order", "weight")
# The parts of the --order date that later rows share with earlier ones.
_RECURRING_PARTS = ("day", "weekday", "hour")


def prepare_task(
    frame: pd.DataFrame, settings: Settings, kinds: Mapping[str, str] | None = None
) -> Task:
    """Code the labels and columns, guard against leaks, and make the folds.

    `kinds` gives columns the kinds that they had in an earlier run.
    """
    limits.check_width(frame.shape[1])
    table = _Table.of(frame.reset_index(drop=True), settings)
    labels, y = _read_labels(table, settings)
    schema = _read_columns(table, settings, kinds or {}, y)
    limits.check_memory(len(y), len(schema.names))
    X = schema.encode(table.frame, table.rows)

    order, weight = table.role("order"), table.role("weight")
    period = None if order is None else roles.read_periods(order)
    unit = _find_units(table, X, y)
    task = Task(
        schema=schema.to_state(),
        names=schema.names,
        levels=schema.levels,
        labels=labels.to_state(),
        class_names=labels.names,
        X=X,
        y=y,
        weight=None if weight is None else roles.read_weights(weight, y, labels.names),
        period=period,
        unit=unit.astype(np.int32),
        source_row=np.arange(len(y)) if table.rows is None else table.rows,
        fold=_make_folds(y, unit, period, settings, table.notes),
        notes=table.notes,
    )
    _check_folds(task)
    return task


@dataclass
class _Table:
    """The user's frame, with the names in the settings resolved.

    Attributes:
        roles: The column of each of `_ROLES` that has one.
        rows: The rows to train on, or None for all.
    """

    frame: pd.DataFrame
    roles: dict[str, str]
    missing: dict[str, list[str]]
    rows: np.ndarray | None = None
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, frame: pd.DataFrame, settings: Settings) -> "_Table":
        asked = {role: getattr(settings, role) for role in _ROLES}
        found = {role: find_column(frame, name) for role, name in asked.items() if name is not None}
        for role, name in found.items():
            if role != "target" and name == found["target"]:
                raise InputError(f"{name!r} is the target. Choose another column for --{role}.")
        missing: dict[str, list[str]] = {}
        for name, values in settings.missing.items():
            missing.setdefault(find_column(frame, name), []).extend(map(as_text, values))
        return cls(frame, found, missing, notes=list(frame.attrs.get(origin.NOTES, ())))

    def cells(self, name: str) -> pd.Series:
        return self.frame[name] if self.rows is None else self.frame[name].iloc[self.rows]

    def role(self, role: str) -> pd.Series | None:
        if (name := self.roles.get(role)) is None:
            return None
        return without_values(self.cells(name), self.missing.get(name, ()))


def _read_labels(table: _Table, settings: Settings) -> tuple[Labels, np.ndarray]:
    """The labels and the codes of the rows that have one. Narrows the table to those rows."""
    target = table.roles["target"]
    cells = table.frame[target]
    missing = table.missing.get(target, ())
    labels = Labels.fit(cells, settings.unlabelled_as, settings.min_class_rows, missing)
    y = labels.encode(cells)
    table.notes += _label_notes(labels, cells)
    if (y < 0).any():
        table.rows = np.flatnonzero(y >= 0)
    return labels, y[y >= 0]


def _label_notes(labels: Labels, cells: pd.Series) -> list[str]:
    places, texts = spellings(cells)
    counts = np.bincount(places)
    blank = np.array([labels.is_gap(text) for text in texts])
    small = (labels.encode(pd.Series(texts)) < 0) & ~blank
    notes = []
    if blank.any():
        words = sorted({text for text, gap in zip(texts, blank, strict=True) if gap and fold(text)})
        rows = f"{_rows(counts[blank].sum())} with no label" + f" (or {listed(words)})" * any(words)
        if labels.unlabelled < 0:
            notes.append(f"Left out {rows}. --unlabelled-as gives them a class.")
        else:
            notes.append(f"Gave {rows} the class {labels.names[labels.unlabelled]!r}.")
    if small.any():
        notes.append(
            f"Left out {_rows(counts[small].sum())} of classes under --min-class-rows: "
            f"{listed(labels.left_out)}."
        )
    return notes


def _read_columns(
    table: _Table, settings: Settings, kinds: Mapping[str, str], y: np.ndarray
) -> Schema:
    frame, target = table.frame, table.roles["target"]
    categorical = {find_column(frame, name) for name in settings.categorical}
    earlier = match_names(list(kinds), frame.columns.tolist())
    kinds = {name: kinds[old] for old, name in earlier.items()}
    kinds |= dict.fromkeys(categorical, Category.kind)
    barred = {find_column(frame, name): "--ignore names it" for name in settings.ignore}
    if target in barred:
        raise InputError(f"{target!r} is the target. Leave it out of --ignore.")
    for role in ("group", "weight"):
        if role in table.roles:
            barred[table.roles[role]] = f"it is the --{role} column"

    leaks = LeakFinder(y)
    columns, near_copies = [], []
    for name in frame.columns.drop(target):
        if name in barred:
            columns.append(Column(name=name, reason=barred[name]))
            continue
        cells = table.cells(name)
        column = infer_column(cells, kinds.get(name), table.missing.get(name, ()))
        if name == table.roles.get("order"):
            column = _without_trend(column)
        leak = leaks.check(column, cells)
        if leak is Leak.COPY and name not in categorical:
            column = Column(name=name, reason="it is a copy of the label")
        elif leak:
            near_copies.append(name)
        columns.append(column)

    table.notes += _column_notes(columns, near_copies)
    schema = Schema(tuple(columns))
    if not schema.inputs:
        reasons = "; ".join(f"{each.name!r}: {each.reason}" for each in columns[:3])
        raise InputError(
            f"No column is left to learn from ({reasons or 'there is only the target'}). "
            "Add columns that describe each row."
        )
    return schema


def _without_trend(column: Column) -> Column:
    """Later times lie outside all that a model was trained on, so time itself is no feature."""
    if isinstance(column, Date) and (parts := [p for p in column.parts if p in _RECURRING_PARTS]):
        return with_parts(column, parts)
    return Column(name=column.name, reason="it is the --order column")


def _column_notes(columns: list[Column], near_copies: list[str]) -> list[str]:
    notes = [
        f"Left out {column.name!r}: {column.reason}."
        for column in columns
        if column.reason == AMBIGUOUS_DATE
    ]
    if near_copies:
        notes.append(
            f"Kept, though it nearly gives the label away on its own: {listed(near_copies, 10)}. "
            "If it is only known after the label is, leave it out with --ignore."
        )
    return notes


def _find_units(table: _Table, X: np.ndarray, y: np.ndarray) -> np.ndarray:
    unit = pasted_units(X, y)
    if copies := len(y) - int(unit.max()) - 1:
        table.notes.append(
            f"Found {_rows(copies)} pasted from others. Copies stay in one fold, so that they "
            "cannot inflate the score."
        )
    if (group := table.role("group")) is not None:
        groups = roles.read_groups(group)
        unit = merged_units(groups, unit) if copies else groups
    if unit.max() == 0:
        raise InputError("All rows are in one group. --group needs at least two to compare.")
    return unit


def _make_folds(
    y: np.ndarray, unit: np.ndarray, period: np.ndarray | None, settings: Settings, notes: list[str]
) -> np.ndarray:
    asked = settings.folds or folds.default_folds(y)
    if period is None:
        count = min(asked, int(unit.max()) + 1, np.iinfo(np.int16).max)
        rng = np.random.default_rng(settings.random_state)
        fold = np.stack(
            [folds.stratified_folds(y, unit, count, rng) for _ in range(settings.repeats)]
        )
    else:
        fold = folds.forward_folds(y, period, asked)[None]
    if (made := fold.max() + 1) < asked:
        scarce = "separate rows or groups" if period is None else "different times"
        notes.append(f"Made {made} folds, not {asked}: there are too few {scarce}.")
    return fold


def _check_folds(task: Task) -> None:
    """Refuses folds with nothing to train on, and notes classes that cannot be scored fairly."""
    fold = task.fold[0]
    if task.ordered:
        for number in range(task.n_folds):
            if not len(task.split(number)[0]):
                raise InputError(
                    "Under --order, every earlier group occurs again later, so no row is left "
                    "to train on. Use either --group or --order."
                )
    seen = np.zeros((task.n_classes, fold.max() + 2), dtype=bool)
    seen[task.y, fold] = True
    if lonely := [task.class_names[code] for code in np.flatnonzero(seen.sum(axis=1) < 2)]:
        task.notes.append(
            f"All rows of {listed(lonely)} are in one group or block of time, so no fold both "
            "learns and scores them."
        )


def _rows(count: int) -> str:
    return f"{count:,} row{'s' * (int(count) != 1)}"

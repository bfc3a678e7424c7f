"""Identifiers that recur, such as a patient's, and folds that can score rows of new ones."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from automl_core.table import Schema
from automl_core.table.columns import Category, Column, Number
from automl_core.table.identifiers import is_named_as_identifier
from automl_core.table.numbers import holds_numbers
from automl_core.task.roles import read_groups
from automl_core.task.sharing import Sharing, neighbours, originals
from automl_core.task.source import Source

# With fewer values a column sorts rows into kinds, and new rows bring no new ones.
_LEAST_VALUES = 50
_ROWS_TO_PROBE, _MOST_COLUMNS = 5_000, 8
# The share of rows that must have another row of their value.
_LEAST_RECURRING = 0.2
# Rows of one value share labels if they agree in this share of the pairs that chance leaves over.
_LEAST_EXCESS = 0.2
# A measurement's neighbouring values agree nearly as well as its equal ones. An identifier's don't.
_MOST_EXCESS_NEXT_DOOR = 0.3
# Shuffled folds leave few values wholly unseen. With fewer such rows in a class, more are made so.
_ENOUGH_NEW_ROWS, _SHARE_KEPT_WHOLE = 30, 0.25


@dataclass(frozen=True, eq=False)
class Identifier:
    """`group` has a number per row, which rows of one value share."""

    name: str
    group: np.ndarray
    sharing: Sharing

    @property
    def shares_labels(self) -> bool:
        return self.sharing.excess >= _LEAST_EXCESS and self.sharing.beyond_chance


def recurring_identifiers(
    source: Source, schema: Schema, y: np.ndarray, unit: np.ndarray
) -> list[Identifier]:
    """The columns that name who or what recurs, from the one whose rows agree most."""
    found = []
    for column in _candidates(source, schema):
        rows, cells = originals(unit), source.cells(column.name)
        group = read_groups(cells)
        if np.mean(np.bincount(group[rows])[group[rows]] > 1) < _LEAST_RECURRING:
            continue
        identifier = Identifier(column.name, group, _sharing(y, rows, *neighbours(group[rows])))
        plain_number = holds_numbers(cells) and not isinstance(column, Category)
        if (
            not plain_number
            or is_named_as_identifier(column.name)
            or _is_jagged(identifier, cells, y, rows)
        ):
            found.append(identifier)
    return sorted(found, key=lambda each: -each.sharing.excess)


def _candidates(source: Source, schema: Schema) -> list[Column]:
    def count_values() -> Iterator[tuple[int, int]]:
        for place, column in enumerate(schema.columns):
            cells = source.frame[column.name]
            if column.name in source.roles.values() or cells.dtype.kind not in "iufO":
                continue
            probe = cells.iloc[:: len(cells) // _ROWS_TO_PROBE + 1]
            if holds_numbers(probe):
                numbers = probe.to_numpy(np.float64, na_value=np.nan)
                if (numbers != np.rint(numbers))[~np.isnan(numbers)].any():
                    continue
            elif (
                column.outputs
                and not isinstance(column, Category)
                and not (isinstance(column, Number) and is_named_as_identifier(column.name))
            ):
                continue
            if (values := int(read_groups(probe.dropna()).max(initial=0)) + 1) >= _LEAST_VALUES:
                yield values, place

    return [schema.columns[place] for _, place in sorted(count_values())[::-1][:_MOST_COLUMNS]]


def _sharing(y: np.ndarray, rows: np.ndarray, first: np.ndarray, second: np.ndarray) -> Sharing:
    y = y[rows]
    return Sharing.of(y, first, second, (np.bincount(y) / len(y))[y[first]])


def _is_jagged(identifier: Identifier, cells: pd.Series, y: np.ndarray, rows: np.ndarray) -> bool:
    """Whether equal numbers share labels, though neighbouring ones do not."""
    if not identifier.sharing.beyond_chance:
        return False
    numbers = cells.to_numpy(np.float64, na_value=np.nan)[rows]
    order = np.argsort(numbers, kind="stable")
    ordered = numbers[order]
    after = np.searchsorted(ordered, ordered, side="right")
    has_next = after < np.count_nonzero(~np.isnan(numbers))
    next_door = _sharing(y, rows, order[has_next], order[after[has_next]])
    return next_door.excess < _MOST_EXCESS_NEXT_DOOR * identifier.sharing.excess


def units_with_new_values(group: np.ndarray, y: np.ndarray, seed: int) -> np.ndarray | None:
    """Units that keep some values whole in one fold. None if enough rows are alone anyway."""
    sizes = np.bincount(group)
    alone = np.bincount(y, sizes[group] == 1)
    if alone.min() >= min(_ENOUGH_NEW_ROWS, _SHARE_KEPT_WHOLE * np.bincount(y).min()):
        return None
    whole = np.random.default_rng(seed).random(len(sizes)) < _SHARE_KEPT_WHOLE
    return pd.factorize(np.where(whole[group], -1 - group, np.arange(len(group))))[0]

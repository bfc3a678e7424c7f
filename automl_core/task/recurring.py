"""Identifiers that recur, such as a patient's, and folds that can score rows of new ones."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from automl_core.table import Schema
from automl_core.table.cells import spellings
from automl_core.table.columns import Category, Column
from automl_core.table.identifiers import is_named_as_identifier
from automl_core.table.numbers import holds_numbers
from automl_core.task.roles import read_groups
from automl_core.task.sharing import Sharing, neighbours, originals
from automl_core.task.source import Source

_NAMES_AN_ENTITY = re.compile(
    r"(account|card|client|customer|device|merchant|patient|supplier|terminal|user|vendor)"
    r"[\W_]?(no|nr|num|number|code)?$"
)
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
    found, candidates = [], _candidates(source, schema)
    rows = originals(unit) if candidates else unit[:0]
    for column in candidates:
        cells = source.cells(column.name)
        group = read_groups(cells)
        if np.mean(np.bincount(group[rows])[group[rows]] > 1) < _LEAST_RECURRING:
            continue
        identifier = Identifier(column.name, group, _sharing(y, rows, *neighbours(group[rows])))
        plain_number = holds_numbers(cells) and not isinstance(column, Category)
        if not plain_number or _is_named_so(column.name) or _is_jagged(identifier, cells, y, rows):
            found.append(identifier)
    return sorted(found, key=lambda each: -each.sharing.excess)


def _is_named_so(name: str) -> bool:
    return is_named_as_identifier(name) or bool(_NAMES_AN_ENTITY.search(name.strip().casefold()))


def _candidates(source: Source, schema: Schema) -> list[Column]:
    """The few columns with most values, among those of codes and of whole numbers."""
    probes = source.frame.iloc[:: len(source.frame) // _ROWS_TO_PROBE + 1]
    others = [column for column in schema.columns if column.name not in source.roles.values()]
    values = {c.name: _count_codes(c, probes[c.name]) for c in others}
    varied = [column for column in others if values[column.name] >= _LEAST_VALUES]
    return sorted(varied, key=lambda column: -values[column.name])[:_MOST_COLUMNS]


def _count_codes(column: Column, cells: pd.Series) -> int:
    """The number of different values, or 0 if they cannot be anyone's code."""
    if holds_numbers(cells):
        numbers = cells.to_numpy(np.float64, na_value=np.nan)
        numbers = numbers[~np.isnan(numbers)]
        return len(np.unique(numbers)) if (numbers == np.rint(numbers)).all() else 0
    is_code = isinstance(column, Category) or not column.outputs or _is_named_so(column.name)
    return len(spellings(cells)[1]) if is_code and cells.dtype.kind == "O" else 0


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
    # Values are taken at even steps of their mean class, so that both parts have every class.
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    ranked = shuffled[np.argsort((np.bincount(group, y) / sizes)[shuffled], kind="stable")]
    whole = np.isin(np.arange(len(sizes)), ranked[:: round(1 / _SHARE_KEPT_WHOLE)])
    return pd.factorize(np.where(whole[group], -1 - group, np.arange(len(group))))[0]

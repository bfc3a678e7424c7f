"""The groups of rows that `--by` names: a column's levels, its months, or cuts of it."""

from itertools import pairwise

import numpy as np
import pandas as pd

from automl_core.errors import InputError
from automl_core.table import Schema, find_column
from automl_core.table.cells import GAPS, as_text, spellings
from automl_core.table.columns import Date, Number
from automl_core.table.dates import holds_dates, parse_date, to_seconds
from automl_core.table.names import match_names
from automl_core.table.numbers import holds_numbers, level_key, to_numbers

# Each group has a bootstrap of its own, and a line in the output.
MOST_GROUPS = 120
_NO_VALUE = "(empty)"
_NUMBER_WORDS, _DATE_WORDS = ("under", "and over"), ("before", "and later")
_CELLS_THAT_SHOW_DATES = 100


def subgroups(table: pd.DataFrame, by: str, schema: Schema) -> tuple[str, dict[str, np.ndarray]]:
    """The column's name, and the places of each group's rows. Empty cells are the last group.

    `by` is a column's name, and may go on with cuts, as in `age:65,75`.
    """
    name, cuts = by, []
    if ":" in by and not match_names([by], table.columns.tolist()):
        name, _, listed = by.rpartition(":")
        cuts = [cut.strip() for cut in listed.split(",")]
    cells = table[find_column(table, name)]
    trained = match_names([str(cells.name)], [column.name for column in schema.columns]).values()
    column = next((each for each in schema.columns if each.name in trained), None)
    seconds = _seconds(cells, column.day_first if isinstance(column, Date) else None)
    if cuts and seconds is not None:
        codes, names = _between(seconds, {cut: parse_date(cut) for cut in cuts}, by, _DATE_WORDS)
    elif cuts:
        numbers = column.encode(cells)[:, 0] if isinstance(column, Number) else to_numbers(cells)
        codes, names = _between(
            numbers, dict(zip(cuts, to_numbers(pd.Series(cuts)), strict=True)), by
        )
    else:
        codes, names = _levels(cells) if seconds is None else _months(seconds)
    if len(names) > MOST_GROUPS:
        raise InputError(
            f"--by {by} gives {len(names):,} groups, and the limit is {MOST_GROUPS}. "
            f"Choose a column with fewer values, or give cuts, as in {name}:LOW,HIGH."
        )
    places = pd.Series(codes).groupby(np.where(codes < 0, len(names), codes)).indices
    return str(cells.name), {[*names, _NO_VALUE][code]: rows for code, rows in places.items()}


def _seconds(cells: pd.Series, day_first: bool | None) -> np.ndarray | None:
    """`None` unless most of the column is dates."""
    if not holds_dates(cells):
        first = [] if holds_numbers(cells) else cells.dropna().head(_CELLS_THAT_SHOW_DATES)
        if 2 * np.isfinite([parse_date(as_text(cell)) for cell in first]).sum() <= len(first):
            return None
    return to_seconds(cells, day_first)


def _months(seconds: np.ndarray) -> tuple[np.ndarray, list[str]]:
    months = np.floor(seconds).astype("datetime64[s]").astype("datetime64[M]")
    known = np.unique(months[~np.isnat(months)])
    codes = np.where(np.isnat(months), -1, np.searchsorted(known, months))
    return codes, [str(month) for month in known]


def _levels(cells: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Spellings of one level, such as `Male` and `male `, are one group."""
    places, texts = spellings(cells)
    keys = [level_key(text) for text in texts]
    names = {key: text.strip() for key, text in zip(keys[::-1], texts[::-1], strict=True)}
    known = [key for key in names if key not in GAPS]
    numbers = pd.to_numeric(pd.Series(known, dtype=object), errors="coerce")
    codes = {known[place]: code for code, place in enumerate(np.lexsort([known, numbers]))}
    return np.array([codes.get(key, -1) for key in keys])[places], [names[key] for key in codes]


def _between(
    values: np.ndarray, cuts: dict[str, float], by: str, words: tuple[str, str] = _NUMBER_WORDS
) -> tuple[np.ndarray, list[str]]:
    """A value that equals a cut is in the group above it."""
    if np.isnan(values).all() or np.isnan(list(cuts.values())).any():
        raise InputError(
            f"--by {by} cannot be read. Cuts need a column of numbers or dates, as in age:65,75 or "
            "seen:2024-07-01."
        )
    texts = sorted(cuts, key=cuts.__getitem__)
    edges = np.array([cuts[text] for text in texts], dtype=values.dtype)
    inner = (f"{low} to {words[0]} {high}" for low, high in pairwise(texts))
    names = [f"{words[0]} {texts[0]}", *inner, f"{texts[-1]} {words[1]}"]
    return np.where(np.isnan(values), -1, np.searchsorted(edges, values, side="right")), names

"""What preparing a task left out or found suspicious, in sentences for the user."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from automl_core.table import Labels, Schema
from automl_core.table.cells import fold, spellings
from automl_core.table.inference import AMBIGUOUS_DATE, GUESSED_COMMA, OTHER_UNITS, without_values
from automl_core.table.names import listed
from automl_core.task.selection import NEAR_COPY
from automl_core.task.source import Source


def on_labels(labels: Labels, cells: pd.Series) -> Iterator[str]:
    places, texts = spellings(cells)
    counts: np.ndarray = np.bincount(places)
    codes = labels.encode(pd.Series(texts))
    blank = np.array([labels.is_gap(text) for text in texts])
    if blank.any():
        words = sorted({texts[place] for place in np.flatnonzero(blank) if fold(texts[place])})
        rows = f"{_rows(counts[blank].sum())} with no label" + f" (or {listed(words)})" * any(words)
        if labels.unlabelled < 0:
            yield f"Left out {rows}. --unlabelled-as gives them a class."
        else:
            yield f"Gave {rows} the class {labels.names[labels.unlabelled]!r}."
    if (small := (codes < 0) & ~blank).any():
        rows = _rows(counts[small].sum())
        yield f"Left out {rows} of classes under --min-class-rows: {listed(labels.left_out)}."
    for code, name in enumerate(labels.names):
        variants = sorted({texts[place].strip() for place in np.flatnonzero(codes == code)})
        if len(variants) > 1 and code != labels.unlabelled:
            yield f"Read {listed(variants)} as one class, {name!r}."


def on_columns(schema: Schema, source: Source) -> Iterator[str]:
    for name, values in source.missing.items():
        cells = source.frame[name]
        if without_values(cells, values).count() == cells.count():
            yield f"--missing changed nothing in {name!r}: no cell is {listed(values)}."
    for column in schema.columns:
        if column.reason == AMBIGUOUS_DATE:
            yield f"Left out {column.name!r}: {column.reason}."
    if guessed := [column.name for column in schema.columns if GUESSED_COMMA in column.reason]:
        yield (
            f"In {listed(guessed)}, {GUESSED_COMMA}, though nothing rules out decimal commas. "
            "If that is wrong, write those numbers with a point."
        )
    if mixed := [column.name for column in schema.columns if OTHER_UNITS in column.reason]:
        yield f"In {listed(mixed)}, {OTHER_UNITS}. Write each column in one unit to use them."
    if leaking := [column.name for column in schema.columns if NEAR_COPY in column.reason]:
        yield (
            f"Kept, though it nearly gives the label away on its own: {listed(leaking, 10)}. "
            "If it is only known after the label is, leave it out with --ignore."
        )


def on_copies(copies: int) -> Iterator[str]:
    if copies:
        yield (
            f"Found exact copies of other rows in {_rows(copies)}. Each stays in one fold with its "
            "original, so that it cannot inflate the score."
        )


def on_folds(
    fold: np.ndarray, asked: int, ordered: bool, y: np.ndarray, class_names: list[str]
) -> Iterator[str]:
    made = int(fold.max()) + 1
    if made < asked:
        scarce = "different times" if ordered else "separate rows or groups"
        yield f"Made {made} folds, not {asked}: there are too few {scarce}."
    seen = np.zeros((len(class_names), made + 1), dtype=bool)
    seen[y, fold] = True  # Rows that only train go to the extra, last column.
    if lonely := [class_names[code] for code in np.flatnonzero(seen.sum(axis=1) < 2)]:
        where = "block of time" if ordered else "group or set of copies"
        yield f"All rows of {listed(lonely)} are in one {where}, so no fold learns and scores them."


def _rows(count: int) -> str:
    return f"{count:,} row{'s' * (int(count) != 1)}"

"""Which columns hand their words to feature plugins."""

from dataclasses import replace

import numpy as np
import pandas as pd

from automl_core.interfaces.coded import Coded
from automl_core.interfaces.texts import TextUse
from automl_core.table import Schema
from automl_core.table.cells import fold, spellings
from automl_core.table.columns import Category, Column, Text
from automl_core.task.source import Source

# A category is a text too if its levels are many and share words, as product names do.
_LEAST_LEVELS, _LEAST_WORDS = 50, 1.8
_ROWS_TO_PROBE = 5_000
# Beside a feature's scores, groups of words only slow the models down. But texts that repeat are
# much like levels, which trees combine well with other columns, so those keep this many.
_GROUPS_OF_REPEATS = 64
# Texts are equal by chance far more seldom than levels, so a text counts as several columns.
_COLUMNS_A_TEXT = 3


def with_words(schema: Schema, source: Source, use: TextUse) -> Schema:
    if use is TextUse.NONE:
        return schema
    return replace(schema, columns=tuple(_worded(each, source, use) for each in schema.columns))


def with_text_identities(rows: Coded, schema: Schema) -> np.ndarray:
    """The native matrix, and columns that are equal where texts are, for finding pasted rows."""
    identities = []
    for column in schema.columns:
        if isinstance(column, Text) and not column.width:
            texts = rows.texts[column.name]
            codes = pd.factorize(np.array([*map(fold, texts.pool)], dtype=object))[0]
            identities += [codes[texts.codes]] * _COLUMNS_A_TEXT
    return (
        np.column_stack([rows.native, *identities]).astype(np.float32)
        if identities
        else rows.native
    )


def _worded(column: Column, source: Source, use: TextUse) -> Column:
    if isinstance(column, Text):
        if use is TextUse.EVERY_TRIAL:
            width = min(column.width, _GROUPS_OF_REPEATS) if _mostly_repeats(column, source) else 0
            column = replace(column, width=width, reason="free text, as its length and its words")
        return replace(column, worded=True)
    if isinstance(column, Category) and _has_wordy_levels(column, source):
        return replace(column, worded=True, reason=f"{column.reason}, and their words")
    return column


def _has_wordy_levels(column: Category, source: Source) -> bool:
    if column.outputs[column.name] < _LEAST_LEVELS or column.name in source.categorical:
        return False
    _, texts = _probe(column, source)
    return bool(np.mean([len(text.split()) for text in texts]) >= _LEAST_WORDS)


def _mostly_repeats(column: Text, source: Source) -> bool:
    places, texts = _probe(column, source)
    return 2 * len(texts) < sum(bool(texts[place]) for place in places)


def _probe(column: Column, source: Source) -> tuple[np.ndarray, list[str]]:
    cells = source.cells(column.name)
    return spellings(cells.iloc[:: len(cells) // _ROWS_TO_PROBE + 1])

"""The names of category levels. A pipeline has only their digests, but its run has the table."""

import numpy as np
import pandas as pd

from automl_core.runs.folder import Run
from automl_core.table import Schema
from automl_core.table.cells import spellings
from automl_core.table.columns import Category


def codes_by_spelling(column: Category, cells: pd.Series) -> dict[str, int]:
    """Each way that the cells spell a level, the commonest first."""
    places, texts = spellings(cells)
    codes = np.full(len(texts), np.nan)
    codes[places] = column.encode(cells)[:, 0]
    order = np.argsort(-np.bincount(places, minlength=len(texts)), kind="stable")
    return {texts[place]: int(codes[place]) for place in order if not np.isnan(codes[place])}


def level_names(run: Run, schema: Schema) -> dict[str, dict[int, str]]:
    """By category and code, the level's commonest spelling."""
    categories = [column for column in schema.used if isinstance(column, Category)]
    table = run.read_table() if categories else pd.DataFrame()
    return {
        column.name: {
            code: text
            for text, code in reversed(codes_by_spelling(column, table[column.name]).items())
        }
        for column in categories
    }

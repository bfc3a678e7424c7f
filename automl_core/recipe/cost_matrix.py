"""Reading a matrix of costs: a row per true class, a column per predicted class."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from automl_core.errors import InputError
from automl_core.table import read_table


def read_costs(source: Any) -> dict[str, dict[str, float]]:
    """From a file whose first column names the true classes, a DataFrame, or nested mappings."""
    if isinstance(source, str | os.PathLike):
        table = read_table([Path(source)])
        source = table.set_index(table.columns[0])
    if isinstance(source, pd.DataFrame) and source.index.is_unique:
        source = source.to_dict("index")
    try:
        rows: Mapping[Any, Mapping[Any, Any]] = source
        return {str(true): {str(k): float(v) for k, v in rows[true].items()} for true in rows}
    except AttributeError, IndexError, KeyError, TypeError, ValueError:
        raise InputError(
            "The costs must be numbers, with one row per true class and one column per predicted "
            "class, each labelled with its class."
        ) from None

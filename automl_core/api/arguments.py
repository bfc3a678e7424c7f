"""Python's arguments, in the plain forms that a search takes."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import column_or_1d

from automl_core.errors import InputError
from automl_core.recipe.cost_matrix import read_costs
from automl_core.table import as_frame, read_table
from automl_core.table.cells import as_text
from automl_core.table.frames import as_cells
from automl_core.task.spans import write_span

_NOT_SETTINGS = ("out", "from_run", "plugins", "client", "debug", "verbose", "optuna_sampler")
_LISTS = ("features", "text", "models", "samplers", "ignore", "categorical", "entity")


def as_list(value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if isinstance(value, list | tuple | set | np.ndarray | pd.Index) else [value]


def as_options(params: Mapping[str, Any]) -> dict[str, Any]:
    """The parameters that are set, in the plain forms that `Settings` takes."""
    options = {
        name: value.item() if isinstance(value, np.generic) else value
        for name, value in params.items()
        if value is not None and name not in _NOT_SETTINGS
    }
    convert = {
        **dict.fromkeys(_LISTS, lambda names: [str(name) for name in as_list(names)]),
        "positive": _one_or_list,
        "unlabelled_as": str,
        "grades": lambda grades: [as_text(grade) for grade in as_list(grades)],
        "missing": lambda gaps: {str(k): [str(v) for v in as_list(gaps[k])] for k in gaps},
        "costs": read_costs,
        "gap": write_span,
    }
    if isinstance(cv := options.pop("cv", None), int):
        if "folds" in options:
            raise InputError("Both cv and --folds give the number of folds. Give only one.")
        options["folds"] = cv
    elif cv is not None:
        options["given_folds"] = True
    return {name: convert[name](v) if name in convert else v for name, v in options.items()}


def _one_or_list(labels: Any) -> str | list[str]:
    texts = [str(label) for label in as_list(labels)]
    return texts[0] if len(texts) == 1 else texts


def training_table(
    X: Any, y: Any, sample_weight: Any, groups: Any, options: Mapping[str, Any]
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The arguments of `fit` as one table, and by role the column that each has become."""
    if y is None:
        raise InputError("The search requires y to be passed, but the target y is None.")
    roles: dict[str, Any] = {}
    if isinstance(X, str | os.PathLike):
        if not isinstance(y, str):
            raise InputError("With the path of a file as X, give the target's name as y.")
        as_written = [y, *options.get("categorical", ())]
        table = read_table(
            [Path(X)], options.get("sheet"), as_written, encoding=options.get("encoding")
        )
        roles["target"], y = y, None
    else:
        table = as_frame(X).reset_index(drop=True)
    for role, values in (("target", y), ("weight", sample_weight), ("group", groups)):
        if values is not None:
            column = as_column(as_cells(values, role, X), role, table)
            if role in options:
                raise InputError(f"The {role} is given both as a column and to fit. Keep one.")
            roles[role], table[column.name] = column.name, column
    return table, roles


def as_column(values: Any, role: str, table: pd.DataFrame) -> pd.Series:
    """`values` as a new column for the table, under a name that it does not have yet."""
    if not isinstance(values, pd.Series):
        cells = np.array(values, dtype=object) if isinstance(values, list) else np.asarray(values)
        values = pd.Series(column_or_1d(cells, warn=True, dtype=None)).infer_objects()
    if len(values) != len(table):
        raise InputError(f"X has {len(table)} rows, but the {role} has {len(values)}.")
    name = values.name if isinstance(values.name, str) and values.name.strip() else role
    while name.strip().casefold() in {column.strip().casefold() for column in table.columns}:
        name += "_"
    return values.reset_index(drop=True).rename(name)

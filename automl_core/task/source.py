"""The user's table as one search sees it: which columns have a role, and which rows a label."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from automl_core.errors import InputError
from automl_core.settings import Settings, option_name
from automl_core.table import find_column
from automl_core.table.cells import as_text
from automl_core.table.inference import without_values

_ROLES = ("target", "group", "order", "weight", "fold_column")


@dataclass(frozen=True, eq=False)
class Source:
    """A frame, with the column names in the settings resolved to its own.

    Attributes:
        roles: The column of the target, group, order, weight and folds, where there is one.
        missing: By column, the values that `--missing` makes gaps.
        rows: The rows in use, or None for all. Columns are narrowed one at a time, to save memory.
    """

    frame: pd.DataFrame
    roles: dict[str, str]
    missing: dict[str, list[str]]
    ignored: set[str]
    categorical: set[str]
    entities: list[str]
    rows: np.ndarray | None = None

    @classmethod
    def of(cls, frame: pd.DataFrame, settings: Settings) -> Self:
        asked = {role: getattr(settings, role) for role in _ROLES}
        roles = {role: find_column(frame, name) for role, name in asked.items() if name is not None}
        ignored = {find_column(frame, name) for name in settings.ignore}
        entities = list(dict.fromkeys(find_column(frame, name) for name in settings.entity))
        if roles.get("order") in entities:
            raise InputError(
                "--entity names who or what recurs, so it cannot be the --order column."
            )
        listed = [*(("ignore", name) for name in ignored), *(("entity", name) for name in entities)]
        for option, name in [*roles.items(), *listed]:
            if option != "target" and name == roles["target"]:
                raise InputError(
                    f"{name!r} is the target. Choose another column for {option_name(option)}."
                )
        missing: dict[str, list[str]] = {}
        for name, values in settings.missing.items():
            missing.setdefault(find_column(frame, name), []).extend(map(as_text, values))
        categorical = {find_column(frame, name) for name in settings.categorical}
        return cls(frame.reset_index(drop=True), roles, missing, ignored, categorical, entities)

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, rows=rows if self.rows is None else self.rows[rows])

    def cells(self, name: str) -> pd.Series:
        return self.frame[name] if self.rows is None else self.frame[name].iloc[self.rows]

    def missing_in(self, name: str) -> Sequence[str]:
        return self.missing.get(name, ())

    def role(self, role: str) -> pd.Series | None:
        name = self.roles.get(role)
        return None if name is None else without_values(self.cells(name), self.missing_in(name))

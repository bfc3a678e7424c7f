"""What it costs to miss each row: `--miss-cost`, read alike in training and at prediction."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from automl_core.errors import InputError
from automl_core.table import Schema, find_column
from automl_core.table.columns import Column, Number
from automl_core.table.inference import infer_column
from automl_core.table.names import match_names
from automl_core.task.source import Source


@dataclass(frozen=True)
class Stakes:
    """`usual` stands in for a gap in `column` or, with no column, for every row."""

    column: Column | None
    usual: float

    @classmethod
    def fit(cls, miss_cost: str | float, source: Source, schema: Schema) -> Self:
        if not isinstance(miss_cost, str):
            return cls(None, float(miss_cost))
        name = find_column(source.frame, miss_cost)
        column = next((each for each in schema.columns if each.name == name), None)
        if column is None:
            raise InputError(f"{name!r} is the target. Choose another column for --miss-cost.")
        if not isinstance(column, Number):
            column = infer_column(source.frame[name], Number.kind, source.missing_in(name))
        amounts = column.encode(source.frame[name]).ravel()
        if not (amounts > 0).any():
            raise InputError(
                f"--miss-cost needs a column of amounts above 0, and {name!r} is not one. "
                "Name another, or give one number for all rows."
            )
        # Two digits are enough for a stand-in, and show no one's own amount.
        return cls(column, float(f"{np.median(amounts[amounts > 0]):.2g}"))

    def read(self, frame: pd.DataFrame) -> np.ndarray:
        """An amount below 0, such as a refund's, loses nothing."""
        if self.column is None:
            return np.full(len(frame), self.usual)
        found = match_names([self.column.name], frame.columns.tolist())
        if not found:
            raise InputError(
                f"The table lacks the column {self.column.name!r}, which says what a missed row "
                "costs. Add it, with empty cells if need be."
            )
        amounts = self.column.encode(frame[found[self.column.name]])[:, 0].astype(np.float64)
        return np.where(np.isnan(amounts), self.usual, amounts.clip(0))

    def to_state(self) -> dict[str, Any]:
        return {"column": self.column and Schema((self.column,)).to_state(), "usual": self.usual}

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        column = state["column"] and Schema.from_state(state["column"]).columns[0]
        return cls(column, state["usual"])

"""Columns of numbers, and of lists of numbers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from automl_core.table import numbers, units
from automl_core.table.cells import as_text, fold, spellings
from automl_core.table.columns.base import Column, Reading, finite
from automl_core.table.levels import TRUTH
from automl_core.table.lists import is_blank, parse_list

_ORDINARY_SIZE = 1e15  # Far too small for `finite` to change.


@dataclass(frozen=True, kw_only=True)
class Number(Column):
    """
    Attributes:
        decimal: The mark that settles text such as 1,234.
        fractions: Whether 4% is 0.04, and not 4.
        unit: What other units are converted to, or "" for bare numbers. Format 1 ignored units.
        flag: Whether it held only 0 and 1, so that `no` and `yes` mean those.
    """

    kind = "number"
    decimal: str = "."
    fractions: bool = False
    missing: Sequence[float] = ()
    unit: str | None = None
    flag: bool = False

    @property
    def content(self) -> str:
        if self.unit == units.HOURS:
            return "lengths of time"
        return f"numbers in {self.unit}" if self.unit else "plain numbers"

    @property
    def outputs(self) -> dict[str, int]:
        return {self.name: 0}

    def read(self, cells: pd.Series) -> Reading:
        values, misfits, refusal = self.read_exactly(cells)
        values = finite(values)
        if self.missing:
            values[np.isin(values, finite(np.array(self.missing)))] = np.nan
        return Reading(values, misfits, refusal)

    def ordinary(self, cell: Any) -> float | None:
        plain = type(cell) in (int, float) and not self.missing
        return float(cell) if plain and not abs(cell) > _ORDINARY_SIZE else None

    def read_exactly(self, cells: pd.Series) -> Reading:
        """`read`, before the numbers are narrowed to float32 and `missing` ones are taken out."""
        if numbers.holds_numbers(cells):
            return Reading(numbers.to_numbers(cells)[:, None], {})
        if cells.dtype.kind == "m" and self.unit in (None, units.HOURS):
            return Reading(numbers.to_numbers(cells)[:, None], {})
        places, texts = spellings(cells)
        from_file = numbers.file_mark(cells)
        values = np.array([self._value(text, from_file or self.decimal) for text in texts], float)
        refusal = ""
        if not from_file and (clash := numbers.contradiction(texts, self.decimal)):
            refusal = (
                f"Column {self.name!r} had the decimal mark {self.decimal!r} in training, but "
                f"{clash[0]!r} has the other, which puts {clash[1]!r} in doubt. Write the column "
                "as the training table did, or pass numbers in place of text."
            )
        return Reading(values[places, None], self._misfits(places, texts, values), refusal)

    def _value(self, text: str, decimal: str) -> float:
        value, unit = numbers.parse_number(text, decimal)
        if math.isnan(value):
            return TRUTH.get(fold(text), math.nan) if self.flag else math.nan
        if unit == units.PERCENT and self.fractions and not self.unit:
            return value / 100
        return value * units.factor(unit, self.unit) if unit and self.unit is not None else value


@dataclass(frozen=True, kw_only=True)
class NumberList(Column):
    """Each cell is a list of `length` numbers, such as an embedding."""

    kind = "list"
    length: int

    @property
    def content(self) -> str:
        return f"lists of {self.length:,} number{'s' * (self.length > 1)}"

    @property
    def outputs(self) -> dict[str, int]:
        return {f"{self.name} ({place + 1})": 0 for place in range(self.length)}

    def read(self, cells: pd.Series) -> Reading:
        values, misfits = np.full((len(cells), self.length), np.nan, np.float32), dict[str, int]()
        for row, cell in enumerate(cells):
            if (found := parse_list(cell)) is not None and len(found) == self.length:
                values[row] = finite(found)
            elif not is_blank(cell):
                misfits[as_text(cell)] = misfits.get(as_text(cell), 0) + 1
        return Reading(values, misfits)

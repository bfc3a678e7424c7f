"""The --order column as real times, and which labels are known by a given time."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from datetime import date
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from automl_core.errors import InputError
from automl_core.table.cells import as_text, spellings
from automl_core.table.dates import day_order, holds_dates, parse_date, to_seconds
from automl_core.table.numbers import holds_numbers, to_numbers
from automl_core.task.roles import refuse_any
from automl_core.task.spans import parse_span

_YEAR_AND_PART = re.compile(r"\s*(\d{4})[-_/ ]?([QqWwHhMm])(\d\d?)\s*")
_PARTS_A_YEAR = {"h": 2, "q": 4, "m": 12}
_CELLS_TO_SNIFF = 100


@dataclass(frozen=True, kw_only=True)
class Timeline:
    """How a column's cells become times, in training and in any later table.

    Dates become seconds since 1970. Parts of a year such as `2024-Q1`, and the levels of an
    ordered category, are counted one by one. Numbers stay as they are.
    """

    name: str
    kind: Literal["dates", "parts", "levels", "numbers"]
    day_first: bool | None = None
    levels: tuple[str, ...] = ()

    @classmethod
    def of(cls, cells: pd.Series) -> Self:
        name = str(cells.name)
        if isinstance(cells.dtype, pd.CategoricalDtype) and cells.cat.ordered:
            return cls(name=name, kind="levels", levels=tuple(map(as_text, cells.cat.categories)))
        if holds_dates(cells):
            return cls(name=name, kind="dates")
        if not holds_numbers(cells):
            texts = spellings(cells)[1]
            if not np.isnan([parse_date(text) for text in texts[:_CELLS_TO_SNIFF]]).all():
                return cls(name=name, kind="dates", day_first=day_order(cells, texts))
            if any(map(_YEAR_AND_PART.fullmatch, texts)):
                return cls(name=name, kind="parts")
        return cls(name=name, kind="numbers")

    @property
    def dated(self) -> bool:
        return self.kind == "dates"

    def read(self, cells: pd.Series) -> np.ndarray:
        """Each row's time, as float64. A row without one is refused."""
        if self.kind == "dates":
            times = to_seconds(cells, self.day_first)
        elif self.kind == "numbers":
            times = to_numbers(cells).astype(np.float64)
        else:
            places, texts = spellings(cells)
            times = np.array([self._count(text) for text in texts], dtype=np.float64)[places]
        refuse_any(~np.isfinite(times), cells, "--order needs a date or a number in every row")
        return times

    def _count(self, text: str) -> float:
        if self.kind == "levels":
            return self.levels.index(text) if text in self.levels else np.nan
        if not (match := _YEAR_AND_PART.fullmatch(text)):
            return np.nan
        year, letter, part = int(match[1]), match[2].lower(), int(match[3])
        if letter == "w":
            return date.fromisocalendar(max(year, 1), 1, 1).toordinal() // 7 + part
        return year * _PARTS_A_YEAR[letter] + part

    def read_gap(self, gap: str | None) -> float:
        """`--gap`, in the unit of the times."""
        length, in_seconds = parse_span(gap or "0")
        if length and self.dated and not in_seconds:
            raise InputError(f"{self.name!r} holds dates, so give --gap a unit, as in {gap}d.")
        if length and in_seconds and not self.dated:
            raise InputError(
                f"{self.name!r} does not hold dates, so --gap {gap} has no meaning in it. "
                "Give --gap a plain number, in that column's own unit."
            )
        return length

    def to_state(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        return cls(**{**state, "levels": tuple(state["levels"])})

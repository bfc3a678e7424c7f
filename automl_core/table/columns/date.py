"""Columns of dates."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from automl_core.table import dates
from automl_core.table.cells import spellings
from automl_core.table.columns.base import Column, Reading
from automl_core.table.dates import DAY

DATE_PARTS = ("time", "month", "day", "weekday", "hour")


@dataclass(frozen=True, kw_only=True)
class Date(Column):
    """`day_first` settles text such as 01/02/2024. It is None if training had no such text."""

    kind = "date"
    parts: Sequence[str] = DATE_PARTS
    day_first: bool | None = None
    missing: Sequence[float] = ()

    @property
    def outputs(self) -> dict[str, int]:
        return {f"{self.name} ({part})": 0 for part in self.parts}

    def read(self, cells: pd.Series) -> Reading:
        seconds = self.read_seconds(cells)
        return seconds._replace(values=self._parts_of(seconds.values[:, 0]))

    def read_seconds(self, cells: pd.Series) -> Reading:
        """Since 1970, before `missing` ones are taken out."""
        if dates.holds_dates(cells):
            return Reading(dates.to_seconds(cells)[:, None], {})
        places, texts = spellings(cells)
        seconds = dates.parse_dates(texts, dates.day_order(cells, texts, self.day_first))
        return Reading(seconds[places, None], self._misfits(places, texts, seconds))

    def _parts_of(self, seconds: np.ndarray) -> np.ndarray:
        gaps = np.isnan(seconds)
        if self.missing:
            gaps |= np.isin(seconds, self.missing)
        seconds = np.floor(np.where(gaps, 0, seconds))
        days = (seconds // DAY).astype(np.int64)
        months = days.astype("datetime64[D]").astype("datetime64[M]")
        parts = {
            "time": seconds / DAY,
            "month": months.astype(np.int64) % 12 + 1,
            "day": days - months.astype("datetime64[D]").astype(np.int64) + 1,
            "weekday": (days + 3) % 7,  # Monday is 0.
            "hour": seconds % DAY / 3600,
        }
        encoded = np.stack([parts[part] for part in self.parts], axis=1, dtype=np.float32)
        encoded[gaps] = np.nan
        return encoded

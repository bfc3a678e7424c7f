"""The order of an audit's list: by probability or by expected loss, overall or in each period."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from automl_core.errors import InputError, unknown_name
from automl_core.pipeline import Pipeline
from automl_core.table import find_column
from automl_core.table.columns import Date
from automl_core.table.dates import DAY, to_seconds
from automl_core.table.names import match_names
from automl_core.task.roles import refuse_any

PERIODS = ("day", "week", "month")


@dataclass(frozen=True, eq=False)
class Ranking:
    """`date` is the column that `per` goes by."""

    pipeline: Pipeline
    classes: list[int]
    top: int
    per: str | None = None
    date: Date | None = None

    @classmethod
    def of(cls, pipeline: Pipeline, classes: list[int], top: int, per: str | None) -> Self:
        if top < 1:
            raise InputError(f"--top must be a whole number from 1 up, not {top}.")
        if per is not None and per not in PERIODS:
            raise unknown_name("period", per, PERIODS)
        return cls(pipeline, classes, top, per, None if per is None else _date_of(pipeline))

    def standing(self, frame: pd.DataFrame, proba: np.ndarray) -> pd.DataFrame:
        """What rows are ranked by: any period, their `probability`, and any `expected_loss`."""
        columns = {} if self.date is None else {self.per: self._periods(frame, self.date)}
        columns["probability"] = proba[:, self.classes].sum(axis=1)
        if (stakes := self.pipeline.state.stakes) is not None:
            columns["expected_loss"] = columns["probability"] * stakes.read(frame)
        return pd.DataFrame(columns)

    def leaders(self, standing: pd.DataFrame) -> np.ndarray:
        """The places of each period's top rows, in order. Of equal rows, the earliest lead."""
        order = np.argsort(-standing.iloc[:, -1].to_numpy(), kind="stable")
        if self.per is None:
            return order[: self.top]
        periods = standing[self.per].iloc[order].reset_index(drop=True)
        top = periods.groupby(periods).head(self.top)
        return order[top.sort_values(kind="stable").index]

    def verdicts(self, standing: pd.DataFrame) -> dict[str, np.ndarray]:
        """Under `--review-cost`, whether each row stands to lose more than its review costs."""
        cost = self.pipeline.state.objective.review_cost
        return {} if cost is None else {"pays": standing["expected_loss"].to_numpy() > cost}

    def _periods(self, frame: pd.DataFrame, date: Date) -> np.ndarray:
        """The first day of each row's period. Weeks start on Monday."""
        cells = frame[find_column(frame, date.name)]
        seconds = to_seconds(cells, date.day_first)
        refuse_any(np.isnan(seconds), cells, "--per needs a date in every row")
        days = (seconds // DAY).astype(np.int64)
        if self.per == "week":
            days -= (days + 3) % 7  # Day 0 was a Thursday.
        starts, places = np.unique(days, return_inverse=True)
        unit = "datetime64[M]" if self.per == "month" else "datetime64[D]"
        return np.datetime_as_string(starts.astype("datetime64[D]").astype(unit))[places]


def _date_of(pipeline: Pipeline) -> Date:
    """The `--order` column or, without one, the only date."""
    order = pipeline.state.roles.order
    dates = [column for column in pipeline.schema.columns if isinstance(column, Date)]
    named = match_names([order], [date.name for date in dates]) if order else {}
    dates = [date for date in dates if date.name in named.values()] or dates
    if len(dates) != 1:
        raise InputError(
            "--per needs to know each row's date. Search with --order on a column of dates, "
            "or leave out --per."
        )
    return dates[0]

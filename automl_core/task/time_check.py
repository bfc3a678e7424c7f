"""Finding a date by which shuffled folds would flatter.

A model can learn where in time the training rows' rare labels lie: a storm's day, a stolen card's
week. Shuffled folds reward that, and new rows never do. The sign of it is that a rare row's next
row in time, overall or of the same card, is rare far more often than any other row would be.
"""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from automl_core.table import Schema
from automl_core.table.columns import Date
from automl_core.table.dates import DAY, to_seconds
from automl_core.task.sharing import Sharing, neighbours
from automl_core.task.source import Source
from automl_core.task.task import Task

_BIRTH = re.compile(r"birth|born|(?<![a-z])dob(?![a-z])|geburt|naissance|nacimiento|出生|生日")
# Dates with no clock whose middle half spans more are of people's lives, not of a table's events.
_LONGEST_MIDDLE_HALF = 10 * 365 * DAY
# Neighbours must agree this many times as often as chance, and in this much more of the pairs.
# A rate that drifts evenly from 15% to 4% gives 1.1, and hardly flatters.
_LEAST_RATIO, _LEAST_EXCESS = 1.25, 0.03
_LATEST_ROWS, _MOST_KEYS, _ROWS_TO_PROBE = 500_000, 8, 2_000
# Rows of the overall rate that are added to each hour and weekday, so that noise is no cycle.
_CYCLE_PRIOR_ROWS = 200


def flattering_date(task: Task, source: Source) -> str | None:
    """The column of the events' times, if rows that are close in it share their labels."""
    schema = Schema.from_state(task.schema)
    times = dict(_event_times(schema, source))
    if not times:
        return None
    name = max(times, key=lambda name: _likeness_to_events(times[name]))
    rows = np.random.default_rng(0).permutation(len(task.y))  # A file may be sorted by its label.
    rows = rows[np.argsort(times[name][rows], kind="stable")][-_LATEST_ROWS:]
    y, cycle = task.y[rows], _cycle(times[name][rows], task.y[rows])
    sharings = (
        _of_neighbours(y, task.unit[rows], group, cycle) for group in _groups(task, schema, rows)
    )
    return name if any(map(_flatters, sharings)) else None


def _event_times(schema: Schema, source: Source) -> Iterator[tuple[str, np.ndarray]]:
    for column in schema.columns:
        if isinstance(column, Date) and not _BIRTH.search(column.name.casefold()):
            time = to_seconds(source.cells(column.name), column.day_first)
            if not (np.isnan(time).any() or np.isin(time, column.missing).any()):
                middle_half = np.ptp(np.quantile(time, [0.25, 0.75]))
                if "hour" in column.parts or middle_half <= _LONGEST_MIDDLE_HALF:
                    yield column.name, time


def _likeness_to_events(time: np.ndarray) -> tuple[bool, bool, float]:
    """A file tends to be sorted by its events' time. Other dates are coarser, or earlier."""
    steps = np.diff(time)
    in_order = bool((steps >= 0).all() or (steps <= 0).all())
    daily = len(np.unique(time // DAY)) > 2 * np.ptp(time) / (30 * DAY)
    return in_order, daily, float(np.median(time))


def _cycle(time: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How much each hour of the week favours each class, and each row's hour of the week.

    New rows go through the same cycles, so what these explain does not flatter.
    """
    shares = np.bincount(y) / len(y)
    hour, weekday = (time // 3_600 % 24).astype(int), (time // DAY % 7).astype(int)
    lifts = []
    for part, values in ((hour, 24), (weekday, 7)):
        seen = np.bincount(part * len(shares) + y, minlength=values * len(shares))
        counts = seen.reshape(values, -1) + _CYCLE_PRIOR_ROWS / values * shares
        lifts.append(counts / counts.sum(axis=1, keepdims=True) / shares.clip(1e-12))
    return (lifts[0][:, None] * lifts[1]).reshape(24 * 7, -1), hour * 7 + weekday


def _groups(task: Task, schema: Schema, rows: np.ndarray) -> Iterator[np.ndarray]:
    """The whole table, then the categories and whole numbers that have most values."""
    yield np.zeros(len(rows), np.intp)
    probe = task.X[rows[:: len(rows) // _ROWS_TO_PROBE + 1]]
    whole = (np.isnan(probe) | (probe == np.rint(probe))).all(axis=0)
    places = np.flatnonzero(whole & np.equal(schema.names, schema.sources))
    values = np.count_nonzero(np.diff(np.sort(np.nan_to_num(probe[:, places]), axis=0), axis=0), 0)
    for place in places[np.argsort(-values, kind="stable")[:_MOST_KEYS]]:
        yield pd.factorize(task.X[rows, place])[0]


def _of_neighbours(
    y: np.ndarray, unit: np.ndarray, group: np.ndarray, cycle: tuple[np.ndarray, np.ndarray]
) -> Sharing:
    """Chance is that of any other row of the group, so a card that is always risky adds nothing."""
    first, second = neighbours(group)
    apart = unit[first] != unit[second]  # The folds already keep copies and groups together.
    first, second = first[apart], second[apart]
    alike = pd.factorize(group * (int(y.max()) + 1) + y)[0]
    chance = (np.bincount(alike)[alike[first]] - 1) / (np.bincount(group + 1)[group[first] + 1] - 1)
    lifts, cell = cycle
    return Sharing.of(y, first, second, chance * lifts[cell[second], y[first]])


def _flatters(sharing: Sharing) -> bool:
    strong = sharing.found >= _LEAST_RATIO * sharing.expected and sharing.excess >= _LEAST_EXCESS
    return strong and sharing.beyond_chance

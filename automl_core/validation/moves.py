"""How each column of a new table has moved from its profile.

A move's size is the share of rows that would have to change to undo it. It counts only if it is
both large and beyond chance: a test alone would fire on every large sound batch, and a size alone
on every small one.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from automl_core.table import Schema, find_column
from automl_core.table.cells import as_text
from automl_core.table.columns import Category, Text
from automl_core.table.profile import Profile

# A normal column moves this far when its mean shifts by a quarter of its standard deviation.
LEAST_MOVE = 0.1
# Cells that training has no place for need not be many to show a fault.
_LEAST_MISFITS = 0.01
# The chance, at most, that sound rows show a move in any of their columns.
_FALSE_ALARMS = 0.001
_LONGEST_SHOWN = 30


@dataclass(frozen=True)
class Move:
    """`kind` is gaps, levels, values or unreadable."""

    kind: str
    size: float
    detail: str


class ColumnTally:
    """Counts batches of new rows at the points of each column's profile.

    Args:
        profiles: One for each of the schema's used columns.
        coarse: Whether `under` and `below` only bound training's shares, as a histogram does.
    """

    def __init__(self, schema: Schema, profiles: Sequence[Profile], coarse: bool = False) -> None:
        self.intake = schema.intake()
        self._schema, self._profiles, self._coarse = schema, profiles, coarse
        most = max((len(profile.quantiles) for profile in profiles), default=0)
        self._points = np.full((most, len(profiles)), np.nan, np.float32)
        for place, profile in enumerate(profiles):
            self._points[: len(profile.quantiles), place] = profile.quantiles
        self._under, self._below = np.zeros((2, *self._points.shape), np.int64)
        self._filled = np.zeros(len(profiles), np.int64)
        self._levels = {
            place: np.zeros(len(profile.levels), np.int64)
            for place, profile in enumerate(profiles)
            if profile.levels
        }
        # A pipeline knows its levels only by digest, so the new rows must name them.
        self._names: dict[tuple[int, int], str] = {}

    def add(self, batch: pd.DataFrame, native: np.ndarray) -> None:
        """Count a batch that has been read with `intake`."""
        values = self._schema.gauge.values(native)
        self._filled += (~np.isnan(values)).sum(axis=0)
        for row, points in enumerate(self._points):
            self._under[row] += (values < points).sum(axis=0)
            self._below[row] += (values <= points).sum(axis=0)
        for place, counts in self._levels.items():
            codes, levels = values[:, place], np.array(self._profiles[place].levels)
            found = np.bincount(codes[codes >= 0].astype(np.intp), minlength=levels.max() + 1)[
                levels
            ]
            if len(first_seen := np.flatnonzero((found > 0) & (counts == 0))):
                cells = batch[find_column(batch, self._schema.used[place].name)]
                for rank in first_seen.tolist():
                    text = as_text(cells.iloc[int(np.argmax(codes == levels[rank]))])
                    self._names[place, rank] = text[:_LONGEST_SHOWN]
            counts += found

    def moves(self, place: int) -> list[Move]:
        """The largest move of each kind in one of the used columns, largest first."""
        rows = self.intake.rows
        faults = (Move(f.kind, f.cells / rows, f.finding) for f in self.intake.faults(place))
        found = [
            *self._gaps(place),
            *(self._level_shares(place) if place in self._levels else self._values(place)),
            *(fault for fault in faults if fault.size >= _LEAST_MISFITS),
        ]
        largest: dict[str, Move] = {}
        for move in sorted(found, key=lambda move: -round(move.size, 3)):
            largest.setdefault(move.kind, move)
        return list(largest.values())

    def _counts(self, size: float, before: float, now: float) -> bool:
        """Whether a move counts, given the numbers of cells that it rests on then and now."""
        if min(before, now) < 1:
            return False
        # The Dvoretzky-Kiefer-Wolfowitz bound, shared out among the columns.
        surprise = math.log(2 * len(self._profiles) / _FALSE_ALARMS)
        return size >= max(LEAST_MOVE, math.sqrt(surprise / 2 * (1 / before + 1 / now)))

    def _gaps(self, place: int) -> Iterator[Move]:
        profile, rows = self._profiles[place], self.intake.rows
        # With no levels in its profile, a category's new levels show only as gaps.
        gaps = rows - self._filled[place] if self._coarse else self.intake.gaps(place)
        if self._counts(size := abs(gaps / rows - profile.gaps), profile.rows, rows):
            what = "empty or unknown" if self._coarse else "empty"
            yield Move("gaps", size, f"{gaps / rows:.0%} are {what}, where {profile.gaps:.0%} were")

    def _values(self, place: int) -> Iterator[Move]:
        """The Kolmogorov-Smirnov distance, at the profile's quantiles."""
        profile, filled = self._profiles[place], int(self._filled[place])
        if not (points := len(profile.quantiles)) or not filled:
            return
        now = np.array([self._under[:points, place], self._below[:points, place]]) / filled
        before = np.array([profile.under, profile.below])
        sizes = np.abs(now - before)
        if self._coarse:
            before = before[::-1]
            sizes = (now - before) * [[1], [-1]]
        side, point = np.unravel_index(sizes.argmax(), sizes.shape)
        if not self._counts(size := sizes[side, point], profile.rows * (1 - profile.gaps), filled):
            return
        column, value = self._schema.used[place], f"{profile.quantiles[point]:,.10g}"
        if isinstance(column, Category):
            yield Move("levels", size, "its levels have other shares")
            return
        relation = ("under", "at most")[side]
        what = f"have a length of {relation}" if isinstance(column, Text) else f"are {relation}"
        shares = now[side, point], before[side, point]
        yield Move("values", size, f"{shares[0]:.0%} {what} {value}, against {shares[1]:.0%}")

    def _level_shares(self, place: int) -> Iterator[Move]:
        """The total variation distance, with all rare and new levels as one."""
        profile, cells = self._profiles[place], self.intake.rows - self.intake.gaps(place)
        if not cells:
            return
        trained = profile.rows * (1 - profile.gaps)
        before, now = np.array(profile.shares), self._levels[place] / cells
        before, now = (np.append(each, max(0, 1 - each.sum())) for each in (before, now))
        size = np.abs(now - before).sum() / 2
        # Even sound rows differ a little at each level, and many levels add up.
        noise = np.sqrt(before * (1 - before) * (1 / trained + 1 / cells) / (2 * np.pi)).sum()
        new = 1 - self._filled[place] / cells
        # A renamed level is gone, though it was too common for that, and new ones have its rows.
        common = before[:-1] * min(trained, cells) > math.log(len(before) / _FALSE_ALARMS)
        gone = common & (now[:-1] == 0) & (before[:-1] >= _LEAST_MISFITS) & (before[:-1] < 2 * new)
        if gone.any():
            lost, examples = before[:-1][gone].sum(), self.intake.misfits[place].examples
            which = "a level that had" if gone.sum() == 1 else f"{gone.sum()} levels that had"
            detail = f"{which} {lost:.0%} of the cells went, and {new:.0%} are new: {examples}"
            yield Move("levels", max(lost, size - noise, new), detail)
        elif self._counts(size - noise, trained, cells):
            rank = int(np.abs(now - before).argmax())
            name = self._names.get((place, rank))
            level = "rare and new levels" if rank == len(now) - 1 else "a level that went"
            level = level if name is None else repr(name)
            detail = f"{level}: {now[rank]:.0%}, against {before[rank]:.0%}"
            if new > size / 2:  # New levels took most of the rows that moved.
                detail += f"; {new:.0%} are new: {self.intake.misfits[place].examples}"
            yield Move("levels", size, detail)

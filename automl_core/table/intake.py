"""Checking new rows against training: what does not fit is counted and named, or refused."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from heapq import nlargest
from typing import NamedTuple

import numpy as np

from automl_core.errors import InputError, warn
from automl_core.table.columns import Category, Column, Reading
from automl_core.table.names import listed
from automl_core.table.profile import FEW_LEVELS, Gauge, Profile

# So many cells that do not fit, and none that does, are no accident.
_ROWS_THAT_ARE_NO_ACCIDENT = 20
# A share is named once it has gone this far from training's towards all of the cells.
_RISE_IN_GAPS, _RISE_IN_FAR_VALUES, _RISE_IN_ODD_SIZES, _RISE_TO_MOST = 0.25, 0.05, 0.25, 0.5
# Chance must explain it less than once in a million times, as a service makes many calls.
_SURPRISE = math.log(1e6)
# With this share of rare levels, a column is not a short, fixed list.
_OPEN_LIST = 0.05
# Among a handful of levels any new one is named. A longer list has a tail that training missed.
_HANDFUL, _RISE_IN_NEW_LEVELS = 10, 0.01
# A batch from one new shop is ordinary. A batch of many new shops and few old ones is not.
_MANY_NEW_LEVELS = 10
_SPELLINGS_KEPT, _SPELLINGS_SHOWN, _LONGEST_SHOWN = 100, 3, 30
_COLUMNS_NAMED = 10
_ADVICE = {
    "unreadable": "Write it as the training table did.",
    "levels": "Write it as the training table did.",
    "gaps": "Check the export.",
    "values": "Check its unit.",
}


class Fault(NamedTuple):
    """So many cells of one column do not fit. `kind` is one of those that have advice."""

    kind: str
    cells: int
    finding: str


@dataclass
class Misfits:
    """The cells of one column that could not be read: how many, and their commonest spellings."""

    rows: int = 0
    spellings: Counter[str] = field(default_factory=Counter)

    def add(self, counts: dict[str, int]) -> None:
        self.rows += sum(counts.values())
        commonest = nlargest(_SPELLINGS_KEPT, counts, key=counts.__getitem__)
        self.spellings.update({text: counts[text] for text in commonest})

    @property
    def examples(self) -> str:
        commonest = self.spellings.most_common(_SPELLINGS_SHOWN)
        return listed([text[:_LONGEST_SHOWN] for text, _ in commonest])


class Intake:
    """The tally of one call, or of one file over all its batches.

    Args:
        columns: The used columns.
        profiles: Per column, its profile. A pipeline of format 1 has none.
    """

    def __init__(
        self, columns: Sequence[Column], profiles: Sequence[Profile | None], gauge: Gauge
    ) -> None:
        self._columns, self._profiles, self._gauge = columns, profiles, gauge
        self.rows = 0
        self.misfits: dict[int, Misfits] = {}
        self._counts = np.zeros((4, len(columns)), dtype=np.int64)

    def add(self, native: np.ndarray, readings: dict[int, Reading]) -> None:
        """Count a batch. `readings` has, by place, the columns that had cells to report."""
        self.rows += len(native)
        self._counts += self._gauge.count(native)
        for place, reading in readings.items():
            if reading.refusal:
                raise InputError(reading.refusal)
            self.misfits.setdefault(place, Misfits()).add(reading.misfits)

    def gaps(self, place: int) -> int:
        """A column's gaps, less the cells that only became gaps because they do not fit."""
        return int(self._counts[0, place]) - self.misfits.get(place, Misfits()).rows

    def refuse_unreadable(self, finished: bool) -> None:
        """Refuse a column of which nothing could be read. Before the end, only if it is long."""
        for place, misfits in self.misfits.items():
            if self._counts[0, place] < self.rows:
                continue
            column, many = self._columns[place], misfits.rows >= _ROWS_THAT_ARE_NO_ACCIDENT
            if isinstance(column, Category):
                refused = many and self._is_short_list(place)
            elif column.gap_words is None:  # Training may have met any one word as a gap.
                refused = many and len(misfits.spellings) > 1
            else:
                refused = many or finished
            if refused:
                raise InputError(
                    f"Column {column.name!r} held {column.content} in training, but now has only "
                    f"cells such as {misfits.examples}. Write it as the training table did, or "
                    "leave empty what is not known."
                )

    def finish(self) -> None:
        """Refuse, or warn once for each column that does not fit."""
        self.refuse_unreadable(finished=True)
        gaps, far, _, odd = self._counts
        suspects = np.flatnonzero(gaps + far + (odd >= _ROWS_THAT_ARE_NO_ACCIDENT)).tolist()
        found = {
            self._columns[place].name: [f"{f.finding}. {_ADVICE[f.kind]}" for f in faults]
            for place in suspects
            if (faults := list(self.faults(place)))
        }
        names = list(found)
        messages = [f"Column {name!r}: {' '.join(found[name])}" for name in names[:_COLUMNS_NAMED]]
        if others := names[_COLUMNS_NAMED:]:
            messages.append(f"These columns are unlike training's too: {listed(others, 20)}.")
        for message in messages:
            warn(message)

    def _is_short_list(self, place: int) -> bool:
        profile = self._profiles[place]
        if profile is None or self._columns[place].worded:
            return False
        return len(profile.levels) <= FEW_LEVELS and profile.new_levels < _OPEN_LIST

    def faults(self, place: int) -> Iterator[Fault]:
        column, profile = self._columns[place], self._profiles[place]
        gaps, (unread, far, sized, odd) = self.gaps(place), self._counts[:, place].tolist()
        if (misfits := self.misfits.get(place)) and self._are_unusual(place, misfits):
            kind, what = "unreadable", f"something other than {column.content}"
            if isinstance(column, Category):
                kind, what = "levels", "a level that training never saw"
            what = f"{what}, such as {misfits.examples}, and counted as empty"
            yield self._fault(kind, misfits.rows, what)
        if profile is None:
            return
        if _has_risen(gaps, self.rows, profile.gaps, _RISE_IN_GAPS):
            usual = f"{profile.gaps:.1%}" if profile.gaps else "none"
            yield self._fault("gaps", gaps, f"no value, against {usual} in training")
        far *= _has_risen(far, self.rows - unread, profile.far, _RISE_IN_FAR_VALUES)
        odd *= odd >= _ROWS_THAT_ARE_NO_ACCIDENT
        odd *= _has_risen(odd, sized, profile.odd_size, _RISE_IN_ODD_SIZES)
        if far or odd:
            ends = [*map(str, profile.years or ())] or [
                f"{each:,.10g}" for each in profile.quantiles
            ]
            usual = f"{ends[0]} to {ends[-1]}"
            what = f"a value far from training's, which mostly lay from {usual}"
            yield self._fault("values", max(far, odd), what)

    def _are_unusual(self, place: int, misfits: Misfits) -> bool:
        if not isinstance(self._columns[place], Category):
            return True
        if (profile := self._profiles[place]) is None or self._columns[place].worded:
            return False
        cells = self.rows - self.gaps(place)
        if self._is_short_list(place):
            rise = 0 if len(profile.levels) <= _HANDFUL else _RISE_IN_NEW_LEVELS
            return _has_risen(misfits.rows, cells, profile.new_levels, rise)
        varied = len(misfits.spellings) >= min(_MANY_NEW_LEVELS, len(profile.levels) / 2)
        return (
            varied
            and misfits.rows >= _ROWS_THAT_ARE_NO_ACCIDENT
            and _has_risen(misfits.rows, cells, profile.new_levels, _RISE_TO_MOST)
        )

    def _fault(self, kind: str, cells: int, what: str) -> Fault:
        some = "its one cell" if self.rows == 1 else f"{cells:,} of {self.rows:,} cells"
        return Fault(kind, cells, f"{some} had {what}")


def _has_risen(count: int, total: int, usual: float, least_rise: float) -> bool:
    """Whether a share is well above the usual one, and beyond chance. At 0, any cell is."""
    share = count / max(1, total)
    if share <= usual or share - usual < least_rise * (1 - usual):
        return False
    if usual == 0:
        return True
    # Chernoff's bound on the chance of so many.
    rest = (total - count) * math.log((1 - share) / (1 - usual)) if count < total else 0.0
    return count * math.log(share / usual) + rest > _SURPRISE

"""`history`: what each entity, each pairing and the whole table did before a row."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product
from typing import Any, Self

import numpy as np

from automl_core import Finding, Past
from automl_plugins.features.history_columns import Subject

_MINUTE, _HOUR, _DAY = 60.0, 3_600.0, 86_400.0
# Lengths that people think in, each about four times the one before.
_CLOCK_WINDOWS = (
    *(1.0, 5.0, 15.0, _MINUTE, 5 * _MINUTE, 15 * _MINUTE, _HOUR, 4 * _HOUR),
    *(_DAY, 4 * _DAY, 14 * _DAY, 60 * _DAY, 365 * _DAY, 1_461 * _DAY),
)
_PLAIN_WINDOWS = tuple(4.0**power for power in range(-16, 33))
_WINDOWS = 4
# What an entity did in a moment long ago says little, so label windows are not far below the gap.
_GAPS_A_LABEL_WINDOW = 1 / 8
# A longer window is cut short by the table's start in most training rows, but in no later row.
_LONGEST_SHARE_OF_SPAN = 0.4
# With an earlier event in a smaller share of rows, columns would be nearly all gaps.
_LEAST_SEEN = 0.01
# A pairing that keeps this share of an entity's events, as a card's own country does, adds nothing.
_SAME_AS_ENTITY = 0.9
_MOST_PAIRINGS = 6
_MOST_CLASSES = 3

# The name of a method of `Subject`, and its arguments.
type Question = tuple[Any, ...]
# Class codes whose rate is followed, and their usual share to the nearest power of two.
type Sought = tuple[list[int], float]


@dataclass(frozen=True)
class HistoryColumns:
    """Counts, times since the last event, numbers against the usual, and rates of ripe labels.

    Attributes:
        questions: By the columns that name a subject, what is asked about it. They are saved as
            plain data, so a pipeline keeps its columns when a later release chooses others.
    """

    questions: Sequence[tuple[tuple[str, ...], list[Question]]] = ()

    def fit(self, past: Past) -> Self:
        sought, questions = list(_sought(past)), []
        for columns in _subjects(past):
            ask = (_of_table, _of_entity, _of_pairing)[len(columns)]
            questions.append((columns, list(ask(_Pace.of(past, columns), sought))))
        return replace(self, questions=questions)

    def findings(self, past: Past) -> Iterator[Finding]:
        earlier_rows: dict[tuple[str, ...], np.ndarray] = {}
        for columns, questions in self.questions:
            subject = Subject(past, columns, earlier_rows)
            for method, *arguments in questions:
                yield getattr(subject, method)(*arguments)


def _subjects(past: Past) -> list[tuple[str, ...]]:
    """The whole table, each entity that has a past, and the pairings that add to those."""
    outline = past.outline
    counts = {name: past.of(name).count() for name in [*outline.entities, *outline.categories]}
    totals = {name: np.nansum(each) for name, each in counts.items()}
    entities = [name for name in outline.entities if np.mean(counts[name] > 0) >= _LEAST_SEEN]
    narrow_first = sorted(entities, key=totals.__getitem__)  # The first of a pair gets the credit.
    pairings: list[tuple[str, ...]] = []
    for pair in [*combinations(narrow_first, 2), *product(narrow_first, outline.categories)]:
        if len(pairings) < _MOST_PAIRINGS:
            together = np.nansum(past.of(*pair).count())
            if 0 < together < _SAME_AS_ENTITY * min(totals[name] for name in pair):
                pairings.append(pair)
    return [(), *((name,) for name in entities), *pairings]


def _sought(past: Past) -> Iterator[Sought]:
    rare, table = list(past.outline.by_rarity[:-1]), past.of()
    for classes in [[code] for code in rare] if len(rare) <= _MOST_CLASSES else [rare]:
        share = np.median((table.labels(classes) + 1) / (table.labels() + 2))
        yield classes, 2.0 ** round(math.log2(share))


@dataclass(frozen=True)
class _Pace:
    """Windows that start near a subject's usual wait between two events, and its numbers."""

    windows: list[float]
    label_windows: list[float]
    numbers: list[str]
    often_seen: bool

    @classmethod
    def of(cls, past: Past, columns: tuple[str, ...]) -> Self:
        outline, trail = past.outline, past.of(*columns)
        waits = trail.since_last()
        seen = ~np.isnan(waits)
        wait = float(np.median(waits[seen])) if seen.any() else outline.span
        ladder = _CLOCK_WINDOWS if outline.dated else _PLAIN_WINDOWS
        lengths = [length for length in ladder if length <= _LONGEST_SHARE_OF_SPAN * outline.span]
        for_labels = max(wait / 2, _GAPS_A_LABEL_WINDOW * outline.gap)

        def varies(name: str) -> bool:
            same = np.isclose(past.number(name), trail.usual(name), rtol=1e-6, equal_nan=True)
            return bool(np.mean(seen & ~same) >= _LEAST_SEEN)

        return cls(
            windows=[length for length in lengths if length >= wait / 4][:_WINDOWS],
            label_windows=[length for length in lengths if length >= for_labels][:_WINDOWS],
            numbers=[name for name in outline.numbers if varies(name)],
            often_seen=bool(seen.mean() > 0.5),
        )


def _of_table(pace: _Pace, sought: Sequence[Sought]) -> Iterator[Question]:
    """Nothing here is over all time, which would only tell the date."""
    for within in pace.windows[-1:]:
        yield "count", within
    for (classes, prior), within in product(sought, pace.label_windows):
        yield "rate", classes, within, prior


def _of_entity(pace: _Pace, sought: Sequence[Sought]) -> Iterator[Question]:
    """No count is over all time: in later rows it would pass all that was trained on."""
    yield ("wait",)
    for within in pace.windows:
        yield "count", within
    for name in pace.numbers:
        yield "usual", name
        yield "against_usual", name, math.inf
    for name, within in product(pace.numbers[:1], pace.windows[-2:]):
        yield "against_usual", name, within
        yield "shift", name, within
    for classes, prior in sought:
        for within in [*pace.label_windows, math.inf]:
            yield "rate", classes, within, prior
        yield "since", classes
        yield "streak", classes


def _of_pairing(pace: _Pace, sought: Sequence[Sought]) -> Iterator[Question]:
    yield ("wait",)
    yield ("share",)
    for name in pace.numbers[:1]:
        yield "against_usual", name, math.inf
    recent = pace.label_windows[:3] if pace.often_seen else []
    for (classes, prior), within in product(sought, [*recent, math.inf]):
        yield "rate", classes, within, prior

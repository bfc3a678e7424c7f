"""`history`: what each entity, each pairing and the whole table did before a row."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product
from typing import NamedTuple, Self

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


class Sought(NamedTuple):
    """Class codes whose rate is followed, and their usual share to the nearest power of two."""

    classes: list[int]
    prior: float


@dataclass(frozen=True)
class Plan:
    """What is asked about the events that share `columns`."""

    columns: tuple[str, ...]
    windows: list[float]
    label_windows: list[float]
    numbers: list[str]
    often_seen: bool


@dataclass(frozen=True)
class HistoryColumns:
    """Counts, times since the last event, numbers against the usual, and rates of ripe labels.

    Args:
        windows: How many lengths of time each is measured over, beside all time.
    """

    windows: int = 4
    plans: tuple[Plan, ...] = ()
    sought: tuple[Sought, ...] = ()

    def fit(self, past: Past) -> Self:
        outline = past.outline
        events = {name: past.of(name).count() for name in [*outline.entities, *outline.categories]}
        entities = [name for name in outline.entities if np.mean(events[name] > 0) >= _LEAST_SEEN]
        pairings = []
        for pair in [*combinations(entities, 2), *product(entities, outline.categories)]:
            if len(pairings) < _MOST_PAIRINGS:
                together = np.nansum(past.of(*pair).count())
                if 0 < together < _SAME_AS_ENTITY * min(np.nansum(events[name]) for name in pair):
                    # The narrower of the two comes first, and gets the credit.
                    pairings.append(tuple(sorted(pair, key=lambda name: np.nansum(events[name]))))
        subjects = [(), *((name,) for name in entities), *pairings]
        plans = tuple(self._plan(past, columns) for columns in subjects)
        return replace(self, plans=plans, sought=tuple(_sought(past)))

    def _plan(self, past: Past, columns: tuple[str, ...]) -> Plan:
        """Windows start at the subject's pace: the usual wait between two of its events."""
        outline, trail = past.outline, past.of(*columns)
        waits = trail.since_last()
        seen = ~np.isnan(waits)
        pace = float(np.median(waits[seen])) if seen.any() else outline.span
        ladder = _CLOCK_WINDOWS if outline.dated else _PLAIN_WINDOWS
        lengths = [length for length in ladder if length <= _LONGEST_SHARE_OF_SPAN * outline.span]
        for_labels = max(pace / 2, _GAPS_A_LABEL_WINDOW * outline.gap)

        def varies(name: str) -> bool:
            same = np.isclose(past.number(name), trail.usual(name), rtol=1e-6, equal_nan=True)
            return bool(np.mean(seen & ~same) >= _LEAST_SEEN)

        return Plan(
            columns=columns,
            windows=[length for length in lengths if length >= pace / 4][: self.windows],
            label_windows=[length for length in lengths if length >= for_labels][: self.windows],
            numbers=[name for name in outline.numbers if varies(name)],
            often_seen=bool(seen.mean() > 0.5),
        )

    def findings(self, past: Past) -> Iterator[Finding]:
        for plan in self.plans:
            about = (_of_table, _of_entity, _of_pairing)[len(plan.columns)]
            yield from about(Subject(past, plan.columns), plan, self.sought)


def _sought(past: Past) -> Iterator[Sought]:
    rare, table = list(past.outline.by_rarity[:-1]), past.of()
    for classes in [[code] for code in rare] if len(rare) <= _MOST_CLASSES else [rare]:
        share = np.median((table.labels(classes) + 1) / (table.labels() + 2))
        yield Sought(classes, prior=2.0 ** round(math.log2(share)))


def _of_table(table: Subject, plan: Plan, sought: Sequence[Sought]) -> Iterator[Finding]:
    """Nothing here is over all time, which would only tell the date."""
    for within in plan.windows[-1:]:
        yield table.count(within)
    for (classes, prior), within in product(sought, plan.label_windows):
        yield table.rate(classes, within, prior)


def _of_entity(entity: Subject, plan: Plan, sought: Sequence[Sought]) -> Iterator[Finding]:
    """No count is over all time: in later rows it would pass all that was trained on."""
    yield entity.wait()
    for within in plan.windows:
        yield entity.count(within)
    for name in plan.numbers:
        yield entity.usual(name)
        yield entity.against_usual(name)
    for name, within in product(plan.numbers[:1], plan.windows[1:]):
        yield entity.shift(name, within)
    for classes, prior in sought:
        for within in [*plan.label_windows, math.inf]:
            yield entity.rate(classes, within, prior)
        yield entity.since(classes)
        yield entity.streak(classes)


def _of_pairing(pairing: Subject, plan: Plan, sought: Sequence[Sought]) -> Iterator[Finding]:
    yield pairing.wait()
    yield pairing.share()
    for name in plan.numbers[:1]:
        yield pairing.against_usual(name)
    recent = plan.label_windows[1:3] if plan.often_seen else []
    for (classes, prior), within in product(sought, [*recent, math.inf]):
        yield pairing.rate(classes, within, prior)

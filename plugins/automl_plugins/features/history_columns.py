"""Each kind of column that `history` makes, with its wording for an audit."""

import math

import numpy as np

from automl_core import Finding, Past

# Rows at the table's own rate that join each entity's, so that 9 of 9 counts for more than 1 of 1.
_PRIOR_ROWS = 3


class Subject:
    """The earlier events of one entity, of a pairing of two columns, or of the whole table.

    Saved pipelines name these methods, so each keeps its name and its meaning.
    """

    def __init__(
        self, past: Past, columns: tuple[str, ...], earlier_rows: dict[tuple[str, ...], np.ndarray]
    ) -> None:
        """Each subject leaves its counts in `earlier_rows`, for the pairings that follow it."""
        self._past, self._outline, self._trail = past, past.outline, past.of(*columns)
        earlier_rows[columns] = self._together = self._trail.count()
        self._alone = earlier_rows[columns[:1]]
        self._source = columns[0] if columns else past.outline.order
        self._title = " and ".join(columns) or "all rows"
        self._partner = columns[-1] if columns else None
        self._who = ("the whole table", "this {}", "this pair of {}")[len(columns)].format(
            self._title
        )
        self._usual: dict[tuple[str, float], np.ndarray] = {}

    def wait(self) -> Finding:
        waits = self._trail.since_last()

        def words(row: int) -> str:
            if np.isnan(waits[row]):
                return f"{self._who} is new"
            return f"{self._who} was last seen {self._outline.say(waits[row])} before"

        return Finding(f"{self._title} (time since last)", self._source, waits, words)

    def count(self, within: float) -> Finding:
        counts, when = self._trail.count(within), self._when(within)

        def words(row: int) -> str:
            if not counts[row] > 0:
                return f"{self._who} has no rows{when}" if when else f"{self._who} is new"
            rows = f"{counts[row]:,.0f} earlier row{'s' * int(counts[row] != 1)}"
            return f"{self._who} has {rows}{when}"

        return Finding(f"{self._title} (rows{when})", self._source, counts, words)

    def share(self) -> Finding:
        """Of a pairing: how much of its first column's past it makes up."""
        together, alone = self._together, self._alone

        def words(row: int) -> str:
            if not together[row] > 0:
                return f"{self._who} is new"
            rows = f"this {self._source}'s {alone[row]:,.0f} earlier rows"
            return f"{together[row]:,.0f} of {rows} had this {self._partner}"

        share = together / np.where(alone > 0, alone, np.nan)
        return Finding(f"{self._title} (share of rows)", self._source, share, words)

    def usual(self, number: str) -> Finding:
        usual = self._usual_of(number)

        def words(row: int) -> str:
            return f"{self._who}'s usual {number} is {_figure(usual[row])}"

        return Finding(f"{self._title} (usual {number})", self._source, usual, words)

    def against_usual(self, number: str, within: float) -> Finding:
        own, usual, when = (
            self._past.number(number),
            self._usual_of(number, within),
            self._when(within),
        )

        def words(row: int) -> str:
            value = f"{number} {_figure(own[row])}"
            if np.isnan(usual[row]):
                return f"{value}, the first for {self._who}{when}"
            return f"{value}, against {self._who}'s usual {_figure(usual[row])}{when}"

        name = f"{number} (against usual of {self._title}{when})"
        return Finding(name, number, self._log_ratio(number, own, usual), words)

    def shift(self, number: str, within: float) -> Finding:
        """How far the entity's recent values lie from those of all time."""
        recent, usual = self._usual_of(number, within), self._usual_of(number)
        when = self._when(within)

        def words(row: int) -> str:
            return (
                f"{self._who}'s {number} was {_figure(recent[row])}{when}, "
                f"against its usual {_figure(usual[row])}"
            )

        name = f"{self._title} (change in {number}{when})"
        return Finding(name, self._source, self._log_ratio(number, recent, usual), words)

    def rate(self, classes: list[int], within: float, prior: float) -> Finding:
        found, known = self._trail.labels(classes, within), self._trail.labels(None, within)
        label = self._label(classes)

        def words(row: int) -> str:
            if not known[row] > 0:
                return f"{self._who} has no known label{self._when(within)}"
            last = f"{self._who}'s last {known[row]:,.0f} known labels"
            return f"{found[row]:,.0f} of {last} {'was' if found[row] == 1 else 'were'} {label}"

        rate = (found + _PRIOR_ROWS * prior) / (known + _PRIOR_ROWS)
        name = f"{self._title} (rate of {label}{self._when(within)})"
        return Finding(name, self._source, rate, words)

    def since(self, classes: list[int]) -> Finding:
        since, label = self._trail.since_label(classes), self._label(classes)

        def words(row: int) -> str:
            if np.isnan(since[row]):
                return f"{self._who} is not known ever to have been {label}"
            return f"{self._who} was {label} {self._outline.say(since[row])} before"

        return Finding(f"{self._title} (time since {label})", self._source, since, words)

    def streak(self, classes: list[int]) -> Finding:
        """How long the known labels have all been of these classes, or, below 0, of others."""
        others = [code for code in self._outline.by_rarity if code not in classes]
        since_other = self._trail.since_label(others)
        never = np.isnan(since_other)
        streak = np.where(never, self._outline.span, since_other) - self._trail.since_label(classes)
        label = self._label(classes)

        def words(row: int) -> str:
            if not streak[row] > 0 and not never[row]:
                return f"{self._who}'s last known label was not {label}"
            if never[row]:
                return f"{self._who} has no known label other than {label}"
            length = self._outline.say(streak[row])
            return f"all of {self._who}'s last {length} of known labels were {label}"

        return Finding(f"{self._title} (run of {label})", self._source, streak, words)

    def _usual_of(self, number: str, within: float = math.inf) -> np.ndarray:
        if (number, within) not in self._usual:
            self._usual[number, within] = self._trail.usual(number, within)
        return self._usual[number, within]

    def _log_ratio(self, number: str, value: np.ndarray, usual: np.ndarray) -> np.ndarray:
        """With arcsinh for the logarithm, so that zeros and negative values have one too."""
        scale = np.float64(self._outline.scales[number])
        return (np.arcsinh(value / scale) - np.arcsinh(usual / scale)).round(6)

    def _when(self, within: float) -> str:
        return "" if within == math.inf else f" in {self._outline.say(within)}"

    def _label(self, classes: list[int]) -> str:
        return repr(self._outline.classes[classes[0]]) if len(classes) == 1 else "a rarer class"


def _figure(value: float) -> str:
    if np.isnan(value):
        return "unknown"
    return f"{value:,.0f}" if abs(value) >= 1_000 else f"{value:.4g}"

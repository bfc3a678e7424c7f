"""Ratios, differences and products of numbers, and a number against its category's usual value.

A tree can only approach a ratio by many steps, and a linear model not at all. A date is a number
of days here, so the time between two dates is a difference like any other.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np

from automl_core import Context, Drawn, Features, Graph, NewColumns, Rows
from automl_plugins.features.scouting import Mistakes, sample

_SCOUTED_ROWS = 6_000
# All pairs are tried, so a wider table offers only the columns that say most on their own.
_MOST_NUMBERS, _MOST_CATEGORIES = 40, 6
_BINS = 16
_PRIOR_ROWS = 3.0
_LEAST_ROWS_IN_LEVEL = 5  # A smaller level's mean is noise, and comes close to one row's value.
_SHORTLIST = 60
_CELLS_A_BATCH = 1_000_000
_OPERATIONS = {"/": np.divide, "-": np.subtract, "*": np.multiply}
_OPERATORS = {"/": "Div", "-": "Sub", "*": "Mul"}


@dataclass(frozen=True, eq=False)
class Formula:
    """`first` and `second` are columns of `_operands`. With `usual`, `second` is a category, and
    stands for its level's entry there; the last entry is for other levels.
    """

    first: int
    operation: str
    second: int
    usual: np.ndarray | None = None

    def values(self, operands: np.ndarray) -> np.ndarray:
        other = operands[self.second]
        if self.usual is not None:
            other = self.usual[np.nan_to_num(other, nan=-1).astype(np.intp)]
        with np.errstate(all="ignore"):
            values = _OPERATIONS[self.operation](operands[self.first], other)
        return np.where(np.isfinite(values), values, np.nan)

    def draw(self, graph: Graph, operands: str) -> str:
        first, other = (graph.columns(operands, [place]) for place in (self.first, self.second))
        if self.usual is not None:
            levels = graph.cast(graph.filled(other, np.float32(-1)), np.int64)
            other = graph.op("Gather", self.usual, levels)
        values = graph.op(_OPERATORS[self.operation], first, other)
        return graph.op("Where", graph.op("IsInf", values), np.float32("nan"), values)

    def name(self, names: Sequence[str]) -> str:
        usual = "" if self.usual is None else "its usual for "
        return f"{names[self.first]} {self.operation} {usual}{names[self.second]}"


def _operands(X: Features) -> np.ndarray:
    """A row for each native column, and a last one for the `--order` date."""
    day = np.full(len(X), np.nan) if X.order_day is None else X.order_day
    return np.vstack([X.native.T, day], dtype=np.float32)


@dataclass(frozen=True, eq=False)
class Formulas:
    formulas: list[Formula]

    def columns(self, X: Features) -> np.ndarray:
        return _values(self.formulas, _operands(X)).T

    def draw(self, graph: Graph, X: Drawn) -> str:
        operands = graph.side_by_side([X.native, X.order_day] if X.order_day else [X.native])
        return graph.side_by_side([formula.draw(graph, operands) for formula in self.formulas])


def _values(formulas: Sequence[Formula], operands: np.ndarray) -> np.ndarray:
    values = [formula.values(operands) for formula in formulas]
    return np.array(values, np.float32).reshape(len(formulas), operands.shape[1])


@dataclass(frozen=True, kw_only=True)
class Arithmetic:
    """Adds at most `count` formulas: those that best explain what a quick model gets wrong."""

    count: int = 6

    def fit_columns(self, rows: Rows, context: Context) -> NewColumns:
        scouted = sample(rows, _SCOUTED_ROWS, context.seed)
        candidates = _candidates(rows, scouted, context.n_classes)
        chosen = _choose(candidates, scouted, self.count, context) if candidates else []
        maker, names = Formulas(chosen), [*rows.X.names, "the --order date"]
        return NewColumns(maker, maker.columns(rows.X), [each.name(names) for each in chosen])


def _candidates(rows: Rows, scouted: Rows, n_classes: int) -> list[Formula]:
    operands, levels = _operands(scouted.X), (*rows.X.levels, 0)
    gains = _gains(operands, Mistakes.of_guessing(scouted, n_classes))
    # The time between two dates can matter where neither date does.
    gains[[name.endswith(" (time)") for name in rows.X.names] + [True]] = np.inf
    ranked = np.argsort(-gains, kind="stable").tolist()
    varied = (c for c in ranked if not levels[c] and len(np.unique(operands[c])) > 2)
    numbers = sorted(list(varied)[:_MOST_NUMBERS])
    formulas = [
        Formula(first, operation, second)
        for (first, second), operation in product(combinations(numbers, 2), _OPERATIONS)
    ]
    categories = [column for column in ranked if levels[column] > 1][:_MOST_CATEGORIES]
    for number, category in product(numbers, categories):
        if number < len(rows.X.levels):
            usual = _usual(rows.X.native[:, number], rows.X.native[:, category], levels[category])
            formulas += [Formula(number, operation, category, usual) for operation in "/-"]
    return formulas


def _usual(values: np.ndarray, codes: np.ndarray, levels: int) -> np.ndarray:
    """Each level's mean, and lastly the mean of all."""
    known = ~np.isnan(values + codes)
    values, codes = values[known].astype(float), codes[known].astype(np.intp)
    overall = values.sum() / max(1, len(values))
    counts = np.bincount(codes, minlength=levels + 1)
    means = np.bincount(codes, values, levels + 1) / counts.clip(1)
    return np.where(counts >= _LEAST_ROWS_IN_LEVEL, means, overall).astype(np.float32)


def _choose(candidates: list[Formula], rows: Rows, count: int, context: Context) -> list[Formula]:
    """One at a time, each for the mistakes that those before it leave."""
    operands, mistakes = _operands(rows.X), Mistakes.of_scout(rows, context)
    size = max(1, _CELLS_A_BATCH // len(rows))
    batches = (candidates[start : start + size] for start in range(0, len(candidates), size))
    gains = np.concatenate([_gains(_values(batch, operands), mistakes) for batch in batches])
    shortlist = [candidates[place] for place in np.argsort(-gains, kind="stable")[:_SHORTLIST]]
    values = _values(shortlist, operands)
    chosen: list[Formula] = []
    while len(chosen) < count and (gains := _gains(values, mistakes)).max(initial=0) > 0:
        best = int(gains.argmax())
        chosen.append(shortlist.pop(best))
        mistakes = _corrected(mistakes, values[best])
        values = np.delete(values, best, axis=0)
    return chosen


def _bin_starts(rows: int) -> np.ndarray:
    return np.unique(np.arange(_BINS) * rows // _BINS)


def _gains(values: np.ndarray, mistakes: Mistakes) -> np.ndarray:
    """Per row of `values`, the fall in log loss from a step in each of its bins, less chance's.

    Each bin gains a half by chance alone, as half of a chi-squared with one degree of freedom.
    """
    order, starts = np.argsort(values, axis=1), _bin_starts(values.shape[1])
    gains = np.zeros(len(values))
    for errors, variances in zip(mistakes.errors, mistakes.variances, strict=True):
        error, square, variance = (
            np.add.reduceat(each.astype(np.float32)[order], starts, axis=1)
            for each in (errors, errors**2, variances)
        )
        gains += ((error**2 / 2 - square) / (variance + _PRIOR_ROWS)).sum(axis=1)
    return gains


def _corrected(mistakes: Mistakes, values: np.ndarray) -> Mistakes:
    bins = np.searchsorted(_bin_starts(len(values)), np.argsort(np.argsort(values)), "right") - 1
    steps = [
        (np.bincount(bins, errors) / (np.bincount(bins, variances) + _PRIOR_ROWS))[bins]
        for errors, variances in zip(mistakes.errors, mistakes.variances, strict=True)
    ]
    return Mistakes(mistakes.errors - mistakes.variances * steps, mistakes.variances)

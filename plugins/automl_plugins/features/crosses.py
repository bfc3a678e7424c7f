"""The class rates of levels and of their combinations.

A tree needs many splits to single out one day of one month, or one customer among thousands.
A column that holds that cell's own rate needs one.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from automl_core import Context, Drawn, Features, Graph, InnerFolds, NewColumns, Rows
from automl_plugins.features.scouting import Mistakes, sample, tracked_classes
from automl_plugins.models.crosses import MIX, Cross, Part, cells_of, extended

_COLUMNS_CONSIDERED = 12
_BINS = 12
_ROWS_PER_EXACT_VALUE = 8  # A number with fewer distinct values is tried as a category too.
_DEEPEST, _BEAM = 4, 3  # Columns in a combination, and combinations that grow by one more.
_LEAST_ROWS_IN_CELL = 2  # A cell of one row would give that row's label away.
_PRIOR_ROWS = 3.0  # A cell's rate is drawn towards the table's, as if by so many rows.
_CLASSES_A_COUNT = 4  # Each class has a column, so more classes get fewer combinations.
_INNER_FOLDS = 8
_SCOUTED_ROWS = 40_000


@dataclass(frozen=True, eq=False)
class Rates:
    crosses: tuple[Cross, ...]

    def columns(self, X: Features) -> np.ndarray:
        return np.hstack([X.native[:, :0], *(cross.columns(X.native) for cross in self.crosses)])

    def draw(self, graph: Graph, X: Drawn) -> str:
        return graph.side_by_side([cross.draw(graph, X) for cross in self.crosses])


@dataclass(frozen=True, kw_only=True)
class Crosses:
    """Adds the `count` combinations that best explain what a quick model gets wrong."""

    count: int = 4

    def fit_columns(self, rows: Rows, context: Context) -> NewColumns:
        inner = InnerFolds.of(rows, _INNER_FOLDS, context.seed)
        classes = tracked_classes(rows.y, context.n_classes)
        count = min(self.count, -(-self.count * _CLASSES_A_COUNT // len(classes)))
        chosen = _ranked(sample(rows, _SCOUTED_ROWS, context.seed), context)[:count]
        fitted = [_fit_cross(parts, rows, classes, inner) for parts in chosen]
        names = [
            f"rate of class {code} by {' x '.join(part.name(rows.X.names) for part in parts)}"
            for parts in chosen
            for code in classes
        ]
        train = np.hstack([rows.X.native[:, :0], *(columns for _, columns in fitted)])
        return NewColumns(Rates(tuple(cross for cross, _ in fitted)), train, names)


def _ranked(rows: Rows, context: Context) -> list[tuple[Part, ...]]:
    """The combinations that gain anything, best first. Only the best grow by another column."""
    mistakes = Mistakes.of_scout(rows, context)
    guesses = Mistakes.of_guessing(rows, context.n_classes)
    codes = {part: part.codes(rows.X.native) for part in _parts(rows.X)}

    def gain(parts: Sequence[Part]) -> float:
        keys = np.zeros(len(rows), np.uint64)
        for part in parts:
            keys = extended(keys, codes[part])
        return _gain(keys, mistakes)

    useful = sorted(codes, key=lambda part: -_gain(codes[part], guesses))[:_COLUMNS_CONSIDERED]
    singles: list[tuple[Part, ...]] = [(part,) for part in useful if part.edges is None]
    gains = {parts: gain(parts) for parts in singles}
    layer: list[tuple[Part, ...]] = list(combinations(useful, 2))
    for _ in range(2, _DEEPEST + 1):
        scored = {c: gain(c) for c in layer if len({part.column for part in c}) == len(c)}
        gains |= scored
        best = sorted(scored, key=scored.__getitem__, reverse=True)[:_BEAM]
        grown = (sorted((*parts, part), key=useful.index) for parts in best for part in useful)
        layer = list(dict.fromkeys(map(tuple, grown)))
    return [
        parts for parts in sorted(gains, key=gains.__getitem__, reverse=True) if gains[parts] > 0
    ]


def _parts(X: Features) -> list[Part]:
    parts = []
    for column, levels in enumerate(X.levels):
        values = X.native[:, column]
        distinct = 0 if levels else len(np.unique(values))
        if distinct * _ROWS_PER_EXACT_VALUE <= len(values):
            parts.append(Part(column))
        if distinct > 3 * _BINS:
            parts.append(Part(column, _edges(values[~np.isnan(values)])))
    return parts


def _edges(values: np.ndarray) -> np.ndarray:
    """Of bins with equal numbers of rows. They are saved, so each lies between two values."""
    distinct, shares = np.unique(values), np.linspace(0, 1, _BINS + 1)[1:-1]
    below = np.unique(distinct.searchsorted(np.quantile(values, shares, method="lower")))
    below = below[below < len(distinct) - 1]
    return (distinct[below] + distinct[below + 1]) / 2


def _gain(keys: np.ndarray, mistakes: Mistakes) -> float:
    """The fall in log loss if each row were corrected by the other rows of its cell."""
    cell = ((keys * MIX) >> np.uint64(64 - (2 * len(keys)).bit_length())).astype(np.intp)
    total = 0.0
    for error, variance in zip(mistakes.errors, mistakes.variances, strict=True):
        step = np.bincount(cell, error)[cell] - error
        step /= np.bincount(cell, variance)[cell] - variance + _PRIOR_ROWS
        total += step @ (error - variance * step / 2)
    return total


def _fit_cross(
    parts: tuple[Part, ...], rows: Rows, classes: np.ndarray, inner: InnerFolds
) -> tuple[Cross, np.ndarray]:
    """The table for new rows, and the training rows' own columns, from their teachers alone."""
    keys, cell, sizes = np.unique(
        cells_of(parts, rows.X.native), return_inverse=True, return_counts=True
    )
    # A tally has a column for each tracked class, and a last one for the rest.
    place = np.full(max(rows.y.max(), classes.max()) + 1, len(classes))
    place[classes] = np.arange(len(classes))
    entries, shape = cell * (len(classes) + 1) + place[rows.y], (len(keys) + 1, len(classes) + 1)

    def rates(teachers: np.ndarray | slice, cells: np.ndarray) -> np.ndarray:
        taught = entries[teachers]
        overall = np.bincount(place[rows.y[teachers]], minlength=shape[1])
        prior = (overall[:-1] + 0.5) / (len(taught) + 1)
        tally = np.bincount(taught, minlength=np.prod(shape)).reshape(shape)[cells]
        seen = tally.sum(axis=1, keepdims=True)
        enough = seen >= _LEAST_ROWS_IN_CELL
        rate = (enough * tally[:, :-1] + _PRIOR_ROWS * prior) / (enough * seen + _PRIOR_ROWS)
        # Against the prior, or an unseen cell's value would tell which block its row is in.
        return np.log(rate / prior).astype(np.float32)

    train = np.empty((len(rows), len(classes)), np.float32)
    for block, teachers in enumerate(inner.teachers):
        own = inner.block == block
        train[own] = rates(teachers, cell[own])
    kept = np.flatnonzero(sizes >= min(_LEAST_ROWS_IN_CELL, int(sizes.max())))
    return Cross(parts, keys[kept], rates(slice(None), np.append(kept, len(keys)))), train

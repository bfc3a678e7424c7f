"""Generated columns for boosted trees: the class rates within combinations of columns.

A tree needs many splits to single out one day of one month, or one customer among thousands.
A column that holds that cell's own rate needs one.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from automl_core import Context, Features, Fold, Learner, Predictor, Rows

_COLUMNS_CONSIDERED = 12
_BINS = 12
_ROWS_PER_EXACT_VALUE = 8
_DEEPEST, _BEAM = 4, 3
_LEAST_ROWS_IN_CELL = 2
_PRIOR_ROWS = 3.0
_INNER_FOLDS = 8
_MOST_RATES = 8  # Per cross, for the commonest classes.
_SCOUTED_ROWS = 40_000
_MIX = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class Part:
    """One column of a combination: its exact values, or its bins if `edges` is given."""

    column: int
    edges: np.ndarray | None = None

    def codes(self, native: np.ndarray) -> np.ndarray:
        values = np.nan_to_num(native[:, self.column], nan=np.inf).astype(np.float32) + 0
        codes = values.view(np.uint32) if self.edges is None else self.edges.searchsorted(values)
        return codes.astype(np.uint64)


def _cells(parts: Sequence[Part], native: np.ndarray) -> np.ndarray:
    """A hash of each row's cell in a combination."""
    keys = np.zeros(len(native), np.uint64)
    for part in parts:
        keys = _extended(keys, part.codes(native))
    return keys


def _extended(keys: np.ndarray, codes: np.ndarray) -> np.ndarray:
    keys = (keys + codes + np.uint64(1)) * _MIX
    return keys ^ (keys >> np.uint64(29))


@dataclass(frozen=True, eq=False)
class Cross:
    """`rates` has a row per sorted key, and a last one for cells that training barely saw."""

    parts: tuple[Part, ...]
    keys: np.ndarray
    rates: np.ndarray

    def columns(self, native: np.ndarray) -> np.ndarray:
        cells = _cells(self.parts, native)
        places = self.keys.searchsorted(cells).clip(max=len(self.keys) - 1)
        return self.rates[np.where(self.keys[places] == cells, places, -1)]


@dataclass(frozen=True, eq=False)
class CrossedPredictor:
    predictor: Predictor
    crosses: tuple[Cross, ...]

    def predict_proba(self, X: Features) -> np.ndarray:
        return self.predictor.predict_proba(
            _widened(X, [c.columns(X.native) for c in self.crosses])
        )


def _widened(X: Features, columns: list[np.ndarray]) -> Features:
    """Only the native view gains the columns, so the learner must read that one."""
    native = np.concatenate([X.native, *columns], axis=1, dtype=np.float32)
    levels = X.levels + (0,) * (native.shape[1] - len(X.levels))
    return Features(native, replace(X.encoder, levels=levels))


@dataclass(frozen=True)
class WithCrosses:
    """Adds the `count` combinations that best explain what a quick `scout` model gets wrong."""

    learner: Learner
    scout: Learner
    count: int

    def fit_folds(self, folds: Sequence[Fold], context: Context) -> list[Predictor]:
        rng = np.random.default_rng(context.seed)
        widened, tables = [], []
        for fold in folds:
            train, watch = fold.train, fold.watch
            chosen = self._choose(train.take(rng.permutation(len(train))[:_SCOUTED_ROWS]), context)
            fitted = [_fit_cross(parts, train, context.n_classes, rng) for parts in chosen]
            tables.append(tuple(cross for cross, _ in fitted))
            train = replace(train, X=_widened(train.X, [columns for _, columns in fitted]))
            if watch:
                columns = [cross.columns(watch.X.native) for cross in tables[-1]]
                watch = replace(watch, X=_widened(watch.X, columns))
            widened.append(Fold(train, watch))
        return list(map(CrossedPredictor, self.learner.fit_folds(widened, context), tables))

    def _choose(self, rows: Rows, context: Context) -> list[tuple[Part, ...]]:
        proba = self.scout.fit_folds([Fold(rows)], context)[0].predict_proba(rows.X)
        classes = _tracked_classes(rows, context.n_classes)
        actual = (rows.y == classes[:, None]).astype(float)
        errors, variances = actual - proba.T[classes], (proba * (1 - proba)).T[classes]
        prior = actual.mean(axis=1, keepdims=True)
        codes = {part: part.codes(rows.X.native) for part in _parts(rows.X)}

        def alone(part: Part) -> float:
            return _gain(
                codes[part], actual - prior, np.broadcast_to(prior * (1 - prior), actual.shape)
            )

        def gain(parts: tuple[Part, ...]) -> float:
            keys = np.zeros(len(rows), np.uint64)
            for part in parts:
                keys = _extended(keys, codes[part])
            return _gain(keys, errors, variances)

        useful = sorted(codes, key=alone, reverse=True)[:_COLUMNS_CONSIDERED]
        singles: list[tuple[Part, ...]] = [(part,) for part in useful if part.edges is None]
        gains = {parts: gain(parts) for parts in singles}
        layer: list[tuple[Part, ...]] = list(combinations(useful, 2))
        for _ in range(2, _DEEPEST + 1):
            scored = {c: gain(c) for c in layer if len({part.column for part in c}) == len(c)}
            gains |= scored
            best = sorted(scored, key=scored.__getitem__, reverse=True)[:_BEAM]
            grown = (sorted((*parts, part), key=useful.index) for parts in best for part in useful)
            layer = list(dict.fromkeys(map(tuple, grown)))
        ranked = sorted(gains, key=gains.__getitem__, reverse=True)
        return [parts for parts in ranked[: self.count] if gains[parts] > 0]


def _tracked_classes(rows: Rows, n_classes: int) -> np.ndarray:
    commonest = np.argsort(-np.bincount(rows.y, minlength=n_classes), kind="stable")
    return commonest[1:] if n_classes == 2 else commonest[:_MOST_RATES]


def _parts(X: Features) -> list[Part]:
    parts = []
    for column, levels in enumerate(X.levels):
        values = X.native[:, column]
        distinct = 0 if levels else len(np.unique(values))
        if distinct * _ROWS_PER_EXACT_VALUE <= len(values):
            parts.append(Part(column))
        if distinct > 3 * _BINS:
            shares = np.linspace(0, 1, _BINS + 1)[1:-1]
            parts.append(Part(column, np.unique(np.nanquantile(values, shares)).astype(np.float32)))
    return parts


def _gain(keys: np.ndarray, errors: np.ndarray, variances: np.ndarray) -> float:
    """The fall in log loss if each row were corrected by the other rows of its cell."""
    cell = ((keys * _MIX) >> np.uint64(64 - (2 * len(keys)).bit_length())).astype(np.intp)
    total = 0.0
    for error, variance in zip(errors, variances, strict=True):
        step = np.bincount(cell, error)[cell] - error
        step /= np.bincount(cell, variance)[cell] - variance + _PRIOR_ROWS
        total += step @ (error - variance * step / 2)
    return total


def _fit_cross(
    parts: tuple[Part, ...], rows: Rows, n_classes: int, rng: np.random.Generator
) -> tuple[Cross, np.ndarray]:
    """The table for new rows, and the training rows' own columns, which omit their own labels."""
    keys, cell, sizes = np.unique(
        _cells(parts, rows.X.native), return_inverse=True, return_counts=True
    )
    actual = rows.y == _tracked_classes(rows, n_classes)[:, None]
    prior = actual.mean(axis=1)
    inner = rng.integers(_INNER_FOLDS, size=len(rows))
    shape = (len(keys), _INNER_FOLDS)
    tallies = np.stack(
        [
            np.bincount(cell * _INNER_FOLDS + inner, counted, np.prod(shape)).reshape(shape)
            for counted in (*actual, None)
        ],
        axis=-1,
    )

    def rates(tally: np.ndarray) -> np.ndarray:
        tally = np.where(tally[:, -1:] >= _LEAST_ROWS_IN_CELL, tally, 0)
        return ((tally[:, :-1] + _PRIOR_ROWS * prior) / (tally[:, -1:] + _PRIOR_ROWS)).astype("f4")

    whole = tallies.sum(axis=1)
    kept = sizes >= min(_LEAST_ROWS_IN_CELL, sizes.max())
    table = rates(np.vstack([whole[kept], np.zeros(whole.shape[1])]))
    return Cross(parts, keys[kept], table), rates(whole[cell] - tallies[cell, inner])

"""Tables of class rates in combinations of columns, and the `crosses` parameter of `lightgbm`.

Saved pipelines name these classes. The feature `crosses` chooses and fits them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from automl_core import Context, Drawn, Features, Fold, Graph, Learner, Predictor

MIX = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class Part:
    """One column of a combination: its exact values, or its bins if `edges` is given."""

    column: int
    edges: np.ndarray | None = None

    def codes(self, native: np.ndarray) -> np.ndarray:
        values = np.nan_to_num(native[:, self.column], nan=np.inf).astype(np.float32) + 0
        codes = values.view(np.uint32) if self.edges is None else self.edges.searchsorted(values)
        return codes.astype(np.uint64)

    def draw(self, graph: Graph, native: str, codes: np.ndarray) -> str:
        """Each row's place among these distinct `codes`, or their number if it has another."""
        values = graph.filled(graph.columns(native, [self.column]), np.float32("inf"))
        if self.edges is None:
            return graph.place_among(values, codes.astype(np.uint32).view(np.float32))
        passed = graph.cast(graph.op("Greater", values, self.edges), np.int64)
        return graph.place_among(graph.op("ReduceSum", passed, [1]), codes.astype(np.int64))

    def name(self, names: Sequence[str]) -> str:
        return names[self.column] if self.edges is None else f"bins of {names[self.column]}"


def cells_of(parts: Sequence[Part], native: np.ndarray) -> np.ndarray:
    """A hash of each row's cell in a combination."""
    keys = np.zeros(len(native), np.uint64)
    for part in parts:
        keys = extended(keys, part.codes(native))
    return keys


def extended(keys: np.ndarray, codes: np.ndarray) -> np.ndarray:
    keys = (keys + codes + np.uint64(1)) * MIX
    return keys ^ (keys >> np.uint64(29))


@dataclass(frozen=True, eq=False)
class Cross:
    """`rates` has a row per sorted key, and a last one for cells that training barely saw."""

    parts: tuple[Part, ...]
    keys: np.ndarray
    rates: np.ndarray

    def columns(self, native: np.ndarray) -> np.ndarray:
        cells = cells_of(self.parts, native)
        places = self.keys.searchsorted(cells).clip(max=len(self.keys) - 1)
        return self.rates[np.where(self.keys[places] == cells, places, -1)]

    def draw(self, graph: Graph, X: Drawn) -> str:
        """A graph cannot hash, so it looks a cell up one part at a time, among the run's cells."""
        keys, firsts = np.unique(cells_of(self.parts, X.table), return_index=True)
        known = np.isin(keys, self.keys)
        examples, keys = X.table[firsts[known]], keys[known]
        cell: Any = np.int64(0)
        cells = np.zeros(len(keys), np.int64)
        for part in self.parts:
            codes, places = np.unique(part.codes(examples), return_inverse=True)
            pairs, cells = np.unique(cells * (len(codes) + 1) + places, return_inverse=True)
            pair = graph.op("Mul", cell, np.int64(len(codes) + 1))
            cell = graph.place_among(
                graph.op("Add", pair, part.draw(graph, X.native, codes)), pairs
            )
        rows = np.append(self.keys.searchsorted(keys)[np.argsort(cells)], -1)
        return graph.op("Gather", self.rates[rows], graph.op("Squeeze", cell, [1]))


@dataclass(frozen=True, eq=False)
class CrossedPredictor:
    predictor: Predictor
    crosses: tuple[Cross, ...]

    def predict_proba(self, X: Features) -> np.ndarray:
        rates = [cross.columns(X.native) for cross in self.crosses]
        return self.predictor.predict_proba(_widened(X, *rates))


def _widened(X: Features, *columns: np.ndarray) -> Features:
    """Only the native view gains the columns: it is all that the trees read."""
    native = np.concatenate([X.native, *columns], axis=1, dtype=np.float32)
    levels = X.levels + (0,) * (native.shape[1] - len(X.levels))
    return Features(native, replace(X.encoder, levels=levels))


@dataclass(frozen=True)
class WithCrosses:
    """Trains `learner` with the columns of `step`, a `Crosses` of its own."""

    learner: Learner
    step: Any

    def fit_folds(self, folds: Sequence[Fold], context: Context) -> list[Predictor]:
        widened, tables = [], []
        for fold in folds:
            new, watch = self.step.fit_columns(fold.train, context), fold.watch
            train = replace(fold.train, X=_widened(fold.train.X, new.train))
            if watch:
                watch = replace(watch, X=_widened(watch.X, new.maker.columns(watch.X)))
            widened.append(Fold(train, watch))
            tables.append(new.maker.crosses)
        return list(
            map(CrossedPredictor, self.learner.fit_folds(widened, context), tables, strict=True)
        )

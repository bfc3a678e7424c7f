"""Ranking a fold's columns by how much they say about its labels."""

import pkgutil
from weakref import WeakKeyDictionary

import numpy as np

from automl_core.learning import Rows

# Binning thousands of columns takes longer than the trial that selecting them is to speed up.
_MOST_MODELLED_COLUMNS = 400
_rankings: WeakKeyDictionary[Rows, np.ndarray] = WeakKeyDictionary()


def ranked_columns(rows: Rows, n_classes: int, gains: str | None) -> np.ndarray:
    """Native columns, best first: each on its own, then the top by a model's `column_gains`.

    Trials share a fold's rows, so the ranking is worked out once for as long as those live.
    """
    if rows not in _rankings:
        ranked = np.argsort(-_separation(rows, n_classes), kind="stable")
        if gains is not None:
            top = ranked[:_MOST_MODELLED_COLUMNS]
            found = pkgutil.resolve_name(gains)(rows, top, n_classes)
            top[:] = top[np.argsort(-found, kind="stable")]
        _rankings[rows] = ranked
    return _rankings[rows]


def _separation(rows: Rows, n_classes: int) -> np.ndarray:
    """The share of a column's variance, or of its magnitude's, that lies between the classes."""
    weight = np.ones(len(rows)) if rows.weight is None else rows.weight
    weight = (weight / weight.sum()).astype(np.float32)
    members = (rows.y == np.arange(n_classes)[:, None]) * weight
    shares = members.sum(axis=1).clip(1e-12)
    best = np.zeros(len(rows.X.levels))
    dense = rows.X.encoder.encode(rows.X.native)  # `X.dense` would stay, though few columns do.
    for values in (dense, np.abs(dense)):
        centred = values - weight @ values
        between = (1 / shares) @ (members @ centred) ** 2
        np.maximum.at(best, rows.X.sources, between / (weight @ centred**2 + 1e-9))
    return best

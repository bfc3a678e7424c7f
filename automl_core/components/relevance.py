"""Ranking a fold's columns by how much they say about its labels."""

from weakref import WeakKeyDictionary

import numpy as np

from automl_core.learning import Rows

# Binning thousands of columns takes longer than the trial that selecting them is to speed up.
_MOST_BOOSTED_COLUMNS = 400
_rankings: WeakKeyDictionary[Rows, np.ndarray] = WeakKeyDictionary()


def ranked_columns(rows: Rows, n_classes: int) -> np.ndarray:
    """Native columns, best first: by a small boosted model's gain, then each on its own.

    Trials share a fold's rows, so the ranking is worked out once for as long as those live.
    """
    if rows not in _rankings:
        ranked = np.argsort(-_separation(rows, n_classes), kind="stable")
        top = ranked[:_MOST_BOOSTED_COLUMNS]
        top[:] = top[np.argsort(-_gains(rows, top, n_classes), kind="stable")]
        _rankings[rows] = ranked
    return _rankings[rows]


def _separation(rows: Rows, n_classes: int) -> np.ndarray:
    """The share of a column's variance, or of its magnitude's, that lies between the classes."""
    weight = np.ones(len(rows)) if rows.weight is None else rows.weight
    weight = (weight / weight.sum()).astype(np.float32)
    members = (rows.y == np.arange(n_classes)[:, None]) * weight
    shares = members.sum(axis=1).clip(1e-12)
    best = np.zeros(len(rows.X.levels))
    for values in (rows.X.dense, np.abs(rows.X.dense)):
        centred = values - weight @ values
        between = (1 / shares) @ (members @ centred) ** 2
        np.maximum.at(best, rows.X.sources, between / (weight @ centred**2 + 1e-9))
    return best


def _gains(rows: Rows, columns: np.ndarray, n_classes: int) -> np.ndarray:
    import lightgbm

    many = {"objective": "multiclass", "num_class": n_classes}
    params = {
        **({"objective": "binary"} if n_classes == 2 else many),
        "num_leaves": 8,
        "learning_rate": 0.2,
        "lambda_l2": 1.0,
        "max_bin": 31,
        "min_data_in_leaf": min(20, max(1, len(rows) // 20)),
        "force_col_wise": True,
        "num_threads": 1,
        "verbosity": -1,
    }
    dataset = lightgbm.Dataset(rows.X.native[:, columns], rows.y, weight=rows.weight)
    rounds = max(3, min(30, 150 // n_classes))  # Each round grows a tree per class.
    return lightgbm.train(params, dataset, rounds).feature_importance("gain")

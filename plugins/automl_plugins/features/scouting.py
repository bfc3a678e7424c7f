"""What a quick model of a fold gets wrong. New columns are worth adding where they explain that."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from automl_core import Context, Fold, Rows

_MOST_CLASSES = 8


def tracked_classes(y: np.ndarray, n_classes: int) -> np.ndarray:
    """The rarest classes that occur, which are the ones that the search is for."""
    counts = np.bincount(y, minlength=n_classes)
    rarest = np.argsort(np.where(counts > 0, counts, len(y) + 1), kind="stable")
    return np.array([1]) if n_classes == 2 else np.sort(rarest[:_MOST_CLASSES])


@dataclass(frozen=True, eq=False)
class Mistakes:
    """Each has a row per tracked class, and a column per row: the log loss's slope and curve."""

    errors: np.ndarray
    variances: np.ndarray

    @classmethod
    def of_scout(cls, rows: Rows, context: Context) -> Self:
        from automl_plugins.models.lightgbm import LightGBM  # Predicting does not need it.

        scout = LightGBM(
            rounds=20, native_categories=False, learning_rate=0.25, num_leaves=12, lambda_l2=5
        )
        proba = scout.fit_folds([Fold(rows)], context)[0].predict_proba(rows.X)
        return cls._of(rows, proba, context.n_classes)

    @classmethod
    def of_guessing(cls, rows: Rows, n_classes: int) -> Self:
        shares = np.bincount(rows.y, minlength=n_classes) / len(rows)
        return cls._of(rows, np.tile(shares, (len(rows), 1)), n_classes)

    @classmethod
    def _of(cls, rows: Rows, proba: np.ndarray, n_classes: int) -> Self:
        classes = tracked_classes(rows.y, n_classes)
        return cls(
            (rows.y == classes[:, None]) - proba.T[classes], (proba * (1 - proba)).T[classes]
        )


def sample(rows: Rows, most: int, seed: int) -> Rows:
    """At most so many rows, with rare classes drawn more often: they say the most."""
    if len(rows) <= most:
        return rows
    luck = np.random.default_rng(seed).exponential(size=len(rows)) * np.bincount(rows.y)[rows.y]
    return rows.take(np.sort(np.argpartition(luck, most)[:most]))

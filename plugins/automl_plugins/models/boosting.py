"""The loop that LightGBM and XGBoost share: all folds advance together and stop together."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from automl_core import Context, Stopper

_ROUNDS_PER_CHECK = 5


class Boosting(Protocol):
    """One fold's booster, while it trains."""

    def advance(self) -> None: ...

    def watch_loss(self) -> float | None:
        """Lower is better. A score such as AUC, which a space may ask for, is taken from 1."""
        ...


def boost_together(
    boosters: Sequence[Boosting], context: Context, rounds: int, learning_rate: float
) -> int:
    """Returns the number of rounds that every fold keeps."""
    stopper = Stopper(context, patience=max(15, 2.5 / learning_rate), tolerance=6e-4)
    for done in range(1, rounds + 1):
        for booster in boosters:
            booster.advance()
        if done % _ROUNDS_PER_CHECK == 0 or done == rounds or context.seconds_left <= 0:
            losses = [loss for each in boosters if (loss := each.watch_loss()) is not None]
            if stopper.should_stop(done, float(np.mean(losses)) if losses else None):
                break
    return stopper.best_round


def both_columns(proba: np.ndarray) -> np.ndarray:
    """A binary booster gives only the second class's probability."""
    return np.column_stack([1 - proba, proba]) if proba.ndim == 1 else proba

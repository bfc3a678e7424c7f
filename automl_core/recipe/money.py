"""Deciding by expected loss: a row's probability, times what it would cost to miss it."""

from dataclasses import dataclass

import numpy as np

from automl_core.components.scoring import Metric, Predictions
from automl_core.specs import MetricSpec


def decide_by_loss(
    proba: np.ndarray, stake: np.ndarray, positives: list[int], least_loss: float
) -> np.ndarray:
    """Rows that stand to lose more get their likeliest positive class, and the rest another."""
    is_positive = np.isin(np.arange(proba.shape[1]), positives)
    flagged = proba[:, positives].sum(axis=1) * stake > least_loss
    return np.where(is_positive == flagged[:, None], proba, -1).argmax(axis=1)


@dataclass(frozen=True, kw_only=True)
class MoneyCost(Metric):
    """The mean cost of a row: a review for each one flagged, and the stake of each one missed."""

    positives: list[int]
    review_cost: float

    @classmethod
    def of(cls, positives: list[int], review_cost: float) -> MoneyCost:
        spec = MetricSpec(name="cost", target=cls, takes="labels", maximize=False)
        return cls(spec, positives=positives, review_cost=review_cost)

    def __call__(self, rows: Predictions) -> float:
        if rows.stake is None:
            raise ValueError("these rows have no --miss-cost")
        flagged, positive = np.isin(rows.decided, self.positives), np.isin(rows.y, self.positives)
        costs = np.where(flagged, self.review_cost, rows.stake * positive)
        return float(np.average(costs, weights=rows.weight))

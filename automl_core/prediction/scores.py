"""How a pipeline's scores are spread over some rows: in training, or in a later table."""

from dataclasses import dataclass

import numpy as np

from automl_core.components.odds import from_log_odds, log_odds
from automl_core.components.scoring import Predictions

PERCENTILES = (50, 90, 99)
# Bins of log-odds, so narrow that a percentile is right to half a percent of its size.
_LOG_ODDS = np.linspace(-20, 20, 4_001)


@dataclass(frozen=True, kw_only=True)
class Scores:
    """A row's score is its probability of the classes that an audit looks for.

    Attributes:
        flag_rate: The share of rows that the rule gives one of those classes.
        percentiles: The scores at `PERCENTILES`.
    """

    rows: int
    mean: float
    deviation: float
    flag_rate: float
    percentiles: list[float]


class ScoreTally:
    """`Scores` of any number of batches, in constant memory."""

    def __init__(self, classes: list[int]) -> None:
        self._classes = classes
        self._rows = 0
        self._sums = np.zeros(3)
        self._bins = np.zeros(len(_LOG_ODDS))

    def add(self, proba: np.ndarray, decided: np.ndarray, count: np.ndarray | None = None) -> None:
        """`count` is how many rows each stands for."""
        count = np.ones(len(proba)) if count is None else count
        score = proba[:, self._classes].sum(axis=1).astype(np.float64)
        self._rows += len(score)
        self._sums += np.array([score, score**2, np.isin(decided, self._classes)]) @ count
        bins = np.searchsorted(_LOG_ODDS[:-1] + 0.005, log_odds(score))
        self._bins += np.bincount(bins, count, len(_LOG_ODDS))

    def result(self) -> Scores:
        total = self._bins.sum()
        mean, square, flag_rate = (self._sums / total).tolist()
        places = np.searchsorted(self._bins.cumsum(), np.array(PERCENTILES) / 100 * total)
        return Scores(
            rows=self._rows,
            mean=mean,
            deviation=max(0.0, square - mean**2) ** 0.5,
            flag_rate=flag_rate,
            percentiles=from_log_odds(_LOG_ODDS[places]).tolist(),
        )


def scores_of(predictions: Predictions, classes: list[int]) -> Scores:
    tally = ScoreTally(classes)
    tally.add(predictions.proba, predictions.decided, predictions.count)
    return tally.result()

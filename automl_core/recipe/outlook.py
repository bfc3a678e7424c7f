"""What earlier periods say of the next one: its class shares, and how far it may differ."""

from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np

from automl_core.components.odds import from_log_odds, log_odds

# Two to each of the usual six blocks, so that a change within the last block is seen.
_STRETCHES = 12
# Ways in which a class's log-odds may move, as (standard deviation, prior chance). A trend and a
# random walk are measured over the whole table, and a wobble lasts for one stretch.
_TRENDS = ((0.0, 0.85), (1.2, 0.15))
_WALKS = ((0.0, 0.8), (0.4, 0.12), (1.2, 0.08))
_WOBBLES = ((0.0, 0.6), (0.1, 0.25), (0.35, 0.15))
_UNKNOWN_LEVEL = 100.0  # A variance wide enough to leave the level to the data.
_STEADYING_ROWS = 5.0  # Keeps the log-odds of a stretch with no row of a class finite.
# Blocks differ by chance too. Only a variance this many times that of chance counts as drift.
_CHANCE_ALLOWANCE = 1.5


@dataclass(frozen=True, eq=False)
class Outlook:
    """Class shares to expect, and the standard deviation of each one's log-odds."""

    shares: np.ndarray
    doubt: np.ndarray

    @classmethod
    def steady(cls, totals: np.ndarray) -> Self:
        """New rows are like these. A class with no weight counts as half a row."""
        totals = np.where(totals > 0, totals, 0.5)
        return cls(totals / totals.sum(), np.zeros(len(totals)))

    @classmethod
    def forecast(cls, totals: np.ndarray, when: np.ndarray, ahead: float) -> Self:
        """For the period around `ahead`, from the class `totals` of the stretches around `when`.

        Each class's log-odds is a Gaussian process. Its forecast is averaged over the ways in
        which it may move, by how well each explains the past: a steady class keeps its share.
        """
        pooled = cls.steady(totals.sum(axis=0)).shares[:, None]
        used = totals.sum(axis=1) > 0
        counts, sizes, when = totals[used].T, totals[used].sum(axis=1), when[used]
        steadying = _STEADYING_ROWS / np.minimum(pooled, 1 - pooled)
        near = (counts + steadying * pooled) / (sizes + steadying)
        noise = 1 / (sizes * near * (1 - near))
        odds = log_odds(near) - log_odds(pooled) + (counts - sizes * near) * noise

        ways = [
            (_covariance(np.append(when, ahead), trend, walk, wobble), a * b * c)
            for (trend, a), (walk, b), (wobble, c) in product(_TRENDS, _WALKS, _WOBBLES)
        ]
        joint, prior = (np.array(each) for each in zip(*ways, strict=True))
        past = joint[:, None, :-1, :-1] + noise[:, :, None] * np.eye(len(when))
        inverse, link = np.linalg.inv(past), joint[:, -1, :-1]
        misfit = np.einsum("ci,wcij,cj->wc", odds, inverse, odds) + np.linalg.slogdet(past)[1]
        belief = prior[:, None] * np.exp((misfit.min(axis=0) - misfit) / 2)
        means = np.einsum("wi,wcij,cj->wc", link, inverse, odds)
        variances = joint[:, -1, -1, None] - np.einsum("wi,wcij,wj->wc", link, inverse, link)
        mean = np.average(means, axis=0, weights=belief)
        variance = np.average(variances + (means - mean) ** 2, axis=0, weights=belief)
        shares = from_log_odds(mean + log_odds(pooled[:, 0]))
        return cls(shares / shares.sum(), np.sqrt(variance.clip(0)))

    def shifted(self, deviations: float) -> np.ndarray:
        """The shares if every class but the commonest became so much more frequent."""
        others = np.arange(len(self.shares)) != self.shares.argmax()
        odds = self.shares * np.exp(deviations * self.doubt * others)
        return odds / odds.sum()


def _covariance(when: np.ndarray, trend: float, walk: float, wobble: float) -> np.ndarray:
    moving = trend**2 * np.outer(when, when) + walk**2 * np.minimum.outer(when, when)
    return _UNKNOWN_LEVEL + moving + wobble**2 * np.eye(len(when))


def stretches(period: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's stretch of time, and each stretch's middle as a share of all rows."""
    sizes = np.bincount(period)
    middles = (np.cumsum(sizes) - sizes / 2) / len(period)
    stretch = (middles * _STRETCHES).astype(np.intp)
    when = np.bincount(stretch, middles * sizes) / np.bincount(stretch, sizes).clip(1)
    return stretch[period], when


def drift_variance(values: np.ndarray, chance: float) -> float:
    """How far the next block's value may lie from these blocks' mean, sampling error apart.

    `chance` is the variance that sampling alone gives one block's value.
    """
    if len(values) < 2:
        return 0.0
    between = max(0.0, float(np.var(values, ddof=1)) - _CHANCE_ALLOWANCE * chance)
    return between * (1 + 1 / len(values))


def reweighted(y: np.ndarray, weight: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Per row, the factor on `weight` under which these rows have those class shares."""
    totals = np.bincount(y, weight, len(shares))
    return (shares * weight.sum() / totals.clip(1e-12))[y]

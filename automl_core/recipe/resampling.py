"""The replicates of a Bayesian bootstrap, in which the rows of one unit move together.

Each class gains two made-up rows, as a weak prior: one decided rightly and one not. Without them,
three rare rows that were all found would give an interval of no width. With two classes this is
Jeffreys' prior. In a ranking a made-up row takes a random place, until real rows overrule it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from automl_core.components.scoring import Metric, Predictions
from automl_core.recipe.outlook import reweighted

# With so many real rows in its class, a made-up row keeps 1/e of its weight in a ranking.
_ROWS_TO_FADE_PRIOR = 25
_REPLICATES = (30, 200)
_CELLS_TO_SCORE = 1_500_000


class Resampler:
    """With `keep_shares` the classes' shares stay as they are, and otherwise they vary too."""

    def __init__(
        self, rows: Predictions, unit: np.ndarray, multiplicity: np.ndarray, keep_shares: bool
    ) -> None:
        self.rows, self.counts = rows, rows.unweighted.weight
        _, first, self.unit = np.unique(unit, return_index=True, return_inverse=True)
        # A thinned row stands for several, whose weights would have averaged out.
        self.shape = np.where(np.bincount(self.unit) == 1, multiplicity[first], 1.0)
        self.classes, self.n_classes = np.unique(rows.y), rows.proba.shape[1]
        self.cells, self.cell = np.unique(
            rows.y * self.n_classes + rows.decided, return_inverse=True
        )
        sizes = np.bincount(rows.y, multiplicity)[self.classes] * len(first) / len(unit)
        self.fading = np.exp(-((sizes / _ROWS_TO_FADE_PRIOR) ** 2))
        own = rows.weight / multiplicity
        self.typical = np.array([np.median(own[rows.y == code]) for code in self.classes])
        totals = np.bincount(rows.y, rows.weight, self.n_classes)
        self.shares = totals / totals.sum() if keep_shares else None

    def __iter__(self) -> Iterator[Replicate]:
        rng, n = np.random.default_rng(0), len(self.classes)
        for _ in range(int(np.clip(_CELLS_TO_SCORE // self.rows.proba.size, *_REPLICATES))):
            yield Replicate(
                source=self,
                factors=(rng.standard_gamma(self.shape) / self.shape)[self.unit],
                made_up=rng.standard_gamma(np.array([self.fading, np.ones(n), np.ones(n)]) / n),
                ranked_like=rng.integers(len(self.unit), size=n),
                mistaken_for=(self.classes + rng.integers(1, self.n_classes, n)) % self.n_classes,
            )


@dataclass(frozen=True, eq=False)
class Replicate:
    """`made_up` weighs each class's made-up row in the ranking, its right one and its wrong one."""

    source: Resampler
    factors: np.ndarray
    made_up: np.ndarray
    ranked_like: np.ndarray
    mistaken_for: np.ndarray

    def seen_by(self, metric: Metric) -> Predictions:
        return self.ranked if metric.spec.takes == "proba" else self.decided

    @cached_property
    def ranked(self) -> Predictions:
        source, rows = self.source, self.source.rows
        y = np.append(rows.y, source.classes)
        proba = np.vstack([rows.proba, rows.proba[self.ranked_like]])
        weight = np.append(rows.weight * self.factors, source.typical * self.made_up[0])
        return self._finished(Predictions(y, proba, y, weight))

    @cached_property
    def decided(self) -> Predictions:
        """One row for each cell of the confusion matrix, which is far quicker to score."""
        source, classes, made_up = self.source, self.source.classes, self.made_up[1:]
        true, decided = np.divmod(source.cells, source.n_classes)
        weight = np.bincount(source.cell, source.rows.weight * self.factors)
        count = np.bincount(source.cell, source.counts * self.factors)
        y = np.concatenate([true, classes, classes])
        rows = Predictions(
            y=y,
            proba=np.broadcast_to(np.nan, (len(y), source.n_classes)),
            decided=np.concatenate([decided, classes, self.mistaken_for]),
            weight=np.append(weight, source.typical * made_up),
            count=np.append(count, made_up),
            stake=self._stakes(weight),
        )
        return self._finished(rows)

    def _stakes(self, weight: np.ndarray) -> np.ndarray | None:
        """Under `--miss-cost`, the mean stake in each cell, then a usual one for made-up rows."""
        source, rows = self.source, self.source.rows
        if rows.stake is None:
            return None
        totals = np.bincount(source.cell, rows.stake * rows.weight * self.factors)
        usual = [rows.stake[rows.y == code].mean() for code in source.classes]
        return np.concatenate([totals / weight.clip(1e-300), usual, usual])

    def _finished(self, rows: Predictions) -> Predictions:
        return rows if self.source.shares is None else with_shares(rows, self.source.shares)


def with_shares(rows: Predictions, shares: np.ndarray) -> Predictions:
    return rows.scaled(reweighted(rows.y, rows.weight, shares))

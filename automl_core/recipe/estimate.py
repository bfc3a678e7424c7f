"""Scores with 95% intervals, from one bootstrap that serves every metric."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np

from automl_core.components.scoring import Metric, Predictions, class_rates, on_all_cores, score
from automl_core.recipe.goal import RATES
from automl_core.recipe.heldout import HeldOut
from automl_core.recipe.outlook import Outlook, drift_variance
from automl_core.recipe.resampling import Replicate, Resampler, with_shares

_Z = 1.96
# Folds share training rows, so their errors move together, which resampling rows cannot see.
_CROSS_VALIDATION_WIDENING = 1.05
_CELLS_WORTH_THREADS = 50_000

type Interval = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Bootstrap:
    """A Bayesian bootstrap over units: rows of one group, or repeats of one row, move together.

    With each row's `block` of time and an `outlook`, intervals are for the next period.
    """

    unit: np.ndarray
    multiplicity: np.ndarray
    widening: float = 1.0
    block: np.ndarray | None = None
    outlook: Outlook | None = None

    @classmethod
    def of(cls, held: HeldOut) -> Self:
        places = held.scored
        shuffled = cls(held.unit[places], held.multiplicity[places], _CROSS_VALIDATION_WIDENING)
        if held.ordered:
            return replace(shuffled, block=held.block[places], outlook=held.outlook)
        return shuffled

    def estimate(self, metrics: Sequence[Metric], rows: Predictions) -> dict[str, Interval]:
        """Per metric: `value`, `low` and `high`, or `None` for each and a `reason`."""
        scores = score(metrics, rows)
        usable = [metric for metric in metrics if metric.name in scores.values]
        apply = on_all_cores if rows.proba.size > _CELLS_WORTH_THREADS else map
        draws = list(apply(partial(_scores_of, usable), self._replicates(rows)))
        blocks, mixes = ([score(usable, e).values for e in each] for each in self._periods(rows))
        estimates: dict[str, Interval] = {}
        for name in (metric.name for metric in metrics):
            if name in scores.values:
                found = ([e[name] for e in each if name in e] for each in (draws, blocks, mixes))
                estimates[name] = self._interval(scores.values[name], *found)
            else:
                missing = dict.fromkeys(("value", "low", "high"))
                estimates[name] = {**missing, "reason": scores.reasons[name]}
        return estimates

    def class_intervals(self, rows: Predictions) -> list[dict[str, list[float] | None]]:
        """Per class, the low and high ends of each of its `RATES` against the rest."""
        own = class_rates(rows.confusion)
        samples = ((each.decided for each in self._replicates(rows)), *self._periods(rows))
        rates = [[class_rates(each.confusion) for each in sample] for sample in samples]

        def ends(name: str, code: int) -> list[float] | None:
            if np.isnan(own[name][code]):
                return None
            values = (np.array([each[name][code] for each in sample]) for sample in rates)
            found = self._interval(float(own[name][code]), *(v[~np.isnan(v)] for v in values))
            return [found["low"], found["high"]]

        return [{name: ends(name, code) for name in RATES} for code in range(len(rows.confusion))]

    def difference(self, metric: Metric, rows: Predictions, base: Predictions) -> Interval:
        """The metric on `rows` less that on `base`, with both resampled alike."""
        pairs = zip(self._replicates(rows), self._replicates(base), strict=True)
        values = [metric(a.seen_by(metric)) - metric(b.seen_by(metric)) for a, b in pairs]
        return self._interval(metric(rows) - metric(base), values)

    def _interval(self, value: float, draws: Any, blocks: Any = (), mixes: Any = ()) -> Interval:
        """From a score's values in the replicates and, for the next period, in `_periods`."""
        values = np.append(draws, value)
        below = above = _Z * self.widening * float(values.std())
        bounded = values.min() >= -1e-9
        if bounded:  # Near an end of its range a score is skewed, which only the quantiles show.
            low, high = np.quantile(values, (0.025, 0.975))
            below, above = max(below, value - low), max(above, high - value)
        # Near Student's t, since the variance between blocks rests on a handful of them.
        t = _Z + 2 / max(1, len(blocks) - 1)
        drift = t**2 * drift_variance(blocks, len(blocks) * float(values.var()))
        moves = np.append(mixes, value) - value
        low = value - np.sqrt(below**2 + moves.min() ** 2 + drift)
        high = value + np.sqrt(above**2 + moves.max() ** 2 + drift)
        if bounded:
            low, high = max(low, 0.0), min(high, 1.0 if values.max() <= 1 + 1e-9 else np.inf)
        return {"value": value, "low": float(low), "high": float(high)}

    def _periods(self, rows: Predictions) -> tuple[list[Predictions], list[Predictions]]:
        """The two ways in which the next period may differ from these rows.

        Its classes may be harder or easier to tell apart, as in one block or another. And their
        shares may lie at either end of the outlook's interval.
        """
        if self.block is None or self.outlook is None:
            return [], []
        blocks = [rows.take(self.block == number) for number in np.unique(self.block)]
        whole = [each for each in blocks if len(np.unique(each.y)) > 1]
        return (
            [with_shares(each, self.outlook.shares) for each in whole],
            [with_shares(rows, self.outlook.shifted(z)) for z in (-_Z, _Z)],
        )

    def _replicates(self, rows: Predictions) -> Resampler:
        # The next period's class shares are the outlook's to doubt, not these rows'.
        return Resampler(rows, self.unit, self.multiplicity, keep_shares=self.outlook is not None)


def _scores_of(metrics: Sequence[Metric], replicate: Replicate) -> dict[str, float]:
    ranking = [metric for metric in metrics if metric.spec.takes == "proba"]
    deciding = [metric for metric in metrics if metric.spec.takes != "proba"]
    return score(ranking, replicate.ranked).values | score(deciding, replicate.decided).values

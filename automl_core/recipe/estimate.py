"""Scores with 95% intervals, from one bootstrap that serves every metric."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from automl_core.components.scoring import Metric, Predictions, on_all_cores, score

_Z = 1.96
# Folds share training rows, so their errors move together, which resampling rows cannot see.
CROSS_VALIDATION_WIDENING = 1.15
_REPLICATES = (30, 200)
_CELLS_TO_SCORE = 1_500_000
_CELLS_WORTH_THREADS = 50_000


@dataclass(frozen=True, eq=False)
class Bootstrap:
    """A Bayesian bootstrap over units: rows of one group, or repeats of one row, move together."""

    unit: np.ndarray
    multiplicity: np.ndarray
    widening: float = 1.0

    def estimate(self, metrics: Sequence[Metric], rows: Predictions) -> dict[str, dict[str, Any]]:
        """Per metric: `value`, `low` and `high`, or `None` for each and a `reason`."""
        scores = score(metrics, rows)
        usable = [metric for metric in metrics if metric.name in scores.values]
        apply = on_all_cores if rows.proba.size > _CELLS_WORTH_THREADS else map
        draws = [each.values for each in apply(partial(score, usable), self._replicates(rows))]
        estimates: dict[str, dict[str, Any]] = {}
        for name in (metric.name for metric in metrics):
            if name in scores.values:
                values = [draw[name] for draw in draws if name in draw]
                estimates[name] = self._interval(scores.values[name], values)
            else:
                missing = dict.fromkeys(("value", "low", "high"))
                estimates[name] = {**missing, "reason": scores.reasons[name]}
        return estimates

    def difference(self, metric: Metric, rows: Predictions, base: Predictions) -> dict[str, float]:
        """The metric on `rows` less that on `base`, with both resampled alike."""
        pairs = zip(self._replicates(rows), self._replicates(base), strict=True)
        values = [metric(first) - metric(second) for first, second in pairs]
        return self._interval(metric(rows) - metric(base), values)

    def _interval(self, value: float, draws: list[float]) -> dict[str, float]:
        values = np.array([*draws, value])
        half = _Z * self.widening * float(values.std())
        low, high = value - half, value + half
        if values.min() >= -1e-9:
            # Near an end of its range a score is skewed, which only the quantiles show.
            top = 1.0 if values.max() <= 1 + 1e-9 else np.inf
            low = min(low, float(np.quantile(values, 0.025)))
            high = max(high, float(np.quantile(values, 0.975)))
            low, high = max(low, 0.0), min(high, top)
        return {"value": value, "low": low, "high": high}

    def _replicates(self, rows: Predictions) -> Iterator[Predictions]:
        rng = np.random.default_rng(0)
        _, first, unit = np.unique(self.unit, return_index=True, return_inverse=True)
        # A thinned row stands for several, whose weights would have averaged out.
        shape = np.where(np.bincount(unit) == 1, self.multiplicity[first], 1.0)
        classes = np.unique(rows.y)
        totals = np.bincount(rows.y, rows.weight)
        typical = np.median(rows.weight / self.multiplicity)
        y = np.append(rows.y, classes)
        for _ in range(int(np.clip(_CELLS_TO_SCORE // rows.proba.size, *_REPLICATES))):
            # The classes share one more row, predicted at random, as a weak prior. Without it,
            # three rare rows that were all found would give an interval of no width.
            places = np.append(np.arange(len(unit)), rng.integers(len(unit), size=len(classes)))
            weight = np.append(
                rows.weight * (rng.standard_gamma(shape) / shape)[unit],
                typical * rng.standard_gamma(1 / len(classes), len(classes)),
            )
            drawn = np.bincount(y, weight).clip(1e-12)
            weight *= (totals / drawn)[y]
            yield Predictions(y, rows.proba[places], rows.decided[places], weight)

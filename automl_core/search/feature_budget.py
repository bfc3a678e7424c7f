"""How many rows each feature learns from, and what its columns will still cost.

A feature's columns are worked out once, on one number of rows, and trials take subsets of those.
"""

from automl_core.search.durations import TableSize, feature_seconds
from automl_core.search.feature_space import FeatureSpace
from automl_core.trials.record import features_of

_LEAST_ROWS = 2_000
_ROW_STEP = 0.9
# Counting n-grams takes some 40 bytes a character at its peak, in each worker.
_MOST_CHARACTERS = 20_000_000


class FeatureBudget:
    """No feature gets over `most_rows`, nor over `seconds` of each worker that it occupies.

    The first trials all wait for the features that they start with, and so divide that work.
    """

    def __init__(
        self,
        features: FeatureSpace,
        size: TableSize,
        most_rows: int,
        seconds: float | None,
        workers: int,
    ) -> None:
        self._features, self._size, self._workers = features, size, min(workers, size.folds)
        self._done: set[str] = set()
        self.rows = {
            name: size.rows if features.grid else self._rows_for(name, most_rows, seconds)
            for name in features.specs
        }

    def pending(self, params: dict) -> dict[str, float]:
        """The seconds of each of a trial's features that has not been worked out yet."""
        return {
            name: self._seconds(name, self.rows[name])
            for name, own in features_of(params).items()
            if repr((name, own)) not in self._done
        }

    def done(self, params: dict) -> None:
        self._done.update(map(repr, features_of(params).items()))

    def _rows_for(self, name: str, rows: int, seconds: float | None) -> int:
        spec = self._features.specs[name]
        rows = min(rows, spec.max_rows or rows)
        if spec.reads_text:
            rows = min(rows, int(_MOST_CHARACTERS / (1 + self._size.characters)))
        while seconds is not None and self._seconds(name, rows) > seconds and rows > _LEAST_ROWS:
            rows = int(rows * _ROW_STEP)
        return rows

    def _seconds(self, name: str, rows: int) -> float:
        workers = self._workers if self._features.from_the_start(name) else 1
        return feature_seconds(self._features.specs[name], self._size, rows) / workers

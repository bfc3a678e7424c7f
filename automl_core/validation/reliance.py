"""How much a pipeline's scores depend on a column, measured with no labels."""

from dataclasses import replace

import numpy as np

from automl_core.interfaces.coded import Coded
from automl_core.pipeline import Pipeline


def reliance(pipeline: Pipeline, rows: Coded, name: str) -> float:
    """How far a row's probabilities move between two of the column's training values.

    The values come from the pipeline's histogram, since the rows' own may be blank or wrong.
    """
    background, rng = pipeline.state.background, np.random.default_rng(0)
    twice = rows.take(np.tile(np.arange(len(rows)), 2))
    native = twice.native.copy()
    for place in np.flatnonzero(np.array(pipeline.schema.sources) == name).tolist():
        values, shares = background.histogram(place)
        native[:, place] = rng.choice(values, len(native), p=shares)
    first, second = np.split(pipeline.proba_of(replace(twice, native=native)), 2)
    return float(np.abs(first - second).sum(axis=1).mean() / 2)


class Reservoir:
    """A few rows, drawn evenly from any number of batches."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._rng = np.random.default_rng(0)
        self._kept: list[Coded] = []
        self._lots = np.empty(0)

    @property
    def rows(self) -> Coded:
        return self._kept[0]

    def add(self, batch: Coded) -> None:
        """Each row draws a lot, and the lowest lots stay."""
        lots = self._rng.random(len(batch))
        drawn = np.argsort(lots)[: self._size]
        lots = np.concatenate([self._lots, lots[drawn]])
        kept = np.argsort(lots)[: self._size]
        self._kept = [Coded.concatenate([*self._kept, batch.take(drawn)]).take(kept)]
        self._lots = lots[kept]

"""Balanced bagging."""

from dataclasses import dataclass

import numpy as np

from automl_core import Rows
from automl_plugins.samplers.sizes import draw, shrunk_sizes
from automl_plugins.samplers.staged import Plan, StagedSampler


@dataclass(frozen=True, kw_only=True)
class BalancedBagging(StagedSampler):
    """Each stage gets the whole smallest class, and a fresh random sample of every other."""

    def plan(self, rows: Rows, rng: np.random.Generator) -> Plan:
        sizes = shrunk_sizes(rows.y, self.balance)
        while True:
            yield draw(rows.y, sizes, rng)

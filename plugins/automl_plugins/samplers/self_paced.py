"""The self-paced ensemble (Liu et al., ICDE 2020)."""

import math
from dataclasses import dataclass

import numpy as np

from automl_core import InputError, Rows
from automl_plugins.samplers.sizes import draw, shrunk_sizes
from automl_plugins.samplers.staged import Plan, StagedSampler


@dataclass(frozen=True, kw_only=True)
class SelfPaced(StagedSampler):
    """Bins each larger class by the error of the stages so far, and samples across the bins.

    A bin's share is proportional to 1 / (its mean error + alpha). Alpha grows with each stage, so
    early samples favour easy rows, and late ones draw evenly from every bin.
    """

    n_bins: int = 10

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.n_bins < 1:
            raise InputError(f"n_bins must be 1 or more, not {self.n_bins}.")

    def plan(self, rows: Rows, rng: np.random.Generator) -> Plan:
        sizes = shrunk_sizes(rows.y, self.balance)
        chosen = draw(rows.y, sizes, rng)
        total_error = np.zeros(len(rows))
        for number in range(1, self.n_stages):
            predictor = yield chosen
            total_error += 1 - predictor.predict_proba(rows.X)[np.arange(len(rows)), rows.y]
            alpha = math.tan(math.pi / 2 * number / self.n_stages)
            parts = []
            for label, size in sizes.items():
                members = rng.permutation(np.flatnonzero(rows.y == label))
                parts.append(members[self._turns(total_error[members] / number, alpha)[:size]])
            chosen = np.sort(np.concatenate(parts))
        yield chosen

    def _turns(self, error: np.ndarray, alpha: float) -> np.ndarray:
        """An order of the rows in which every prefix gives each bin its share, or all it has."""
        bins = np.digitize(error, np.linspace(error.min(), error.max(), self.n_bins + 1)[1:-1])
        turns = np.empty(len(error))
        for members in (np.flatnonzero(bins == each) for each in np.unique(bins)):
            turns[members] = (np.arange(len(members)) + 0.5) * (error[members].mean() + alpha)
        return np.argsort(turns, kind="stable")

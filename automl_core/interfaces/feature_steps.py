"""The interfaces that feature plugins implement, and inner folds for columns that learn labels."""

from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from automl_core.features import Features
from automl_core.learning import Context, Rows


class ColumnMaker(Protocol):
    """A fitted feature step, which must pickle."""

    def columns(self, X: Features) -> np.ndarray:
        """The new columns of rows that it was not fitted on: numbers, with NaN for a gap."""
        ...


@dataclass(frozen=True, eq=False)
class NewColumns:
    """What a feature step makes of one fold.

    Attributes:
        train: The columns of the rows that it was fitted on. None may depend on its own label.
        names: One for each column.
    """

    maker: ColumnMaker
    train: np.ndarray
    names: list[str]


class FeatureStep(Protocol):
    """It may add `prepare()`, to fetch what it needs or refuse, before a search that names it."""

    def fit_columns(self, rows: Rows, context: Context) -> NewColumns:
        """Learn new columns from one fold's training rows."""
        ...


@dataclass(frozen=True, eq=False)
class InnerFolds:
    """Blocks of a fold's training rows, each with the rows whose labels it may learn from.

    A column that had learnt a row's own label would look far better in training than on new rows.
    The label of its copy, of its group, or of a later or too recent row would do the same.

    Attributes:
        block: Per row, its block.
        teachers: Per block and row, whether the block may learn from that row. Under `--order`
            the earliest block has none.
    """

    block: np.ndarray
    teachers: np.ndarray

    @classmethod
    def of(cls, rows: Rows, count: int, seed: int = 0) -> Self:
        unit = np.arange(len(rows)) if rows.unit is None else rows.unit
        units, unit = np.unique(unit, return_inverse=True)
        time = rows.period if rows.time is None else rows.time
        if time is None:
            block = (np.random.default_rng(seed).permutation(len(units)) % count)[unit]
            return cls(block, block != np.arange(count)[:, None])
        starts = np.unique(np.quantile(time, np.arange(count) / count, method="lower"))
        block = np.searchsorted(starts, time, side="right") - 1
        in_block = np.zeros((len(starts), len(units)), bool)
        in_block[block, unit] = True
        ripe = time + rows.gap < starts[:, None]
        return cls(block, ripe & ~in_block[:, unit])

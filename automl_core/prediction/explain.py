"""What each column contributes to a row's probability, for any model.

A column's weight of evidence is how much the row's log-odds fall when that column alone is unknown
(Robnik-Šikonja and Kononenko, 2008). By Bayes' rule, the odds against a class with one value
unknown are the mean of the odds against it over the values that the class has. The values that
would make the row look ordinary lead that mean, so a price that does not suit its item stands out.
Shapley values against typical rows would spread the blame, since nearly every mix of two rows
looks wrong to a model of such errors.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from automl_core.components.odds import log_odds
from automl_core.components.thinning import thin
from automl_core.interfaces.coded import Coded
from automl_core.interfaces.texts import Texts
from automl_core.system.privacy import public_values
from automl_core.task.task import Task

# Each value is one prediction per explained row, so the columns of a wide table get fewer.
_VALUES_A_COLUMN, _VALUES_IN_ALL = (4, 16), 1200
_ROWS_TO_SUMMARISE, _CELLS_TO_SUMMARISE = (400, 6000), 300_000
_LEAST_ROWS_A_VALUE = 5
# A smaller class counts for less, or its single rows would become values of their own.
_ROWS_FOR_FULL_WEIGHT = 100
_CELLS_A_BATCH = 4_000_000
# Weighing every column costs the square of their number, so a wide row's are screened in blocks.
_SCREENED_FROM, _WEIGHED_COLUMNS, _BLOCK = 800, 400, 8


@dataclass(frozen=True, eq=False)
class Background:
    """A histogram of each native column by class. It holds no row, so it can be passed on.

    Attributes:
        columns, values: Per bin, its native column and rounded median. Gaps have their own bin.
        shares: Per class and bin, the share of the class's rows that fall in it.
        frequencies: Per class, its share of all rows.
    """

    columns: np.ndarray
    values: np.ndarray
    shares: np.ndarray
    frequencies: np.ndarray

    @classmethod
    def fit(cls, task: Task, frequencies: np.ndarray) -> Self:
        width = task.X.shape[1]
        most_rows = int(np.clip(_CELLS_TO_SUMMARISE // width, *_ROWS_TO_SUMMARISE))
        rows, _ = thin(task.y, most_rows, np.random.default_rng(0))
        y = task.y[rows].astype(np.intp)
        weight = 1 / np.bincount(y).clip(_ROWS_FOR_FULL_WEIGHT)[y]
        most = int(np.clip(_VALUES_IN_ALL // width, *_VALUES_A_COLUMN))
        most = max(2, min(most, len(rows) // _LEAST_ROWS_A_VALUE))

        values, shares = [], []
        for cells, levels in zip(task.X[rows].T, task.levels, strict=True):
            medians, bins = _histogram(cells, weight, most, is_level=levels > 0)
            flat = np.bincount(y * len(medians) + bins, minlength=task.n_classes * len(medians))
            counts = flat.reshape(task.n_classes, -1)
            smoothed = counts + counts.sum(axis=0) / len(rows)  # One more row, spread as all are.
            values.append(medians)
            shares.append(smoothed / smoothed.sum(axis=1, keepdims=True))
        columns = np.repeat(np.arange(width, dtype=np.int32), [len(each) for each in values])
        joined = np.concatenate(shares, axis=1, dtype=np.float32)
        return cls(columns, np.concatenate(values), joined, frequencies)

    def histogram(self, column: int) -> tuple[np.ndarray, np.ndarray]:
        """One native column's values, and their shares among the rows of all classes."""
        bins = slice(*np.searchsorted(self.columns, [column, column + 1]))
        shares = self.frequencies.astype(np.float64) @ self.shares[:, bins]
        return self.values[bins], shares / shares.sum()


def _histogram(
    cells: np.ndarray, weight: np.ndarray, most: int, is_level: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Each bin's median and each cell's bin, for about `most` bins of equal weight."""
    known = np.argsort(cells)[: np.count_nonzero(~np.isnan(cells))]
    ordered = cells[known]
    edges = np.unique(ordered)
    if len(edges) > most:
        mass = np.cumsum(weight[known])
        lows = ordered[np.searchsorted(mass, mass[-1] * np.arange(most) / most)]
        # A value that fills whole bins, such as 0, must not hide the values just above it.
        above = np.searchsorted(ordered, lows[1:][lows[1:] == lows[:-1]], side="right")
        edges = np.union1d(lows, ordered[above[above < len(ordered)]])
    bounds = np.append(np.searchsorted(ordered, edges), len(ordered))
    middles = (bounds[:-1] + bounds[1:]) // 2
    medians = ordered[middles]
    if len(ordered) and not is_level:
        medians = public_values(ordered[:, None], middles[:, None])[:, 0].astype(np.float32)
    bins = np.where(np.isnan(cells), len(edges), np.searchsorted(edges, cells, side="right") - 1)
    return np.append(medians, np.float32("nan")) if len(known) < len(cells) else medians, bins


@dataclass(frozen=True, eq=False)
class Explainer:
    """Explains the probability of being in any of `classes`.

    Attributes:
        proba_of: The model, on coded rows.
        sources: Per native column, the original column that it comes from.
    """

    proba_of: Callable[[Coded], np.ndarray]
    background: Background
    sources: Sequence[str]
    classes: list[int]

    @property
    def baseline(self) -> float:
        """The probability with no column known: how frequent the classes are."""
        return float(self.background.frequencies[self.classes].sum())

    def contributions(self, rows: Coded) -> pd.DataFrame:
        """A column per original column. Each row sums to its probability less `baseline`."""
        return self.weigh(rows)[0]

    def weigh(self, rows: Coded) -> tuple[pd.DataFrame, np.ndarray]:
        """`contributions`, and the weight of evidence of each native column."""
        native = rows.native
        wide, every_bin = native.shape[1] > _SCREENED_FROM, np.arange(len(self.background.values))
        size = 1 if wide else max(1, _CELLS_A_BATCH // (len(every_bin) * native.shape[1]))
        codes, names = pd.factorize(np.array(self.sources, dtype=object))
        table, weights = np.empty((len(native), len(names))), np.empty(native.shape, np.float32)
        for start in range(0, len(native), size):
            batch = rows.take(slice(start, start + size))
            bins = self._screened_bins(batch) if wide else every_bin
            probability, evidence = self._evidence(batch, bins)
            weights[start : start + size] = evidence
            by_source = np.zeros((len(batch), len(names)))
            np.add.at(by_source.T, codes, evidence.T)
            for place in np.flatnonzero(np.isin(names, list(batch.texts))):
                without = self._without_text(batch, names[place])
                by_source[:, place] += log_odds(probability) - log_odds(without)
            table[start : start + size] = _apportion(by_source, probability, self.baseline)
        frame = pd.DataFrame(table, columns=names.tolist())
        frame.attrs["baseline"] = self.baseline
        return frame, weights

    def probability(self, rows: Coded) -> np.ndarray:
        return self.proba_of(rows)[:, self.classes].sum(axis=1)

    def _without_text(self, rows: Coded, name: str) -> np.ndarray:
        """A text has no values to average over, so an empty one stands for an unknown one."""
        return self.probability(
            replace(rows, texts={**rows.texts, name: Texts.of([""] * len(rows))})
        )

    def _of_variants(self, rows: Coded, variants: np.ndarray) -> np.ndarray:
        """The probability of each of `variants`, which has as many native rows for each row."""
        native = variants.reshape(-1, variants.shape[-1])
        owners = np.repeat(np.arange(len(rows)), len(native) // len(rows))
        rest = replace(rows, native=rows.native[:, :0]).take(owners)
        return self.probability(replace(rest, native=native)).reshape(variants.shape[:-1])

    def _screened_bins(self, alone: Coded) -> np.ndarray:
        """The bins of the blocks of columns that move the row most when all are set to one end."""
        row, columns, values = alone.native[0], self.background.columns, self.background.values
        starts, block = np.flatnonzero(np.diff(columns, prepend=-1)), np.arange(len(row)) // _BLOCK
        ends = np.stack([np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)])
        changed = block == np.arange(block[-1] + 2)[:, None]  # The last stays as it is.
        odds = log_odds(self._of_variants(alone, np.where(changed, ends[:, None], row)))
        moves = np.abs(odds[:, :-1] - odds[:, -1:]).max(axis=0).round(6)
        leading = np.argsort(-moves, kind="stable")[: _WEIGHED_COLUMNS // _BLOCK]
        return np.flatnonzero(np.isin(block[columns], leading))

    def _evidence(self, rows: Coded, bins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's probability, and the weight of evidence of each column that has `bins`."""
        columns, values = self.background.columns[bins], self.background.values[bins]
        native = rows.native
        variants = np.repeat(native[:, None], len(values) + 1, axis=1)  # The last stays as it is.
        variants[:, np.arange(len(values)), columns] = values
        probability = self._of_variants(rows, variants)
        against = np.exp(-log_odds(probability))

        frequencies = self.background.frequencies[self.classes]
        shares = (frequencies @ self.background.shares[self.classes])[bins]
        starts = np.flatnonzero(np.diff(columns, prepend=-1))
        unknown = np.add.reduceat(against[:, :-1] * shares, starts, axis=1)
        unknown /= np.add.reduceat(shares, starts)
        evidence = np.zeros(native.shape)
        evidence[:, columns[starts]] = np.log(unknown / against[:, -1:])
        return probability[:, -1], evidence


def _apportion(evidence: np.ndarray, probability: np.ndarray, baseline: float) -> np.ndarray:
    """Rescale weights of evidence to sum to `probability - baseline`, keeping signs and order.

    Where columns overlap or interact, their evidence misses the row's whole move in log-odds. One
    factor, which multiplies the evidence for and divides the evidence against, closes that gap.
    """
    move = log_odds(probability) - log_odds(baseline)
    # With no evidence at all on the side that the row moved to, the columns share it evenly.
    pros, cons = evidence.clip(0) + 1e-9, (-evidence).clip(0) + 1e-9
    pro, con = pros.sum(axis=1), cons.sum(axis=1)
    larger = (np.abs(move) + np.sqrt(move**2 + 4 * pro * con)) / 2
    factor = np.where(move >= 0, larger / pro, con / larger)[:, None]
    slope = np.full(len(move), baseline * (1 - baseline))
    np.divide(probability - baseline, move, out=slope, where=np.abs(move) > 1e-9)
    return (pros * factor - cons / factor) * slope[:, None]

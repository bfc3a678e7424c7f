from dataclasses import dataclass, field

import numpy as np
import pytest

from automl_core import Features, Rows


@dataclass(frozen=True)
class Oracle:
    """Reads each row's probabilities from a table, by the row number in its first column."""

    table: np.ndarray

    def predict_proba(self, X):
        return self.table[X.native[:, 0].astype(int)]


@dataclass
class Spy:
    """Records every call. Call number n predicts from `tables[n]`, or from the last of them."""

    tables: list
    calls: list = field(default_factory=list)

    def fit_folds(self, folds, context):
        table = self.tables[min(len(self.calls), len(self.tables) - 1)]
        self.calls.append((folds, context))
        return [Oracle(table) for _ in folds]

    def row_numbers(self, fold=0):
        return [folds[fold].train.X.native[:, 0].astype(int) for folds, _ in self.calls]


@pytest.fixture
def spy():
    return lambda *tables: Spy(list(tables))


@pytest.fixture
def numbered():
    """Makes rows with so many of each class, whose first column is the row's number."""

    def make(*sizes):
        y = np.repeat(np.arange(len(sizes)), sizes)
        noise = np.random.default_rng(0).normal(size=len(y))
        native = np.column_stack([np.arange(len(y)), noise]).astype(np.float32)
        return Rows(Features.fit(native), y)

    return make

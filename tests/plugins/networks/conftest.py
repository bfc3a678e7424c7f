import numpy as np
import pytest

from automl_core import Features, Fold, Rows


@pytest.fixture(scope="session")
def make_rows():
    """Rows whose rarer class follows column 0 and level 1 of the category in the last column."""

    def make(n_rows=400, seed=0, n_numbers=4, n_levels=3):
        rng = np.random.default_rng(seed)
        numbers, codes = rng.normal(size=(n_rows, n_numbers)), rng.integers(n_levels, size=n_rows)
        y = (numbers[:, 0] + (codes == 1) + 0.3 * rng.normal(size=n_rows) > 1).astype(int)
        native = np.column_stack([numbers, codes]).astype(np.float32)
        return Rows(Features.fit(native, [0] * n_numbers + [n_levels]), y)

    return make


@pytest.fixture(scope="session")
def folds(make_rows):
    """Two folds that differ in length and in dense width."""
    tables = [make_rows(500, seed=1, n_levels=3), make_rows(400, seed=2, n_levels=5)]
    return [Fold(rows.take(slice(120, None)), rows.take(slice(120))) for rows in tables]

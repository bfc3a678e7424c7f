"""Pairs of a small training table and many fresh rows, on which a promise can be checked."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn.model_selection import train_test_split

from benchmarks import suite

FRESH_ROWS = 20_000
ORDER = "day"
DAYS, NEXT_DAYS = 360, 60
# The rare class's share on the first day and the last.
DRIFTS = {"flat": (0.09, 0.09), "rising": (0.04, 0.15), "falling": (0.15, 0.04)}

Draw = tuple[pd.DataFrame, pd.DataFrame]


def _rows(share: np.ndarray, signal: float, rng: np.random.Generator) -> pd.DataFrame:
    """In rare rows three of eight columns are shifted, and one is spread wider."""
    y = rng.random(len(share)) < share
    X = rng.normal(size=(len(y), 8))
    X[y, :3] += signal * np.array([1.0, 0.7, 0.5])
    X[y, 3] *= 1 + signal / 2
    return pd.DataFrame(X.round(3)).add_prefix("x").assign(**{suite.TARGET: y.astype(int)})


def weak(seed: int) -> Draw:
    """300 rows, 15% of them rare, on which a good model has an AUC near 0.68."""
    rng = np.random.default_rng(seed)
    return _rows(np.full(300, 0.15), 0.55, rng), _rows(np.full(FRESH_ROWS, 0.15), 0.55, rng)


def drifting(drift: str, seed: int) -> Draw:
    """4,000 rows of a year, and the two months after it, through which the drift goes on."""
    rng = np.random.default_rng(seed)
    first, last = logit(DRIFTS[drift])

    def during(days: np.ndarray) -> pd.DataFrame:
        dates = pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D")
        return _rows(expit(first + (last - first) * days / DAYS), 1.1, rng).assign(**{ORDER: dates})

    past = np.sort(rng.integers(DAYS, size=4_000))
    return during(past), during(DAYS + rng.integers(NEXT_DAYS, size=FRESH_ROWS))


@cache
def _two_classes(folder: Path, name: str) -> pd.DataFrame:
    """The smallest classes count as one, until they hold 5% of the rows."""
    table = suite.load_table(folder, name)
    share_from = table[suite.TARGET].value_counts(normalize=True)[::-1].cumsum()
    first_rare = max(1, share_from.index[share_from >= 0.05][0])
    return table.assign(**{suite.TARGET: (table[suite.TARGET] >= first_rare).astype(int)})


def of_suite(folder: Path, name: str, rows: int, seed: int) -> Draw:
    table = _two_classes(folder, name)
    train, rest = train_test_split(
        table, train_size=rows, stratify=table[suite.TARGET], random_state=seed
    )
    return train, rest[:FRESH_ROWS]

"""Telling rows that were pasted from rows that are equal by chance.

A model scored on a copy of a training row looks better than it is, so copies must share a fold.
But where rows repeat by chance, as answers to a short questionnaire do, new rows will repeat them
too, and keeping equal rows together would make the score too low.
"""

import numpy as np
import pandas as pd

_CELLS_A_BLOCK = 250_000  # Rows are hashed in blocks, so that no copy of the table is made.
_ROWS_FOR_FREQUENCIES = 20_000  # A sample that is enough to tell common values from rare ones.
# If every row of a class occurs a multiple of k times, the class was pasted k times over, provided
# that chance would do this less often than here, and that k is small enough to be a paste.
_CHANCE_OF_A_FACTOR, _MAX_FACTOR = 1e-4, 20
_MAX_COPIES = 100  # A row that occurs more often is a usual case, such as all defaults.
# A row is distinctive if chance would give it fewer twins than this.
_CHANCE_TWINS = 0.1
# Rows repeat by chance if so many of the repeated ones, and this share, occur with two labels.
_MIN_CONFLICTS, _CONFLICT_SHARE = 3, 0.02
# Even then, a class was pasted if more than this share of its distinctive rows repeat.
_MOSTLY_REPEATED = 0.4


def pasted_units(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """A number per row, from 0, that pasted copies share."""
    hashes = row_hashes(X)
    if np.diff(np.sort(hashes)).all():
        return np.arange(len(y))
    # A pattern is a distinct row together with its label.
    features = pd.factorize(hashes)[0]
    pattern = pd.factorize(features * (int(y.max()) + 1) + y)[0]
    counts = np.bincount(pattern)
    example = np.empty(len(counts), dtype=np.intp)
    example[pattern] = np.arange(len(y))
    together = _copies_together(X, example, y[example], counts, features[example])
    if (together == 1).all():
        return np.arange(len(y))
    occurrence = pd.Series(pattern).groupby(pattern).cumcount().to_numpy()
    return pd.factorize(pattern * len(y) + occurrence // together[pattern])[0]


def _copies_together(
    X: np.ndarray, example: np.ndarray, labels: np.ndarray, counts: np.ndarray, features: np.ndarray
) -> np.ndarray:
    """Per pattern, how many of its rows are copies of one original."""
    class_rows = np.bincount(labels, counts)
    twins = class_rows[labels] * _chance_of_rows(X, example)
    distinctive = (twins < _CHANCE_TWINS) & (counts <= _MAX_COPIES)
    # Pasting never changes a label, so equal rows of different classes show chance at work.
    conflicts = np.count_nonzero(np.bincount(features) > 1)
    repeated = counts > 1
    by_chance = conflicts >= max(_MIN_CONFLICTS, _CONFLICT_SHARE * repeated.sum()) or (
        (repeated & ~distinctive).sum() > (repeated & distinctive).sum()
    )

    together = np.ones_like(counts)
    for label in range(len(class_rows)):
        members = labels == label
        factor = int(np.gcd.reduce(counts[members]))
        suspects = members & distinctive
        if factor <= _MAX_FACTOR and (1 / factor) ** int(members.sum()) < _CHANCE_OF_A_FACTOR:
            together[members] = factor  # The whole class was pasted this many times.
        elif suspects.any() and (not by_chance or repeated[suspects].mean() > _MOSTLY_REPEATED):
            together[suspects] = counts[suspects]
    return together


def _chance_of_rows(X: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The probability of drawing each of these rows, were the columns independent."""
    sample = X[np.random.default_rng(0).permutation(len(X))[:_ROWS_FOR_FREQUENCIES]]
    chance = np.ones(len(rows))
    open_ = np.arange(len(rows))
    for column in range(X.shape[1]):
        seen, counts = np.unique(sample[:, column].view(np.int32), return_counts=True)
        found = pd.Index(seen).get_indexer(X[rows[open_], column].view(np.int32))
        chance[open_] *= np.where(found < 0, 1 / len(X), counts[found] / len(sample))
        # A few columns settle most rows.
        open_ = open_[chance[open_] * len(X) >= _CHANCE_TWINS]
        if not len(open_):
            break
    return chance


def row_hashes(X: np.ndarray) -> np.ndarray:
    weights = np.random.default_rng(0).integers(2**63, size=X.shape[1], dtype=np.uint64) * 2 + 1
    hashes = np.empty(len(X), dtype=np.uint64)
    step = max(1, _CELLS_A_BLOCK // max(1, X.shape[1]))
    for start in range(0, len(X), step):
        bits = (X[start : start + step] + 0).view(np.uint32)  # Adding 0 makes -0.0 into 0.0.
        hashes[start : start + step] = (bits ^ (bits >> 16)).astype(np.uint64) @ weights
    return hashes


def merged_units(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The finest units that split neither of two sets of units."""
    # Imported here, since few tables have both groups and copies.
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    # A node for each unit of either set, and an edge for each row.
    others = first.max() + 1 + second
    nodes = int(others.max()) + 1
    edges = coo_array((np.ones(len(first), dtype=bool), (first, others)), shape=(nodes, nodes))
    return pd.factorize(connected_components(edges, directed=False)[1][first])[0]

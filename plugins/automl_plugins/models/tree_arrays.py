"""Decision trees as plain arrays: stable across scikit-learn's releases, and quick for one row."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from automl_core import Features

_WALKS_AT_ONCE = 60_000  # Rows times trees: few enough to stay in the processor's cache.
_STEPS_BETWEEN_SWEEPS = 4


def tree_view(X: Features) -> np.ndarray:
    """The dense view with each category as one column of codes: trees split those far quicker."""
    categories = np.flatnonzero(X.levels)
    if not len(categories):
        return X.dense
    numbers = X.dense[:, np.equal(X.levels, 0)[X.sources]]
    codes = np.fmax(X.native[:, categories], -1)  # A gap becomes -1.
    return np.ascontiguousarray(np.hstack([numbers, codes]), np.float32)


def rounded_down(thresholds: np.ndarray) -> np.ndarray:
    """To float32, so that a float32 number compares just as it does with the original."""
    with np.errstate(over="ignore"):
        rounded = thresholds.astype(np.float32)
    return np.where(rounded > thresholds, np.nextafter(rounded, -np.inf), rounded)


class Tree(NamedTuple):
    """Per node, with the root first. A row goes left if its feature is at most the threshold."""

    is_leaf: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    left: np.ndarray
    right: np.ndarray
    values: np.ndarray


@dataclass(frozen=True, eq=False)
class TreeEnsemble:
    """Splits are numbered first, then leaves.

    The leaves that a row reaches are summed: as class shares, or as logits if `baseline` is given.
    """

    roots: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    children: np.ndarray
    leaves: np.ndarray
    baseline: np.ndarray | None = None

    @classmethod
    def of(cls, trees: Sequence[Tree], baseline: np.ndarray | None = None) -> Self:
        sizes = [len(tree.is_leaf) for tree in trees]
        starts = np.cumsum([0, *sizes[:-1]])
        nodes = Tree(*map(np.concatenate, zip(*trees, strict=True)))
        split = ~nodes.is_leaf
        number = np.where(split, split.cumsum(), split.sum() + nodes.is_leaf.cumsum()) - 1
        children = np.column_stack([nodes.left, nodes.right]) + np.repeat(starts, sizes)[:, None]
        return cls(
            roots=number[starts].astype(np.int32),
            feature=nodes.feature[split].astype(np.min_scalar_type(max(nodes.feature.max(), 0))),
            threshold=rounded_down(nodes.threshold[split]),
            children=number[children[split]].astype(np.int32),
            leaves=nodes.values[nodes.is_leaf].astype(np.float32),
            baseline=baseline,
        )

    def predict_proba(self, X: Features) -> np.ndarray:
        dense = tree_view(X)
        totals = np.zeros((len(dense), self.leaves.shape[1]))
        rows = min(max(len(dense), 1), _WALKS_AT_ONCE // 8)
        trees = _WALKS_AT_ONCE // rows
        for start in range(0, len(dense), rows):
            for first in range(0, len(self.roots), trees):
                reached = self._walk(dense[start : start + rows], self.roots[first : first + trees])
                totals[start : start + rows] += self.leaves.take(reached, axis=0).sum(0, float)
        if self.baseline is not None:
            totals += self.baseline
            totals = np.exp(totals - totals.max(axis=1, keepdims=True))
        return totals / totals.sum(axis=1, keepdims=True)

    def _walk(self, dense: np.ndarray, roots: np.ndarray) -> np.ndarray:
        """The leaf for each tree and row. All walks take a step together."""
        feature, threshold, children = self._with_looping_leaves
        cells, n_splits = dense.ravel(), len(self.threshold)
        reached = np.repeat(roots, len(dense)).astype(np.intp)
        row_start = np.tile(np.arange(len(dense)) * dense.shape[1], len(roots))
        node, walking = reached, np.arange(len(reached))
        while len(walking):
            for _ in range(_STEPS_BETWEEN_SWEEPS):
                goes_right = cells.take(row_start + feature.take(node)) > threshold.take(node)
                node = children.take(2 * node + goes_right)
            reached[walking] = node
            going = np.flatnonzero(node < n_splits)
            node, walking, row_start = node.take(going), walking.take(going), row_start.take(going)
        return reached.reshape(len(roots), -1) - n_splits

    @cached_property
    def _with_looping_leaves(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        leaves = np.arange(len(self.leaves)) + len(self.threshold)
        return (
            np.pad(self.feature, (0, len(leaves))).astype(np.intp),
            np.pad(self.threshold, (0, len(leaves))),
            np.concatenate([self.children.ravel(), np.repeat(leaves, 2)]),
        )

    def __getstate__(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}

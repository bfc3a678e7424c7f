"""Many small trees on many rows, without walking them (QuickScorer: Lucchese et al., 2015).

A tree's leaves are the bits of one integer. The value in a column rules some of them out, so each
column has a table of the leaves that remain, by value and tree. The AND of a row's entries leaves
one bit for each tree. That takes no branches, and is several times as fast as a walk.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from automl_plugins.models.lightgbm_text import TextTree

_MOST_LEAVES = 64
# Past these, a row's look-ups for one tree cost more than its walk, or the tables too much memory.
_MOST_BYTES_A_TREE, _MOST_BYTES = 400, 16 * 2**20
_MASKS_IN_CACHE = 60_000  # Rows times trees.


class _Split(NamedTuple):
    """`left` and `right` are the leaves that remain for a row that would go that way."""

    tree: int
    threshold: float
    gap_goes_left: bool
    levels: np.ndarray | None
    left: int
    right: int


@dataclass(frozen=True, eq=False)
class _Column:
    """`masks` has a row for each bin, and a last one for gaps. A bin ends at one of `edges`."""

    place: int
    edges: np.ndarray
    masks: np.ndarray

    @classmethod
    def of(cls, place: int, splits: list[_Split], n_trees: int, dtype: np.dtype) -> Self:
        edges = _edges(splits)
        masks = np.full((n_trees, len(edges) + 1), np.iinfo(dtype).max, dtype)
        ends = edges.searchsorted(np.array([s.threshold for s in splits], np.float32), "right")
        for split, end in zip(splits, ends.tolist(), strict=True):
            sides = np.full(len(edges) + 1, split.right, dtype)
            sides[slice(end) if split.levels is None else edges.searchsorted(split.levels)] = (
                split.left
            )
            sides[-1] = split.left if split.gap_goes_left else split.right
            masks[split.tree] &= sides
        return cls(place, edges, np.ascontiguousarray(masks.T))


def _edges(splits: list[_Split]) -> np.ndarray:
    """A category's levels each get a bin of their own. Only NaN lies beyond the last edge."""
    if splits[0].levels is None:
        edges = np.array([split.threshold for split in splits])
    else:
        levels = np.concatenate([split.levels for split in splits if split.levels is not None])
        edges = np.append(levels, levels - 1)
    return np.unique(np.append(edges, np.inf).astype(np.float32))


@dataclass(frozen=True, eq=False)
class LeafMasks:
    """`leaves` has a row per tree, and `adds_to` says which output each tree adds to."""

    columns: list[_Column]
    leaves: np.ndarray
    adds_to: np.ndarray

    @classmethod
    def of(cls, trees: Sequence[TextTree], n_outputs: int) -> Self | None:
        """`None` for trees that are quicker to walk."""
        most = max((len(tree.leaves) for tree in trees), default=0)
        if not 1 < most <= _MOST_LEAVES:
            return None
        dtype = np.min_scalar_type(2**most - 1)
        splits: dict[int, list[_Split]] = defaultdict(list)
        leaves = np.zeros((len(trees), most))
        for number, tree in enumerate(trees):
            leaves[number, : len(tree.leaves)] = tree.leaves
            for column, split in zip(tree.column.tolist(), _splits(number, tree), strict=True):
                splits[column].append(split)
        bins = sum(len(_edges(each)) for each in splits.values())
        if (
            len(splits) * dtype.itemsize > _MOST_BYTES_A_TREE
            or bins * len(trees) * dtype.itemsize > _MOST_BYTES
        ):
            return None
        columns = [_Column.of(place, each, len(trees), dtype) for place, each in splits.items()]
        for number in (n for n, tree in enumerate(trees) if len(tree.leaves) == 1):
            columns[0].masks[:, number] = 1  # No split rules out the bits that are no leaves.
        return cls(columns, leaves, np.eye(n_outputs)[np.arange(len(trees)) % n_outputs])

    def sums(self, native: np.ndarray) -> np.ndarray:
        """Per row and output, the sum of the leaves that the row reaches."""
        bins = [column.edges.searchsorted(native[:, column.place]) for column in self.columns]
        n_trees, most = self.leaves.shape
        firsts, size = np.arange(n_trees) * most, max(1, _MASKS_IN_CACHE // n_trees)
        sums = np.empty((len(native), self.adds_to.shape[1]))
        for start in range(0, len(native), size):
            rows = slice(start, start + size)
            alive = self.columns[0].masks.take(bins[0][rows], axis=0)
            for column, own in zip(self.columns[1:], bins[1:], strict=True):
                alive &= column.masks.take(own[rows], axis=0)
            alive -= 1  # The one bit that is set becomes as many bits as its place.
            sums[rows] = self.leaves.take(firsts + np.bitwise_count(alive)) @ self.adds_to
        return sums


def _splits(number: int, tree: TextTree) -> list[_Split]:
    left, right = tree.left.tolist(), tree.right.tolist()
    below = [0] * len(left)

    def leaves_under(child: int) -> int:
        return below[child] if child >= 0 else 1 << ~child

    for split in reversed(range(len(left))):  # Children come after their parents.
        below[split] = leaves_under(left[split]) | leaves_under(right[split])
    rules = zip(tree.threshold.tolist(), tree.gap_goes_left.tolist(), strict=True)
    return [
        _Split(
            number,
            threshold,
            gap_goes_left,
            tree.levels.get(split),
            left=below[0] ^ leaves_under(right[split]),
            right=below[0] ^ leaves_under(left[split]),
        )
        for split, (threshold, gap_goes_left) in enumerate(rules)
    ]

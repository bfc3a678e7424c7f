"""Boosted trees as one ONNX operator."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from automl_core import Graph
from automl_plugins.models.lightgbm_text import TextTree


class _Node(NamedTuple):
    """The fields are named as the operator's attributes are, after `nodes_`."""

    nodeids: int
    modes: str = "LEAF"
    featureids: int = 0
    values: float = 0.0
    truenodeids: int = 0
    falsenodeids: int = 0
    missing_value_tracks_true: int = 0


def draw_trees(graph: Graph, native: str, trees: Sequence[TextTree], start: np.ndarray) -> str:
    """The logits: `start`, plus each output's trees."""
    nodes = [(number, node) for number, tree in enumerate(trees) for node in _nodes(tree)]
    leaves = [
        (number, len(tree.column) + leaf, number % len(start), value)
        for number, tree in enumerate(trees)
        for leaf, value in enumerate(tree.leaves.tolist())
    ]
    of_nodes = zip(_Node._fields, zip(*(node for _, node in nodes), strict=True), strict=True)
    of_leaves = zip(
        ("treeids", "nodeids", "ids", "weights"), zip(*leaves, strict=True), strict=True
    )
    tables: dict[str, Any] = {
        **{f"nodes_{name}": list(values) for name, values in of_nodes},
        **{f"target_{name}": list(values) for name, values in of_leaves},
    }
    return graph.op(
        "TreeEnsembleRegressor",
        native,
        n_targets=len(start),
        base_values=start.tolist(),
        nodes_treeids=[number for number, _ in nodes],
        **tables,
    )


def _nodes(tree: TextTree) -> Iterator[_Node]:
    """Splits are numbered first, then leaves, and then the further nodes of sets of levels."""
    n_splits = len(tree.column)
    left, right = (np.where(c < 0, n_splits + ~c, c).tolist() for c in (tree.left, tree.right))
    spare = n_splits + len(tree.leaves)
    for split, column in enumerate(tree.column.tolist()):
        if split not in tree.levels:
            threshold, gaps = float(tree.threshold[split]), int(tree.gap_goes_left[split])
            yield _Node(split, "BRANCH_LEQ", column, threshold, left[split], right[split], gaps)
            continue
        # The operator has no sets, so a chain of nodes asks for one level after another.
        levels = tree.levels[split].tolist()
        chain = [split, *range(spare, spare := spare + len(levels) - 1), right[split]]
        for place, level in enumerate(levels):
            yield _Node(
                chain[place], "BRANCH_EQ", column, float(level), left[split], chain[place + 1]
            )
    yield from map(_Node, range(n_splits, n_splits + len(tree.leaves)))

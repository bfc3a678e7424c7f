"""The trees in LightGBM's text format of a model."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from automl_plugins.models.tree_arrays import rounded_down

# The bits of a split's `decision_type`.
_IS_CATEGORY, _DEFAULT_IS_LEFT, _ZERO_IS_GAP, _NAN_IS_GAP = 1, 2, 4, 8


@dataclass(frozen=True, eq=False)
class TextTree:
    """Arrays have an entry per split. A negative child `c` is the leaf `~c`.

    Attributes:
        threshold: A float32 number goes left if it is at most this.
        levels: By split on a category, the codes that go left. Other codes and gaps go right.
    """

    column: np.ndarray
    threshold: np.ndarray
    gap_goes_left: np.ndarray
    levels: dict[int, np.ndarray]
    left: np.ndarray
    right: np.ndarray
    leaves: np.ndarray

    @classmethod
    def parse(cls, lines: str) -> Self:
        fields = dict(line.split("=", 1) for line in lines.splitlines() if "=" in line)

        def array(name: str, dtype: type) -> np.ndarray:
            return np.array(fields.get(name, "").split(), dtype)

        kind, exact = array("decision_type", int), array("threshold", float)
        if fields.get("is_linear") == "1" or (kind & _ZERO_IS_GAP).any():
            raise NotImplementedError("linear trees and zeros as gaps are left to LightGBM")
        bounds, bits = array("cat_boundaries", int), array("cat_threshold", np.uint32).astype("<u4")
        levels = {}
        for split in np.flatnonzero(kind & _IS_CATEGORY).tolist():
            words = bits[bounds[int(exact[split])] : bounds[int(exact[split]) + 1]]
            levels[split] = np.flatnonzero(np.unpackbits(words.view(np.uint8), bitorder="little"))
        # A column that had no gaps in training reads one as 0.
        goes_left = np.where(kind & _NAN_IS_GAP, (kind & _DEFAULT_IS_LEFT) > 0, exact >= 0)
        return cls(
            column=array("split_feature", int),
            threshold=rounded_down(exact),
            gap_goes_left=goes_left & (kind & _IS_CATEGORY == 0),
            levels=levels,
            left=array("left_child", int),
            right=array("right_child", int),
            leaves=array("leaf_value", float),
        )


def parse_trees(model: str) -> list[TextTree]:
    """In order: each round has one tree for each output."""
    return list(map(TextTree.parse, model.partition("end of trees")[0].split("\nTree=")[1:]))

"""Moving XGBoost's thresholds off the training values, which a saved model must not hold.

XGBoost splits exactly at some row's value. Other trees split halfway between two rows.
"""

import re

import numpy as np

from automl_core import Features

_LARGEST = np.finfo(np.float32).max


def with_thresholds_between_values(model: bytes, train: Features) -> bytes:
    """A model in UBJSON that sends every training row the same way as before."""
    edited = bytearray(model)
    per_tree = _arrays(edited, "split_conditions", ">f4")
    thresholds = np.concatenate(per_tree)
    columns = np.concatenate(_arrays(edited, "split_indices", ">i4"))
    is_split = np.concatenate(_arrays(edited, "left_children", ">i4")) >= 0
    for column in np.unique(columns[is_split]):
        if not train.levels[column]:
            nodes = is_split & (columns == column)
            thresholds[nodes] = _between(train.native[:, column], thresholds[nodes])
    ends = np.cumsum([len(each) for each in per_tree])
    for stored, moved in zip(per_tree, np.split(thresholds, ends[:-1]), strict=True):
        stored[:] = moved
    return bytes(edited)


def _between(values: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """A row goes left if it is below the threshold. One past every value splits off the gaps."""
    known = np.sort(values[~np.isnan(values)].astype(np.float32))
    bounded = np.concatenate([[-np.inf], known, [np.inf]])
    places = known.searchsorted(thresholds)
    below, above = bounded[places], bounded[places + 1]
    middle = ((below + above) / 2).clip(-_LARGEST, _LARGEST).astype(np.float32)
    return np.where(middle > below, middle, above)  # Two floats may have none between them.


def _arrays(model: bytearray, key: str, dtype: str) -> list[np.ndarray]:
    """Each tree's array under this key, as a view that can be written to.

    In UBJSON it is `[$`, the items' type, `#L`, their count in eight bytes, and then the items.
    """
    headers = re.finditer(rb"%b\[\$.#L(.{8})" % key.encode(), model, re.DOTALL)
    return [np.frombuffer(model, dtype, int.from_bytes(each[1]), each.end()) for each in headers]

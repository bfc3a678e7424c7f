"""How many rows of each class to keep, and drawing them.

`balance` runs from 0, which changes nothing, to 1, which makes the classes equal. In between, a
ratio of r rows to one becomes r ** (1 - balance), so the range is as useful at 1:1000 as at 1:3.
"""

from collections.abc import Mapping

import numpy as np

from automl_core import InputError


def check_balance(balance: float) -> None:
    if not 0 <= balance <= 1:
        raise InputError(f"balance must be from 0 (no change) to 1 (equal classes), not {balance}.")


def class_sizes(y: np.ndarray) -> dict[int, int]:
    labels, counts = np.unique(y, return_counts=True)
    return dict(zip(labels.tolist(), counts.tolist(), strict=True))


def shrunk_sizes(y: np.ndarray, balance: float) -> dict[int, int]:
    """Each class's size once it has moved towards the smallest."""
    sizes = class_sizes(y)
    return _moved_towards(sizes, min(sizes.values()), balance)


def grown_sizes(y: np.ndarray, balance: float) -> dict[int, int]:
    """Each class's size once it has moved towards the largest."""
    sizes = class_sizes(y)
    return _moved_towards(sizes, max(sizes.values()), balance)


def _moved_towards(sizes: Mapping[int, int], goal: int, balance: float) -> dict[int, int]:
    check_balance(balance)
    return {label: round(size * (goal / size) ** balance) for label, size in sizes.items()}


def draw(y: np.ndarray, sizes: Mapping[int, int], rng: np.random.Generator) -> np.ndarray:
    """The row numbers, in order, of a random sample with so many rows of each class."""
    parts = [
        rng.choice(np.flatnonzero(y == label), size, replace=False) for label, size in sizes.items()
    ]
    return np.sort(np.concatenate(parts))


def hold_out(
    y: np.ndarray, share: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The row numbers that stay, and those of a share of each class. No class loses every row."""
    sizes = {label: min(round(share * size), size - 1) for label, size in class_sizes(y).items()}
    held = draw(y, sizes, rng)
    return np.delete(np.arange(len(y)), held), held

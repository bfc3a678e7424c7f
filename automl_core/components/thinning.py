"""Taking fewer rows of a large table, from its largest classes first."""

import numpy as np


def class_quotas(counts: np.ndarray, total: int) -> np.ndarray:
    """At most `total` rows in all, taken from the largest classes only."""
    if counts.sum() <= total:
        return counts
    ascending = np.sort(counts)
    left_for_rest = total - (np.cumsum(ascending) - ascending)
    ceiling = np.max(left_for_rest // np.arange(len(counts), 0, -1))
    return np.minimum(counts, max(1, ceiling))


def thin(y: np.ndarray, total: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Draw rows within `class_quotas`. Returns them, and the share of each class that was kept.

    From one state of `rng`, a smaller draw is part of any larger one.
    """
    counts = np.bincount(y)
    quotas = class_quotas(counts, total)
    kept = [rng.permutation(np.flatnonzero(y == c))[:n] for c, n in enumerate(quotas)]
    return np.sort(np.concatenate(kept)), np.where(counts > 0, quotas / counts.clip(1), 1.0)

"""Between probabilities and log-odds. SciPy has both, but a pipeline need not import it."""

import numpy as np

# A probability of exactly 0 or 1 has no log-odds.
_TINY = 1e-15


def log_odds(probability: np.ndarray | float) -> np.ndarray:
    bounded = np.clip(probability, _TINY, 1 - _TINY)
    return np.log(bounded / (1 - bounded))


def from_log_odds(odds: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -odds))

"""A decision rule for ordered grades: cut points on each row's expected grade."""

from collections.abc import Callable

import numpy as np

# Expected grades crowd around their mean, so the best cuts lie closer together than the grades.
_SPACINGS = np.geomspace(1.0, 0.05, 30)
_MOVES = np.linspace(-0.5, 0.5, 21)  # Of one cut, as a share of the spacing.


def fit_cuts(
    proba: np.ndarray, mass: np.ndarray, merit: Callable[[np.ndarray], float]
) -> tuple[np.ndarray, float]:
    """The rule's matrix and its merit. `mass` has each row's weight, with a row per true grade.

    For calibrated probabilities the best cuts for kappa are evenly spaced about the mean grade.
    So the spacing is tuned first, and then each cut alone, a little.
    """
    grades = np.arange(proba.shape[1], dtype=float)
    expected = proba @ grades
    order = np.argsort(expected)
    ranked, below = expected[order], np.pad(mass[:, order].cumsum(axis=1), ((0, 0), (1, 0)))

    def merit_of(cuts: np.ndarray) -> float:
        edges = np.searchsorted(ranked, [-np.inf, *cuts, np.inf])
        return merit(np.diff(below[:, edges], axis=1))

    mean = np.average(grades, weights=below[:, -1])
    steps = grades[1:] - 0.5 - mean
    spacing = max(_SPACINGS, key=lambda spacing: merit_of(mean + spacing * steps))
    cuts = mean + spacing * steps
    smallest_first = spacing * _MOVES[np.argsort(np.abs(_MOVES))]
    for one in np.eye(len(cuts)):
        cuts = max((cuts + move * one for move in smallest_first), key=merit_of)
    # Grade j beats grade j - 1 just where the expected grade exceeds the cut between them.
    return np.outer(grades, grades) - np.append(0, cuts.cumsum()), merit_of(cuts)

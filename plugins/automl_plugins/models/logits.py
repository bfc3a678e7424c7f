"""From logits to probabilities, in NumPy and in a graph.

With two classes a model has one output, the log-odds of the second class.
"""

import numpy as np

from automl_core import Graph


def outputs_of(per_class: np.ndarray) -> np.ndarray:
    """The columns that a model has an output for."""
    return per_class[..., 1:] if per_class.shape[-1] == 2 else per_class


def prior_logits(proba: np.ndarray) -> np.ndarray:
    """The outputs of a model that knows only how frequent the classes are."""
    logs = np.log(proba.mean(axis=0, dtype=float) + 1e-9)
    return outputs_of(logs - logs[0])


def probabilities(logits: np.ndarray) -> np.ndarray:
    by_class = np.array(logits.T, order="C")  # NumPy reduces long rows far faster than short ones.
    if len(by_class) == 1:
        by_class = np.concatenate([np.zeros_like(by_class), by_class])
    odds = np.exp(by_class - by_class.max(axis=0))
    return (odds / odds.sum(axis=0)).T


def draw_probabilities(graph: Graph, logits: str, n_outputs: int) -> str:
    """In double precision, in which a tiny probability keeps its size for the calibration."""
    logits = graph.cast(logits, np.float64)
    if n_outputs == 1:
        logits = graph.op("Mul", logits, np.array([0.0, 1.0]))
    return graph.op("Softmax", logits, axis=1)

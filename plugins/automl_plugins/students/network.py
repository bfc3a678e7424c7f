"""A small network as a student. It learns and predicts in NumPy, so it never imports torch."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from automl_core import Context, Drawn, Features, Graph, Lesson
from automl_plugins.models.logits import (
    draw_probabilities,
    outputs_of,
    prior_logits,
    probabilities,
)

_WIDTHS = (128, 64)
_STEPS, _BATCH_ROWS = 8_000, 256
_LEAST_STEPS = 200  # Taken however late it is.
_MOST_EPOCHS = 40  # A short lesson would be learnt by heart.
_LEARNING_RATE, _WARM_UP, _WEIGHT_DECAY = 0.006, 0.03, 0.02
_MOMENTUM, _MEMORY_OF_SQUARES = 0.9, 0.99
_ROWS_IN_CACHE = 512  # At prediction, so many rows' hidden units fit in the processor's cache.

Layer = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True, eq=False)
class SmallNetwork:
    """`layers` has each one's weight, as `(inputs, outputs)`, and its bias. ReLU joins them."""

    layers: list[Layer]

    def predict_proba(self, X: Features) -> np.ndarray:
        dense, logits = X.dense, np.empty((len(X), len(self.layers[-1][1])))
        for start in range(0, len(X), _ROWS_IN_CACHE):
            rows = slice(start, start + _ROWS_IN_CACHE)
            logits[rows] = _forward(self._exact, dense[rows].astype(np.float64))[-1]
        return probabilities(logits)

    @cached_property
    def _exact(self) -> list[Layer]:
        """In single precision, rounding would make a row's result vary with its batch's size."""
        return [(w.astype(np.float64), b.astype(np.float64)) for w, b in self.layers]

    def draw(self, graph: Graph, X: Drawn) -> str:
        hidden = X.dense
        for weight, bias in self.layers[:-1]:
            hidden = graph.op("Relu", graph.op("Gemm", hidden, weight, bias))
        weight, bias = self.layers[-1]
        return draw_probabilities(graph, graph.op("Gemm", hidden, weight, bias), len(bias))

    def __getstate__(self) -> dict[str, Any]:
        return {"layers": self.layers}


def _forward(layers: list[Layer], x: np.ndarray) -> list[np.ndarray]:
    """Each layer's input, and lastly the logits."""
    values = [x]
    for weight, bias in layers:
        values.append(out := values[-1] @ weight)
        out += bias
        if len(values) <= len(layers):
            np.maximum(out, 0, out=out)
    return values


class NetworkStudent:
    """AdamW on the cross-entropy. The learning rate falls to 0 by the last step or the deadline."""

    def learn(self, lesson: Lesson, context: Context) -> SmallNetwork:
        rng = np.random.default_rng(context.seed)
        dense, targets = lesson.X.dense, outputs_of(lesson.proba)
        sizes = (dense.shape[1], *_WIDTHS, targets.shape[1])
        # All weights are views of one array, so that a step updates them in a few calls.
        weights, gradient, mean, square = np.zeros((4, _count(sizes)), np.float32)
        layers, slopes = _layers_in(weights, sizes), _layers_in(gradient, sizes)
        for weight, _ in layers:
            weight[:] = rng.uniform(-1, 1, weight.shape) / math.sqrt(max(1, len(weight)))
        layers[-1][1][:] = prior_logits(lesson.proba)

        steps = min(_STEPS, _MOST_EPOCHS * len(lesson) // _BATCH_ROWS + 1)
        seconds = max(context.seconds_left, 1e-3)
        for step in range(1, steps + 1):
            late = 1 - context.seconds_left / seconds if math.isfinite(seconds) else 0.0
            if (progress := max(step / (steps + 1), min(late, step / _LEAST_STEPS))) >= 1:
                break
            batch = rng.integers(len(lesson), size=_BATCH_ROWS)
            _backward(layers, slopes, dense[batch], targets[batch])
            # This keeps an idle weight's means from decaying to subnormal numbers, which are slow.
            gradient += 1e-12
            mean += (1 - _MOMENTUM) * (gradient - mean)
            square += (1 - _MEMORY_OF_SQUARES) * (gradient * gradient - square)
            rate = _LEARNING_RATE * min(progress / _WARM_UP, 1 - progress)
            unbiased = math.sqrt(1 - _MEMORY_OF_SQUARES**step) / (1 - _MOMENTUM**step)
            weights *= 1 - rate * _WEIGHT_DECAY
            weights -= rate * unbiased * mean / (np.sqrt(square) + 1e-8)
        return SmallNetwork([(weight.copy(), bias.copy()) for weight, bias in layers])

    def merits(self, lesson: Lesson, context: Context) -> np.ndarray:
        from automl_plugins.students.trees import TreeStudent  # Predicting needs no LightGBM.

        return TreeStudent().merits(lesson, context)


def _count(sizes: tuple[int, ...]) -> int:
    return sum((inputs + 1) * outputs for inputs, outputs in pairwise(sizes))


def _layers_in(flat: np.ndarray, sizes: tuple[int, ...]) -> list[Layer]:
    layers = []
    for inputs, outputs in pairwise(sizes):
        own, flat = np.split(flat, [(inputs + 1) * outputs])
        layers.append((own[:-outputs].reshape(inputs, outputs), own[-outputs:]))
    return layers


def _backward(layers: list[Layer], slopes: list[Layer], x: np.ndarray, targets: np.ndarray) -> None:
    """Write the mean cross-entropy's gradient into `slopes`."""
    *inputs, logits = _forward(layers, x)
    error = (outputs_of(probabilities(logits)) - targets) / len(x)
    for place in reversed(range(len(layers))):
        np.matmul(inputs[place].T, error, out=slopes[place][0])
        error.sum(axis=0, out=slopes[place][1])
        if place:
            error = np.dot(error, layers[place][0].T)
            error *= inputs[place] > 0

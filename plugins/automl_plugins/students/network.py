"""A small network as a student. It learns and predicts in NumPy, so it never imports torch."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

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
_EPOCHS = (18, 40)  # A long lesson needs more steps, and a short one would be learnt by heart.
_LEARNING_RATE, _WARM_UP, _WEIGHT_DECAY = 0.012, 0.03, 0.04
_MOMENTUM, _MEMORY_OF_SQUARES = 0.9, 0.99
# Each number also enters as ramps between its quantiles, so that the network can follow a teacher's
# steps. They cost time, so a table of many numbers gets fewer for each.
_RAMPS_A_NUMBER, _MOST_RAMPS = 8, 128
_KNOT_SPACING = 0.05  # In deviations. A narrower ramp would magnify rounding errors.
_ROWS_FOR_KNOTS = 20_000
# BLAS rounds differently for each shape, so every block has this many rows, however few are real.
# A row's result then does not vary with its batch. A few blocks fit in the processor's cache.
_BLOCK_ROWS, _ROWS_AT_ONCE = 128, 1024

type Layer = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True, eq=False)
class Inputs:
    """Each is one of the dense `columns`, less its `middle`, and kept within `reach` of 0."""

    columns: np.ndarray
    middle: np.ndarray
    reach: np.ndarray

    @classmethod
    def fit(cls, X: Features) -> Self:
        """All the dense columns as they are, and then the ramps."""
        dense, n_numbers = X.dense[:_ROWS_FOR_KNOTS], X.levels.count(0)
        found = [(column, 0.0, np.inf) for column in range(dense.shape[1])]
        shares = np.linspace(0.01, 0.99, min(_RAMPS_A_NUMBER, _MOST_RAMPS // max(1, n_numbers)) + 1)
        for column in range(n_numbers):
            quantiles = np.quantile(dense[:, column], shares, method="nearest")
            knots = np.unique(np.rint(quantiles / _KNOT_SPACING)) * _KNOT_SPACING
            if len(knots) > 2:
                found += [(column, (a + b) / 2, (b - a) / 2) for a, b in pairwise(knots)]
        columns, middle, reach = np.array(found, np.float32).reshape(-1, 3).T.copy()
        return cls(columns.astype(np.intp), middle, reach)

    def of(self, dense: np.ndarray) -> np.ndarray:
        x = dense.take(self.columns, axis=-1)
        x -= self.middle
        return np.maximum(np.minimum(x, self.reach, out=x), -self.reach, out=x)

    def draw(self, graph: Graph, dense: str) -> str:
        x = graph.op("Sub", graph.columns(dense, self.columns), self.middle)
        return graph.op("Max", graph.op("Min", x, self.reach), -self.reach)


@dataclass(frozen=True, eq=False)
class SmallNetwork:
    """`layers` has each one's weight, as `(inputs, outputs)`, and its bias. ReLU joins them."""

    inputs: Inputs
    layers: list[Layer]

    def predict_proba(self, X: Features) -> np.ndarray:
        logits = np.empty((len(X), len(self.layers[-1][1])))
        for start in range(0, len(X), _ROWS_AT_ONCE):
            dense = X.dense[start : start + _ROWS_AT_ONCE]
            padded = np.zeros((len(dense) + -len(dense) % _BLOCK_ROWS, dense.shape[1]), np.float32)
            padded[: len(dense)] = dense
            blocks = padded.reshape(len(padded) // _BLOCK_ROWS, _BLOCK_ROWS, -1)
            found = _forward(self.layers, self.inputs.of(blocks))[-1]
            logits[start : start + len(dense)] = found.reshape(-1, logits.shape[1])[: len(dense)]
        return probabilities(logits)

    def draw(self, graph: Graph, X: Drawn) -> str:
        hidden = self.inputs.draw(graph, X.dense)
        for weight, bias in self.layers[:-1]:
            hidden = graph.op("Relu", graph.op("Gemm", hidden, weight, bias))
        weight, bias = self.layers[-1]
        return draw_probabilities(graph, graph.op("Gemm", hidden, weight, bias), len(bias))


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
        inputs = Inputs.fit(lesson.X)
        # While it learns, each ramp runs from -1 to 1, so that narrow ones learn as fast as others.
        gains = np.where(np.isinf(inputs.reach), np.float32(1), 1 / inputs.reach)
        sizes = (len(gains), *_WIDTHS, targets.shape[1])
        # All weights are views of one array, so that a step updates them in a few calls.
        weights, gradient, mean, square = np.zeros((4, _count(sizes)), np.float32)
        layers, slopes = _layers_in(weights, sizes), _layers_in(gradient, sizes)
        for weight, _ in layers:
            weight[:] = rng.uniform(-1, 1, weight.shape) / math.sqrt(max(1, len(weight)))
        layers[-1][1][:] = prior_logits(lesson.proba)

        steps = math.ceil(np.clip(_STEPS, *np.multiply(_EPOCHS, len(lesson) / _BATCH_ROWS)))
        seconds = max(context.seconds_left, 1e-3)
        for step in range(1, steps + 1):
            late = 1 - context.seconds_left / seconds if math.isfinite(seconds) else 0.0
            if (progress := max(step / (steps + 1), min(late, step / _LEAST_STEPS))) >= 1:
                break
            batch = rng.integers(len(lesson), size=_BATCH_ROWS)
            _backward(layers, slopes, gains * inputs.of(dense[batch]), targets[batch])
            # This keeps an idle weight's means from decaying to subnormal numbers, which are slow.
            gradient += 1e-12
            mean += (1 - _MOMENTUM) * (gradient - mean)
            square += (1 - _MEMORY_OF_SQUARES) * (gradient * gradient - square)
            rate = _LEARNING_RATE * min(progress / _WARM_UP, 1 - progress)
            unbiased = math.sqrt(1 - _MEMORY_OF_SQUARES**step) / (1 - _MOMENTUM**step)
            weights *= 1 - rate * _WEIGHT_DECAY
            weights -= rate * unbiased * mean / (np.sqrt(square) + 1e-8)
        layers[0][0][:] *= gains[:, None]
        return SmallNetwork(inputs, [(weight.copy(), bias.copy()) for weight, bias in layers])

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

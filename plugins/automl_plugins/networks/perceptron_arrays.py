"""A trained perceptron's forward pass in NumPy.

It is the network that blends mostly hold, and importing torch takes longer than most predictions.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

RAMPS_SPAN = 2.5  # Standard deviations, each side of the mean.
# Gates have to open or close within a few hundred steps, so they move faster than other weights.
GATE_SPEED = 6.0


def _sigmoid(x: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * x)  # In this form it cannot overflow.


_ACTIVATIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "relu": lambda x: np.maximum(x, 0),
    "silu": lambda x: x * _sigmoid(x),
    "sigmoid": _sigmoid,
    "tanh": np.tanh,
}


@dataclass(frozen=True, eq=False)
class PerceptronArrays:
    """`layers` has each one's weight and bias, from the input to the head.

    `ramps` is the first layer's further weight, as `(width, numbers, bins)`.
    """

    layers: list[tuple[np.ndarray, np.ndarray]]
    ramps: np.ndarray | None
    activation: str

    @classmethod
    def of(cls, weights: Mapping[str, np.ndarray], settings: Mapping[str, Any]) -> Self:
        """From the weights of a `feedforward.Perceptron`, with its gates multiplied in."""
        arrays = {name: array.astype(np.float64) for name, array in weights.items()}
        arrays["head.bias"] += arrays["head.log_prior"]
        if (gates := arrays.get("input.gates")) is not None:
            arrays["input.weight"] *= GATE_SPEED * gates
            if (ramps := arrays.get("input.ramps")) is not None:
                ramps *= GATE_SPEED * gates[:, : ramps.shape[1], None]
        names = ["input", *(f"hidden.{n}" for n in range(settings["n_layers"] - 1)), "head"]
        layers = [(arrays[f"{name}.weight"], arrays[f"{name}.bias"]) for name in names]
        return cls(layers, arrays.get("input.ramps"), settings["activation"])

    def logits(self, x: np.ndarray) -> np.ndarray:
        """From `(inputs, rows)` to `(classes, rows)`."""
        (weight, bias), *later = self.layers
        hidden = weight @ x + bias
        if self.ramps is not None:
            width, n_numbers, n_bins = self.ramps.shape
            reach = RAMPS_SPAN / n_bins
            ramps = x[:n_numbers, None] - np.arange(1 - n_bins, n_bins, 2)[:, None] * reach
            ramps.clip(-reach, reach, out=ramps)
            hidden += self.ramps.reshape(width, -1) @ ramps.reshape(n_numbers * n_bins, -1)
        for weight, bias in later:
            hidden = weight @ _ACTIVATIONS[self.activation](hidden) + bias
        return hidden

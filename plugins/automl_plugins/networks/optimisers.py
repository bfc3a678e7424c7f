"""Optimisers and learning-rate schedules, for all of a network's weights as one flat tensor.

These call torch's functional API. Constructing one of its optimiser classes imports the whole
compiler, which takes longer than training a small network.
"""

import math
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor
from torch.optim.adadelta import adadelta
from torch.optim.adagrad import adagrad
from torch.optim.adam import adam
from torch.optim.sgd import sgd

# Learning rates are given on Adam's scale, so that one range suits every optimiser. With these
# factors, 0.001 is each one's customary rate.
RATE_FACTORS = {"adamw": 1.0, "adam": 1.0, "sgd": 10.0, "adagrad": 10.0, "adadelta": 1000.0}

# The share of the learning rate to use, given the share of training that is done.
SCHEDULES: dict[str, Callable[[float], float]] = {
    "cosine": lambda done: (1 + math.cos(math.pi * done)) / 2,
    "one_cycle": lambda done: min(0.1 + 9 * done, (1 - done) / 0.9),
    "constant": lambda done: 1.0,
}


def optimiser(name: str, weights: Tensor, gradient: Tensor, decay: float) -> Callable[..., None]:
    """A function of `lr=` that moves `weights` one step, by whatever `gradient` then holds."""
    first, second = [torch.zeros_like(weights)], [torch.zeros_like(weights)]
    steps = [weights.new_zeros(())]
    # The others would add the decay to the gradient, where the same number is far too strong.
    shared = {"weight_decay": decay if name == "adamw" else 0.0, "maximize": False}

    def bind(step: Callable[..., None], *state: list[Tensor], **options: object) -> Callable:
        return partial(step, [weights], [gradient], *state, **shared, **options)

    match name:
        case "sgd":
            return bind(sgd, first, momentum=0.9, dampening=0.0, nesterov=False)
        case "adagrad":
            return bind(adagrad, first, steps, lr_decay=0.0, eps=1e-10)
        case "adadelta":
            return bind(adadelta, first, second, steps, rho=0.9, eps=1e-6)
    moments = {"beta1": 0.9, "beta2": 0.99, "eps": 1e-8, "amsgrad": False}
    return bind(adam, first, second, [], steps, fused=True, decoupled_weight_decay=True, **moments)

"""Each network's parameters, which its learner and its stand-alone estimator share.

The defaults are the first starting configuration of the network's search space.
"""

import math
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any

from automl_core import InputError
from automl_plugins.networks.layers import ACTIVATIONS
from automl_plugins.networks.optimisers import RATE_FACTORS, SCHEDULES


@dataclass(kw_only=True, eq=False, repr=False)
class Training:
    """How any network is trained.

    Args:
        learning_rate: On Adam's scale, whatever the optimiser; see `RATE_FACTORS`.
        weight_decay: Used by "adamw" alone.
        patience: Stop after so many epochs with no better watch loss; with 0, run them all.
        averaging: Save a moving average of the weights over about so many epochs; 0 is off.
    """

    optimiser: str = "adamw"
    learning_rate: float = 0.01
    weight_decay: float = 0.4
    schedule: str = "cosine"
    epochs: int = 30
    batch_size: int = 256
    patience: int = 6
    averaging: float = 2.0


@dataclass(kw_only=True, eq=False, repr=False)
class FeedForwardSettings(Training):
    """`n_bins` and `sparsity` set the first layer's ramps and gates; 0 switches either off."""

    width: int = 48
    activation: str = "relu"
    dropout: float = 0.1
    n_bins: int = 8
    sparsity: float = 2.5e-3


@dataclass(kw_only=True, eq=False, repr=False)
class MLPSettings(FeedForwardSettings):
    width: int = 64
    n_layers: int = 2
    learning_rate: float = 0.02
    weight_decay: float = 0.3


@dataclass(kw_only=True, eq=False, repr=False)
class ResNetSettings(FeedForwardSettings):
    """Block "I" normalises after its two layers, and block "II" before them."""

    n_blocks: int = 2
    block: str = "I"
    shortcut: bool = True


@dataclass(kw_only=True, eq=False, repr=False)
class TabNetSettings(Training):
    """`relaxation` is TabNet's gamma, and `sparsity` the weight of the masks' entropy."""

    width: int = 8
    n_steps: int = 3
    relaxation: float = 1.3
    sparsity: float = 1e-3
    ghost_rows: int = 128
    learning_rate: float = 0.04
    weight_decay: float = 0.3
    epochs: int = 25


@dataclass(kw_only=True, eq=False, repr=False)
class LLTSettings(TabNetSettings):
    """Each block's attention runs among `n_tokens` pieces of one row's hidden vector."""

    attention: bool = True
    n_tokens: int = 4
    n_heads: int = 2


@dataclass(kw_only=True, eq=False, repr=False)
class AuditorSettings(Training):
    """`reduction` is the paper's r. `tau` and `n_periods` belong to `dynamic_scale`."""

    d_token: int = 8
    n_layers: int = 1
    n_heads: int = 2
    reduction: int = 2
    dropout: float = 0.1
    max_tokens: int = 32
    channel_attention: bool = True
    spatial_attention: bool = True
    transformer: bool = True
    dynamic_scale: bool = True
    tau: float = 0.5
    n_periods: int = 12
    learning_rate: float = 0.03
    weight_decay: float = 0.1
    epochs: int = 20


_CHOICES: dict[str, list[str]] = {
    "optimiser": list(RATE_FACTORS),
    "schedule": list(SCHEDULES),
    "activation": list(ACTIVATIONS),
    "block": ["I", "II"],
}
_BOUNDS = {
    "n_bins": (0, math.inf),
    "patience": (0, math.inf),
    "batch_size": (2, math.inf),
    "ghost_rows": (2, math.inf),
    "learning_rate": (1e-12, math.inf),
    "relaxation": (1, math.inf),
    "dropout": (0, 0.95),
    "tau": (0, 1),
}


def check_settings(settings: Training) -> None:
    for field in fields(settings):
        value = getattr(settings, field.name)
        if wanted := _unmet(field.name, field.type, value):
            raise InputError(f"{field.name} must be {wanted}, not {value!r}.")


def _unmet(name: str, kind: Any, value: Any) -> str | None:
    if kind is str:
        return None if value in _CHOICES[name] else f"one of {', '.join(_CHOICES[name])}"
    if kind is bool:
        return None if value in (True, False) else "true or false"
    low, high = _BOUNDS.get(name, (1 if kind is int else 0, math.inf))
    if isinstance(value, Integral if kind is int else Real) and low <= float(value) <= high:
        return None
    limits = f"of at least {low}" if high == math.inf else f"from {low} to {high}"
    return f"a {'whole ' if kind is int else ''}number {limits}"

"""Fitting a trial's feature steps to each fold, once for all the trials that use them."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from automl_core.components.transformers import build_step
from automl_core.features import Encoder, Features
from automl_core.learning import Context, Rows
from automl_core.prediction.added import FittedStep, as_native
from automl_core.specs import FeatureSpec
from automl_core.system.cache import digest


@dataclass(frozen=True)
class Step:
    """A feature with its parameters. It learns from `max_rows` rows a fold, or from all."""

    spec: FeatureSpec
    params: Mapping[str, Any]
    max_rows: int | None = None

    @property
    def key(self) -> str:
        return repr((self.spec.name, sorted(self.params.items()), self.max_rows))


@dataclass(frozen=True, eq=False)
class FoldColumns:
    """What one step adds to one fold.

    Attributes:
        stored, name: The fitted step as a pipeline keeps it, and a digest of that.
        rows: The training rows that `train` describes, as ascending places in the task.
        held: The columns of the fold's held-out rows.
    """

    stored: bytes
    name: str
    encoder: Encoder
    rows: np.ndarray
    train: np.ndarray
    held: np.ndarray

    @classmethod
    def fit(
        cls,
        step: Step,
        places: np.ndarray,
        rows: Rows,
        held_out: Callable[[], Iterable[Features]],
        context: Context,
    ) -> Self:
        new = build_step(step.spec, step.params).fit_columns(rows, context)
        if np.shape(new.train) != (shape := (len(rows), len(new.names))):
            raise ValueError(f"fit_columns gave shape {np.shape(new.train)}, not {shape}")
        fitted, train = FittedStep.of(new), as_native(new.train)
        held = np.concatenate([train[:0], *(fitted.apply(X).native for X in held_out())])
        stored = fitted.to_stored()
        return cls(stored, digest(stored), fitted.encoder, places, train, held)

    def of_training(self, rows: np.ndarray) -> Features:
        """For any of `self.rows`."""
        return Features(self.train[np.searchsorted(self.rows, rows)], self.encoder)

    def of_held(self, places: np.ndarray | slice) -> Features:
        return Features(self.held[places], self.encoder)

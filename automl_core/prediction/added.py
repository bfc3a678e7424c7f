"""The columns that fitted feature steps add to a fold's view of some rows."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Self

import numpy as np

from automl_core.features import LARGEST, Encoder, Features
from automl_core.interfaces.coded import Coded
from automl_core.interfaces.feature_steps import ColumnMaker, NewColumns
from automl_core.system import pickling


@dataclass(frozen=True, eq=False)
class FittedStep:
    """One fold's maker of columns, and the encoder of those columns' dense view."""

    maker: ColumnMaker
    encoder: Encoder

    @classmethod
    def of(cls, new: NewColumns) -> Self:
        levels = [0] * len(new.names)
        return cls(new.maker, Encoder.fit(as_native(new.train), new.names, levels))

    def apply(self, X: Features) -> Features:
        native, shape = as_native(self.maker.columns(X)), (len(X), len(self.encoder.names))
        if native.shape != shape:
            raise ValueError(f"columns gave shape {native.shape}, not {shape}")
        return Features(native, self.encoder)

    def to_stored(self) -> bytes:
        return pickling.dumps({"maker": self.maker, "encoder": asdict(self.encoder)})

    @classmethod
    def from_stored(cls, stored: bytes) -> Self:
        plain = pickling.loads(stored)
        return cls(plain["maker"], Encoder(**plain["encoder"]))


def as_native(columns: np.ndarray) -> np.ndarray:
    return np.clip(columns, -LARGEST, LARGEST).astype(np.float32, copy=False)


class Views:
    """One batch as each fold of each member sees it. Members share what they have in common."""

    def __init__(
        self, rows: Coded, encoders: Sequence[Encoder], steps: Mapping[str, FittedStep]
    ) -> None:
        self._own = [rows.view(encoder) for encoder in encoders]
        self._steps = steps
        self._added: dict[str, Features] = {}
        self._views: dict[tuple[int, tuple[str, ...]], Features] = {}

    def of(self, fold: int, steps: Sequence[str]) -> Features:
        """`steps` are keys of the fitted steps whose columns follow the table's own."""
        key = (fold, tuple(steps))
        if key not in self._views:
            own = self._own[fold]
            for step in set(steps) - self._added.keys():
                self._added[step] = self._steps[step].apply(own)
            self._views[key] = own.append(*(self._added[step] for step in steps))
        return self._views[key]

"""Rows of the user's table in the form that a pipeline predicts from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from automl_core.features import Encoder, Features
from automl_core.interfaces.texts import Texts


@dataclass(frozen=True, eq=False)
class Coded:
    """What `Features` holds, before any fold's encoder is chosen."""

    native: np.ndarray
    texts: Mapping[str, Texts] = field(default_factory=dict)
    order_day: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.native)

    @property
    def characters(self) -> float:
        """How much text a row has on average."""
        return sum(texts.mean_length for texts in self.texts.values())

    def view(self, encoder: Encoder) -> Features:
        return Features(self.native, encoder, self.texts, self.order_day)

    def take(self, rows: np.ndarray | slice) -> Self:
        texts = {name: each.take(rows) for name, each in self.texts.items()}
        return type(self)(
            self.native[rows], texts, None if self.order_day is None else self.order_day[rows]
        )

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        texts = {
            name: Texts.of([text for part in parts for text in part.texts[name].tolist()])
            for name in parts[0].texts
        }
        days = [part.order_day for part in parts if part.order_day is not None]
        native = np.concatenate([part.native for part in parts])
        return cls(native, texts, np.concatenate(days) if days else None)

    def mixed(
        self, rows: np.ndarray, donors: np.ndarray, swapped: np.ndarray, sources: Sequence[str]
    ) -> Self:
        """Made-up rows: each of `rows`, with its donor's cells where `swapped` is true.

        `swapped` has a column per native column, whose `sources` are the user's columns. A text
        moves with its native columns.
        """
        native = np.where(swapped, self.native[donors], self.native[rows])
        texts = {
            name: each.take(np.where(swapped[:, sources.index(name)], donors, rows))
            for name, each in self.texts.items()
        }
        return type(self)(native, texts, None if self.order_day is None else self.order_day[rows])

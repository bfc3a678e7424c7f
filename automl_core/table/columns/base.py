"""What every kind of column has in common."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from automl_core.features import LARGEST
from automl_core.table.cells import ANY_GAP, digest
from automl_core.table.numbers import level_key


class Reading(NamedTuple):
    """What a column made of some cells.

    Attributes:
        values: A row per cell and a column per output, with NaN for a gap.
        misfits: The rows of each spelling that became a gap only because it could not be read.
        refusal: Why these cells must not be predicted on, if they contradict training.
    """

    values: np.ndarray
    misfits: dict[str, int]
    refusal: str = ""


@dataclass(frozen=True, kw_only=True)
class Column:
    """A column of the user's table. This base class is one that is left out.

    Attributes:
        reason: How it was read, or why it is left out, in plain words.
        worded: Whether feature plugins are handed its raw text too.
        gap_words: Digests of the words that were gaps in training. Format 1 did not record them.
    """

    kind: ClassVar[str] = "left out"
    name: str
    reason: str
    worded: bool = False
    gap_words: Sequence[str] | None = None

    @property
    def content(self) -> str:
        """What its cells hold, for messages."""
        return f"{self.kind}s"

    @property
    def outputs(self) -> dict[str, int]:
        """The names of its native columns, each with its number of levels, or 0 for a number."""
        return {}

    def read(self, cells: pd.Series) -> Reading:
        return Reading(np.empty((len(cells), 0), dtype=np.float32), {})

    def ordinary(self, cell: Any) -> float | None:
        """A shortcut for one cell: what `read` gives it, or None if that takes any thought."""
        return None

    def encode(self, cells: pd.Series) -> np.ndarray:
        return self.read(cells).values

    @cached_property
    def _gap_words(self) -> frozenset[str]:
        return frozenset(self.gap_words or ())

    def _misfits(self, places: np.ndarray, texts: list[str], values: np.ndarray) -> dict[str, int]:
        """`values` has what was read of each of `texts`."""
        unread = [
            place
            for place in np.flatnonzero(np.isnan(values)).tolist()
            if (key := level_key(texts[place])) not in ANY_GAP
            and digest(key) not in self._gap_words
        ]
        counts, misfits = np.bincount(places) if unread else places, dict[str, int]()
        for place in unread:
            misfits[texts[place]] = misfits.get(texts[place], 0) + int(counts[place])
        return misfits


def finite(values: np.ndarray) -> np.ndarray:
    return np.maximum(np.minimum(values, LARGEST), -LARGEST).astype(np.float32, copy=False)

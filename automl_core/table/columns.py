"""How each kind of column becomes numbers.

A column is plain data that a saved pipeline carries. It encodes each cell on its own, and holds
no cell of the training table.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from automl_core.table.cells import GAPS, LIKELY_GAPS, fold, spellings
from automl_core.table.dates import DAY, to_seconds
from automl_core.table.numbers import level_key, to_numbers

DATE_PARTS = ("time", "month", "day", "weekday", "hour")
# Chinese and Japanese have no spaces, so each of their characters counts as a word.
UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
# Well inside float32, so that sums of such values stay finite too.
_LARGEST = 1e30


@dataclass(frozen=True, kw_only=True)
class Column:
    """A column of the user's table. This base class is one that is left out.

    Attributes:
        reason: How it was read, or why it is left out, in plain words.
        worded: Whether feature plugins are handed its raw text too.
    """

    kind: ClassVar[str] = "left out"
    name: str
    reason: str
    worded: bool = False

    @property
    def outputs(self) -> dict[str, int]:
        """The names of its native columns, each with its number of levels, or 0 for a number."""
        return {}

    def encode(self, cells: pd.Series) -> np.ndarray:
        """A row per cell and a column per output, with NaN for a gap."""
        return np.empty((len(cells), 0), dtype=np.float32)


@dataclass(frozen=True, kw_only=True)
class Number(Column):
    kind = "number"
    decimal: str = "."
    fractions: bool = False
    missing: Sequence[float] = ()

    @property
    def outputs(self) -> dict[str, int]:
        return {self.name: 0}

    def encode(self, cells: pd.Series) -> np.ndarray:
        numbers = _finite(to_numbers(cells, self.decimal, self.fractions))
        if self.missing:
            numbers[np.isin(numbers, _finite(np.array(self.missing)))] = np.nan
        return numbers[:, None]


def _finite(numbers: np.ndarray) -> np.ndarray:
    largest = np.float32(_LARGEST)
    return np.maximum(np.minimum(numbers, largest), -largest).astype(np.float32, copy=False)


@dataclass(frozen=True, kw_only=True)
class Category(Column):
    """Levels are kept as digests, because even repeated cells can be names or account numbers."""

    kind = "category"
    digests: Sequence[str]

    @staticmethod
    def digest(key: str) -> str:
        return blake2b(key.encode(errors="replace"), digest_size=8).hexdigest()

    @property
    def outputs(self) -> dict[str, int]:
        return {self.name: len(self.digests)}

    @cached_property
    def _codes(self) -> dict[str, int]:
        return {digest: code for code, digest in enumerate(self.digests)}

    def encode(self, cells: pd.Series) -> np.ndarray:
        places, texts = spellings(cells)
        codes = [self._codes.get(self.digest(level_key(text)), np.nan) for text in texts]
        return np.array(codes, dtype=np.float32)[places, None]


@dataclass(frozen=True, kw_only=True)
class Date(Column):
    kind = "date"
    parts: Sequence[str] = DATE_PARTS
    day_first: bool | None = None
    missing: Sequence[float] = ()

    @property
    def outputs(self) -> dict[str, int]:
        return {f"{self.name} ({part})": 0 for part in self.parts}

    def encode(self, cells: pd.Series) -> np.ndarray:
        seconds = to_seconds(cells, self.day_first)
        gaps = np.isnan(seconds) | np.isin(seconds, self.missing)
        seconds = np.floor(np.where(gaps, 0, seconds))
        days = (seconds // DAY).astype(np.int64)
        months = days.astype("datetime64[D]").astype("datetime64[M]")
        parts = {
            "time": seconds / DAY,
            "month": months.astype(np.int64) % 12 + 1,
            "day": days - months.astype("datetime64[D]").astype(np.int64) + 1,
            "weekday": (days + 3) % 7,  # Monday is 0.
            "hour": seconds % DAY / 3600,
        }
        encoded = np.stack([parts[part] for part in self.parts], axis=1, dtype=np.float32)
        encoded[gaps] = np.nan
        return encoded


@dataclass(frozen=True, kw_only=True)
class Text(Column):
    """Its length, and which of `width` groups its words are hashed to. There is no vocabulary."""

    kind = "text"
    width: int

    @property
    def outputs(self) -> dict[str, int]:
        parts = ["length", *(f"words {group + 1}" for group in range(self.width))]
        return {f"{self.name} ({part})": 0 for part in parts}

    @cached_property
    def _vectorizer(self) -> Any:
        from sklearn.feature_extraction.text import HashingVectorizer

        return HashingVectorizer(
            n_features=self.width,
            token_pattern=rf"[{UNSPACED}]|[^\W{UNSPACED}]+",
            binary=True,
            norm=None,
            alternate_sign=False,
            dtype=np.float32,
        )

    def encode(self, cells: pd.Series) -> np.ndarray:
        places, texts = spellings(cells)
        texts = ["" if text in GAPS or text in LIKELY_GAPS else text for text in map(fold, texts)]
        words = self._vectorizer.transform(texts).toarray()
        return np.column_stack([np.array([*map(len, texts)], dtype=np.float32), words])[places]


KINDS: dict[str, type[Column]] = {
    each.kind: each for each in (Column, Number, Category, Date, Text)
}

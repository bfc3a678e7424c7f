"""Columns of free text."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from automl_core.table.cells import ANY_GAP, fold, spellings
from automl_core.table.columns.base import Column, Reading

# Chinese and Japanese have no spaces, so each of their characters counts as a word.
UNSPACED = "\u3040-\u30ff\u3400-\u9fff"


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

    def read(self, cells: pd.Series) -> Reading:
        places, texts = spellings(cells)
        texts = ["" if text in ANY_GAP else text for text in map(fold, texts)]
        words = [self._vectorizer.transform(texts).toarray()] if self.width else []
        lengths = np.array([*map(len, texts)], dtype=np.float32)
        return Reading(np.column_stack([lengths, *words])[places], {})

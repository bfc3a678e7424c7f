"""Columns of levels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from automl_core.table import numbers
from automl_core.table.cells import digest, fold, spellings
from automl_core.table.columns.base import Column, Reading
from automl_core.table.levels import TRUTH
from automl_core.table.numbers import level_key

SEVERAL_LEVELS = -1


@dataclass(frozen=True, kw_only=True)
class Category(Column):
    """Levels are kept as digests, because even repeated cells can be names or account numbers.

    Attributes:
        exact: Whether levels are codes, so that 250.0 and 250.00 are apart.
        as_numbers: For codes that pandas or Excel has made numbers of: by the digest of each such
            number, its level, or `SEVERAL_LEVELS`.
    """

    kind = "category"
    digests: Sequence[str]
    exact: bool = False
    as_numbers: Mapping[str, int] = field(default_factory=dict)

    @property
    def content(self) -> str:
        return f"{len(self.digests):,} level{'s' * (len(self.digests) > 1)}"

    @property
    def outputs(self) -> dict[str, int]:
        return {self.name: len(self.digests)}

    @cached_property
    def _codes(self) -> dict[str, int]:
        """By digest. If the levels spell true and false, so does every other usual spelling."""
        codes = {each: code for code, each in enumerate(self.digests)}
        met = {key: codes[digest(key)] for key in TRUTH if digest(key) in codes}
        truths = {TRUTH[key]: code for key, code in met.items()}
        # There may be one other level, such as "unknown", but then both truths are needed:
        # M and F, or 0, 1 and 2, are no answers to a question.
        is_pair = len(truths) == len(met) == 2 and len(codes) <= 3 and digest("2") not in codes
        if is_pair or (len(codes) == 1 and 1 in truths):
            codes |= {digest(key): truths[truth] for key, truth in TRUTH.items() if truth in truths}
        return codes

    def read(self, cells: pd.Series) -> Reading:
        places, texts = spellings(cells)
        refusal = ""
        if self.exact:
            typed = numbers.holds_numbers(cells)
            found = [self._exact_code(text, typed) for text in texts]
            if SEVERAL_LEVELS in found:
                refusal = (
                    f"Column {self.name!r} holds codes, and {texts[found.index(SEVERAL_LEVELS)]!r} "
                    "could be any of several that differ only in their zeros. Keep the column as "
                    "text, as with dtype=str in pandas.read_csv."
                )
                found = [np.nan if code == SEVERAL_LEVELS else code for code in found]
        else:
            found = [self._codes.get(digest(level_key(text)), np.nan) for text in texts]
        codes = np.array(found, dtype=np.float32)
        return Reading(codes[places, None], self._misfits(places, texts, codes), refusal)

    def ordinary(self, cell: Any) -> float | None:
        if self.exact or type(cell) not in (str, int, bool):
            return None
        return self._codes.get(digest(level_key(str(cell))))

    def _exact_code(self, text: str, typed: bool) -> float:
        as_written, as_number = digest(fold(text)), digest(level_key(text))
        if not typed and as_written in self._codes:
            return self._codes[as_written]
        return self.as_numbers.get(as_number, np.nan) if as_written == as_number else np.nan

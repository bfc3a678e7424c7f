"""How each kind of column becomes numbers.

A column is plain data that a saved pipeline carries. It encodes each cell on its own, and holds
no cell of the training table.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from automl_core.table import dates, numbers, units
from automl_core.table.cells import ANY_GAP, as_text, digest, fold, spellings
from automl_core.table.dates import DAY
from automl_core.table.levels import TRUTH
from automl_core.table.lists import is_blank, parse_list
from automl_core.table.numbers import level_key

DATE_PARTS = ("time", "month", "day", "weekday", "hour")
# Chinese and Japanese have no spaces, so each of their characters counts as a word.
UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
# Well inside float32, so that sums of such values stay finite too.
_LARGEST = np.float32(1e30)
SEVERAL_LEVELS = -1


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
    return np.maximum(np.minimum(values, _LARGEST), -_LARGEST).astype(np.float32, copy=False)


@dataclass(frozen=True, kw_only=True)
class Number(Column):
    """
    Attributes:
        decimal: The mark that settles text such as 1,234.
        fractions: Whether 4% is 0.04, and not 4.
        unit: What other units are converted to, or "" for bare numbers. Format 1 ignored units.
        flag: Whether it held only 0 and 1, so that `no` and `yes` mean those.
    """

    kind = "number"
    decimal: str = "."
    fractions: bool = False
    missing: Sequence[float] = ()
    unit: str | None = None
    flag: bool = False

    @property
    def content(self) -> str:
        if self.unit == units.HOURS:
            return "lengths of time"
        return f"numbers in {self.unit}" if self.unit else "plain numbers"

    @property
    def outputs(self) -> dict[str, int]:
        return {self.name: 0}

    def read(self, cells: pd.Series) -> Reading:
        values, misfits, refusal = self.read_exactly(cells)
        values = finite(values)
        if self.missing:
            values[np.isin(values, finite(np.array(self.missing)))] = np.nan
        return Reading(values, misfits, refusal)

    def read_exactly(self, cells: pd.Series) -> Reading:
        """`read`, before the numbers are narrowed to float32 and `missing` ones are taken out."""
        if numbers.holds_numbers(cells):
            return Reading(numbers.to_numbers(cells)[:, None], {})
        if cells.dtype.kind == "m" and self.unit in (None, units.HOURS):
            return Reading(numbers.to_numbers(cells)[:, None], {})
        places, texts = spellings(cells)
        from_file = numbers.file_mark(cells)
        values = np.array([self._value(text, from_file or self.decimal) for text in texts], float)
        refusal = ""
        if not from_file and (clash := numbers.contradiction(texts, self.decimal)):
            refusal = (
                f"Column {self.name!r} had the decimal mark {self.decimal!r} in training, but "
                f"{clash[0]!r} has the other, which puts {clash[1]!r} in doubt. Write the column "
                "as the training table did, or pass numbers in place of text."
            )
        return Reading(values[places, None], self._misfits(places, texts, values), refusal)

    def _value(self, text: str, decimal: str) -> float:
        value, unit = numbers.parse_number(text, decimal)
        if math.isnan(value):
            return TRUTH.get(fold(text), math.nan) if self.flag else math.nan
        if unit == units.PERCENT and self.fractions and not self.unit:
            return value / 100
        return value * units.factor(unit, self.unit) if unit and self.unit is not None else value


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

    digest = staticmethod(digest)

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

    def _exact_code(self, text: str, typed: bool) -> float:
        as_written, as_number = digest(fold(text)), digest(level_key(text))
        if not typed and as_written in self._codes:
            return self._codes[as_written]
        return self.as_numbers.get(as_number, np.nan) if as_written == as_number else np.nan


@dataclass(frozen=True, kw_only=True)
class Date(Column):
    """`day_first` settles text such as 01/02/2024. It is None if training had no such text."""

    kind = "date"
    parts: Sequence[str] = DATE_PARTS
    day_first: bool | None = None
    missing: Sequence[float] = ()

    @property
    def outputs(self) -> dict[str, int]:
        return {f"{self.name} ({part})": 0 for part in self.parts}

    def read(self, cells: pd.Series) -> Reading:
        seconds = self.read_seconds(cells)
        return seconds._replace(values=self._parts_of(seconds.values[:, 0]))

    def read_seconds(self, cells: pd.Series) -> Reading:
        """Since 1970, before `missing` ones are taken out."""
        if dates.holds_dates(cells):
            return Reading(dates.to_seconds(cells)[:, None], {})
        places, texts = spellings(cells)
        seconds = dates.parse_dates(texts, dates.day_order(cells, texts, self.day_first))
        return Reading(seconds[places, None], self._misfits(places, texts, seconds))

    def _parts_of(self, seconds: np.ndarray) -> np.ndarray:
        gaps = np.isnan(seconds)
        if self.missing:
            gaps |= np.isin(seconds, self.missing)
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
class NumberList(Column):
    """Each cell is a list of `length` numbers, such as an embedding."""

    kind = "list"
    length: int

    @property
    def content(self) -> str:
        return f"lists of {self.length:,} number{'s' * (self.length > 1)}"

    @property
    def outputs(self) -> dict[str, int]:
        return {f"{self.name} ({place + 1})": 0 for place in range(self.length)}

    def read(self, cells: pd.Series) -> Reading:
        values, misfits = np.full((len(cells), self.length), np.nan, np.float32), dict[str, int]()
        for row, cell in enumerate(cells):
            if (found := parse_list(cell)) is not None and len(found) == self.length:
                values[row] = finite(found)
            elif not is_blank(cell):
                misfits[as_text(cell)] = misfits.get(as_text(cell), 0) + 1
        return Reading(values, misfits)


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


KINDS: dict[str, type[Column]] = {
    each.kind: each for each in (Column, Number, Category, Date, NumberList, Text)
}

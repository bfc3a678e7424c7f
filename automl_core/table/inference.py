"""Deciding what kind of column some cells are. Labels play no part in it."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from automl_core.table import dates, origin, units
from automl_core.table.cells import (
    ANY_GAP,
    GAPS,
    LIKELY_GAPS,
    digest,
    fold,
    spellings,
    typed_objects,
)
from automl_core.table.columns import (
    DATE_PARTS,
    SEVERAL_LEVELS,
    UNSPACED,
    Category,
    Column,
    Date,
    Number,
    NumberList,
    Text,
)
from automl_core.table.identifiers import are_long_codes, is_mostly_unique, is_row_number
from automl_core.table.levels import TRUTH, are_codes, are_truths, zeros_matter
from automl_core.table.limits import check_cell_length
from automl_core.table.lists import list_length
from automl_core.table.numbers import holds_numbers, level_key, parse_number, written_mark

AMBIGUOUS_DATE = "its days and months cannot be told apart; write dates as 2024-03-25"
GUESSED_COMMA = "commas are read as thousands separators"
OTHER_UNITS = "cells in another unit are read as gaps"
ROW_NUMBER = "it is a row number or an identifier"
IDENTIFIER = "it is an identifier: nearly every cell is different"
_EMPTY = "it is empty"
_CONSTANT = "it has the same value in every row"

_TEXTS_TO_PROBE = 2_000
_TEXT_CELLS = 32_000_000
_WORD = re.compile(rf"[{UNSPACED}]{{1,2}}|[^\s{UNSPACED}]+")


def infer_column(cells: pd.Series, kind: str | None = None, missing: Sequence[str] = ()) -> Column:
    """How to read a named column: as `kind`, or as it looks. `missing` values are gaps."""
    survey = _Survey(without_values(typed_objects(cells), missing), missing)
    match kind or survey.kind():
        case Number.kind:
            return survey.number(guarded=kind is None)
        case Category.kind:
            return survey.category(guarded=kind is None)
        case Date.kind:
            return survey.date()
        case NumberList.kind:
            return survey.number_list()
        case Text.kind:
            return survey.text()
    return survey.left_out("it was left out of the earlier run")


def without_values(cells: pd.Series, values: Sequence[str]) -> pd.Series:
    if not values:
        return cells
    places, texts = spellings(cells)
    keys = {level_key(str(value)) for value in values}
    gaps = np.array([level_key(text) in keys for text in texts])[places]
    return (cells.convert_dtypes() if cells.dtype.kind in "biu" else cells).mask(gaps)


class _Survey:
    """A column's cells, with what is worked out about them on the way to a `Column`."""

    def __init__(self, cells: pd.Series, missing: Sequence[str]) -> None:
        self.cells, self.name = cells, str(cells.name)
        self.missing = [str(value) for value in missing]

    @cached_property
    def counts(self) -> dict[str, int]:
        """The number of rows with each spelling."""
        places, texts = spellings(self.cells)
        check_cell_length(self.name, max(map(len, texts)))
        counts: Counter[str] = Counter()
        for text, count in zip(texts, np.bincount(places).tolist(), strict=True):
            counts[text] += count
        return counts

    @cached_property
    def probe(self) -> dict[str, int]:
        """The counts of some spellings from all over the column, without gaps."""
        texts = list(self.counts)[:: len(self.counts) // _TEXTS_TO_PROBE + 1]
        return {text: self.counts[text] for text in texts if fold(text) not in ANY_GAP}

    @cached_property
    def mark(self) -> str | None:
        """The decimal mark in the cells, if they are text and something shows it."""
        return written_mark(self.cells, self.counts) if self.cells.dtype.kind == "O" else None

    def _parse(self, text: str) -> tuple[float, str]:
        return parse_number(text, self.mark or ".")

    @cached_property
    def by_unit(self) -> dict[str, dict[float, int]]:
        """For each unit among the probed cells, the rows of each value."""
        by_unit: dict[str, Counter[float]] = {}
        for text, count in self.probe.items():
            value, unit = self._parse(text)
            if not math.isnan(value) and fold(text) not in ("true", "false"):
                by_unit.setdefault(unit, Counter())[value] += count
        return dict(by_unit)

    def _gap_words(self, words: Iterable[str] = ()) -> list[str]:
        return sorted({digest(level_key(word)) for word in (*words, *self.missing)})

    def kind(self) -> str:
        if holds_numbers(self.cells) or self.cells.dtype.kind == "m":
            return Number.kind
        if dates.holds_dates(self.cells):
            return Date.kind
        if list_length(self.cells):
            return NumberList.kind
        if not self.probe:
            return Category.kind
        if not isinstance(self.cells.dtype, pd.CategoricalDtype):
            if self._looks_like_numbers():
                return Number.kind
            if self._looks_like_dates():
                return Date.kind
        return Text.kind if self._looks_like_prose() else Category.kind

    def _looks_like_numbers(self) -> bool:
        values = {value for each in self.by_unit.values() for value in each}
        words = {
            folded
            for text in self.probe
            if (folded := fold(text)) in ("true", "false") or math.isnan(self._parse(text)[0])
        }
        rows = {unit: sum(each.values()) for unit, each in self.by_unit.items()}
        share = sum(rows.values()) / sum(self.probe.values())
        if len(words) > max(3, 0.02 * len(values)) or (share < 0.9 and len(values) < 20):
            return False
        # Stages 2a and 2b, or bands <10 and >10, would fall together as numbers.
        if len(values) < 10 and len({*map(level_key, self.probe)}) > len(values) + len(words):
            return False
        if are_codes(self.probe) or (values <= {0, 1} and words and are_truths(words | {"0", "1"})):
            return False
        return units.are_one_quantity(rows)

    def _looks_like_dates(self) -> bool:
        dated = [text for text in self.probe if not math.isnan(dates.parse_date(text))]
        rows = sum(self.probe[text] for text in dated)
        few_others = len(dated) >= 20 and len(self.probe) - len(dated) <= 3
        return few_others or rows >= 0.9 * sum(self.probe.values())

    def _looks_like_prose(self) -> bool:
        words = np.mean([len(_WORD.findall(text)) for text in self.probe])
        varied = len(self.probe) / sum(self.probe.values())
        if len(self.probe) > 200 and words >= 6:
            return True
        return bool(len(self.probe) >= 20 and words >= 3 and varied > 0.5)

    def left_out(self, reason: str) -> Column:
        return Column(name=self.name, reason=reason)

    def number(self, guarded: bool) -> Column:
        is_text = not holds_numbers(self.cells) and self.cells.dtype.kind != "m"
        unit = units.HOURS if self.cells.dtype.kind == "m" else ""
        column = Number(
            name=self.name,
            reason="",
            decimal=self.cells.attrs.get(origin.DECIMAL) or self.mark or ".",
            unit=units.column_unit(self.by_unit) if is_text else unit,
        )
        values, misfits, _ = column.read_exactly(self.cells)
        numbers = values[:, 0]
        gaps = int(np.isnan(numbers).sum())
        if gaps == len(numbers):
            return self.left_out(_EMPTY)
        least, most = np.fmin.reduce(numbers), np.fmax.reduce(numbers)
        if guarded and 2 * gaps < len(numbers) and is_row_number(self.name, numbers):
            return self.left_out(ROW_NUMBER)
        if guarded and are_long_codes(self.cells, numbers, float(max(-least, most))):
            return self.category(guarded)
        if least == most and not gaps:
            return self.left_out(_CONSTANT)

        written = " ".join(self.probe) if is_text else ""
        words = [text for text in misfits if math.isnan(self._parse(text)[0])]
        details = [f"numbers in {column.unit}" if column.unit else "numbers", *_gaps(gaps)]
        if re.search(r"\d,\d", written) and self.mark is None:
            details.append(GUESSED_COMMA)
        details += ["words are read as gaps"] * bool(words)
        details += [OTHER_UNITS] * (len(words) < len(misfits))
        missing = (self._parse(text)[0] for text in self.missing)
        return replace(
            column,
            reason=", ".join(details),
            fractions=bool(least >= -1 and most <= 1 and "%" not in written),
            flag=bool(least == 0 and most == 1 and not words and not (numbers % 1 > 0).any()),
            missing=[value for value in missing if math.isfinite(value)],
            gap_words=self._gap_words(words),
        )

    def category(self, guarded: bool) -> Column:
        exact = self.cells.dtype.kind == "O" and zeros_matter(self.counts)
        levels: Counter[str] = Counter()
        for text, count in self.counts.items():
            levels[fold(text) if exact else level_key(text)] += count
        blanks = sum(levels.pop(key, 0) for key in GAPS)
        # pandas reads None as a gap, and its frames must encode as files do. So these words have
        # a level of their own only where it is needed to tell them from blanks.
        if not blanks:
            blanks = sum(levels.pop(key, 0) for key in LIKELY_GAPS)
        elif "None" in self.counts:
            blanks += levels.pop("none", 0)
        if len(levels) > 2 and are_truths(levels):
            for key in levels.keys() - {"0", "1"}:
                levels[str(TRUTH[key])] += levels.pop(key)
        if not levels:
            return self.left_out(_EMPTY)
        if len(levels) == 1 and not blanks:
            return self.left_out(_CONSTANT)
        if guarded and is_mostly_unique(np.array(list(levels.values()))):
            return self.left_out(IDENTIFIER)
        keys = sorted(levels, key=_natural_order)
        details = [f"{len(keys):,} level{'s' * (len(keys) > 1)}"]
        if blanks:
            details.append(f"{blanks:,} cells empty or none")
        as_numbers: dict[str, int] = {}
        for code, key in enumerate(keys if exact else ()):
            number = digest(level_key(key))
            as_numbers[number] = SEVERAL_LEVELS if number in as_numbers else code
        return Category(
            name=self.name,
            reason=", ".join(details),
            digests=[*map(digest, keys)],
            exact=exact,
            as_numbers=as_numbers,
            gap_words=self._gap_words(),
        )

    def date(self) -> Column:
        texts = [] if dates.holds_dates(self.cells) else list(self.counts)
        try:
            day_first = dates.day_order(self.cells, texts)
            dates.day_order(self.cells, texts, day_first)  # Its own cells must not contradict it.
        except dates.AmbiguousDateError:
            return self.left_out(AMBIGUOUS_DATE)
        missing = (dates.parse_date(text, day_first is not False) for text in self.missing)
        column = Date(
            name=self.name,
            reason="",
            day_first=day_first if any(map(dates.EITHER_ORDER.match, texts)) else None,
            missing=[value for value in missing if math.isfinite(value)],
        )
        encoded, words, _ = column.read(self.cells)
        filled = encoded[~np.isnan(encoded[:, 0])]
        if not len(filled):
            return self.left_out(_EMPTY)
        parts = [part for part, each in zip(DATE_PARTS, filled.T, strict=True) if np.ptp(each)]
        if "day" not in parts:  # Whole months: the weekday of each one's first day means nothing.
            parts = [part for part in parts if part != "weekday"]
        if not parts and len(filled) == len(encoded):
            return self.left_out(_CONSTANT)
        return with_parts(replace(column, gap_words=self._gap_words(words)), parts or ["time"])

    def number_list(self) -> Column:
        if not (length := list_length(self.cells)):
            return self.left_out("it no longer holds lists of numbers")
        column = NumberList(name=self.name, reason="", length=length, gap_words=[])
        return replace(column, reason=f"{column.content}, as a column for each place")

    def text(self) -> Column:
        if not self.probe:
            return self.left_out(_EMPTY)
        rows = len(self.cells)
        width = 2 ** int(math.log2(max(16, min(256, rows // 4, _TEXT_CELLS // rows))))
        reason = f"free text, as its length and {width} groups of words"
        return Text(name=self.name, reason=reason, width=width)


def with_parts(column: Date, parts: Sequence[str]) -> Date:
    order = {None: "", True: " with the day first", False: " with the month first"}
    reason = f"dates{order[column.day_first]}, as {', '.join(parts)}"
    return replace(column, parts=list(parts), reason=reason)


def _gaps(count: int) -> list[str]:
    return [f"{count:,} gap{'s' * (count > 1)}"] if count else []


def _natural_order(key: str) -> tuple[int, str]:
    """Whole numbers by size, then text by alphabet."""
    return (len(key) if key.isdecimal() else 1_000, key)

"""Numbers as spreadsheets, ledgers and laboratories write them."""

import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice

import numpy as np
import pandas as pd

from automl_core.table import units
from automl_core.table.cells import fold, spellings
from automl_core.table.origin import DECIMAL, DECIMAL_COMMA

_NUMBER = re.compile(
    r"(?P<bracket>\()?(?:[<>≤≥~≈]=? ?)?(?P<sign>[-+])?"
    rf"(?:(?P<currency>{units.CURRENCY}) ?(?P<inner_sign>-)?)?"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?)(?P<exponent>e[-+]?\d+)?(?P<last_sign>-)?"
    rf"(?: ?(?P<unit>{units.CURRENCY}|%|°?[^\W\d_]+(?:/[^\W\d_]+)?))?(?(bracket)\))"
)
# By decimal mark. The other mark, a space or an apostrophe may group thousands, or lakhs.
_DIGITS = {
    ".": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:,\d\d)*(?:[,' ]\d{3})+)(?:\.\d+)?"),
    ",": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:[.' ]\d{3})+)(?:,\d+)?"),
}
_CLOCK = re.compile(r"(\d{1,6}):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?(?: ?([ap])\.?m\.?)?")
# Durations as pandas and Python print them, in ISO 8601, and in several units, as in 1h 30m.
_DAYS_AND_CLOCK = re.compile(r"(-?\d{1,9}) days?,? \+?(.+)")
_SEVERAL_UNITS = re.compile(
    r"-?p(?=.*[wdhs]|t)(?:\d+[wd])*(?:t(?:[\d.]+[hms])+)?"
    r"|(?:\d+ ?(?:d|days?|h|hrs?|hours?|m|mins?|minutes?|s|secs?|seconds?),? ?){2,4}"
)
_WORD_ENDS = re.compile(r"(?<=[a-z])[a-z]+|,")
_BARE_NUMBER = re.compile(r"[-+]?(?:(\d{1,100})(?:[.,]0*)?|\d*[.,]?\d+(?:e[-+]?\d+)?)")
_TEXTS_TO_VOTE = 2_000
_TRUTH = {"true": 1, "false": 0}


def parse_number(text: str, decimal: str = ".") -> tuple[float, str]:
    """A cell's value, or NaN, and its unit. `decimal` only settles cells such as 1,234."""
    if decimal == "." and "_" not in text:
        try:
            return float(text), ""
        except ValueError:
            pass
    text = fold(text)
    match = _NUMBER.fullmatch(text)
    marks = _possible_marks(match["digits"]) if match else []
    if not match or not marks:
        if text in ("inf", "-inf") or text in _TRUTH:
            return float(_TRUTH.get(text, text)), ""
        return _parse_duration(text), units.HOURS
    mark = decimal if decimal in marks else marks[0]
    digits = re.sub(rf"[^\d{mark}]", "", match["digits"]).replace(",", ".")
    value = float(digits + (match["exponent"] or ""))
    negative = match["bracket"] or "-" in match.group("sign", "inner_sign", "last_sign")
    unit = units.usual_spelling(match["unit"] or match["currency"] or "")
    return -value if negative else value, unit


def _parse_duration(folded: str) -> float:
    """A length of time, or a time of day, in hours. NaN for anything else."""
    match = _DAYS_AND_CLOCK.fullmatch(folded)
    if match and not math.isnan(hours := parse_hours(match[2])):
        return 24 * int(match[1]) + hours
    if _SEVERAL_UNITS.fullmatch(folded):
        spelling = folded.upper() if "p" in folded else _WORD_ENDS.sub("", folded).replace("d", "D")
        with suppress(ValueError, OverflowError):
            return pd.Timedelta(spelling) / pd.Timedelta(hours=1)
    return -parse_hours(folded[1:]) if folded.startswith("-") else parse_hours(folded)


def parse_hours(folded: str) -> float:
    """A time of day, such as 14:30 or 2:30 pm, in hours. NaN for anything else."""
    if not (match := _CLOCK.fullmatch(folded)):
        return math.nan
    hours = int(match[1]) % 12 + 12 * (match[4] == "p") if match[4] else int(match[1])
    return hours + int(match[2]) / 60 + float((match[3] or "0").replace(",", ".")) / 3600


def _marks_in(text: str) -> list[str]:
    """The decimal marks that a number with a point or a comma allows: both, for 1,234."""
    if ("," in text or "." in text) and (match := _NUMBER.fullmatch(fold(text))):
        return _possible_marks(match["digits"])
    return []


def decimal_mark(texts: Iterable[str]) -> str | None:
    """The mark that most of these cells show, or None if they can be read either way."""
    shown = [marks[0] for marks in map(_marks_in, texts) if len(marks) == 1]
    lead = shown.count(",") - shown.count(".")
    return None if not lead else "," if lead > 0 else "."


def contradiction(texts: Sequence[str], decimal: str) -> tuple[str, str] | None:
    """A cell that has the other decimal mark, and one whose value that puts in doubt."""
    other = "," if decimal == "." else "."
    witnesses = (text for text in texts if other in text and _marks_in(text) == [other])
    if (witness := next(witnesses, None)) is None:
        return None
    return next(((witness, text) for text in texts if len(_marks_in(text)) == 2), None)


def file_mark(cells: pd.Series) -> str | None:
    """The decimal mark of a column that was read from a file which has one."""
    if DECIMAL not in cells.attrs:
        return None
    return "," if cells.name in cells.attrs.get(DECIMAL_COMMA, ()) else "."


def written_mark(cells: pd.Series, texts: Iterable[str]) -> str | None:
    """The decimal mark in a column of text, as its file or else its spellings show."""
    return file_mark(cells) or decimal_mark(islice(texts, _TEXTS_TO_VOTE))


def _possible_marks(digits: str) -> list[str]:
    return [mark for mark, pattern in _DIGITS.items() if pattern.fullmatch(digits)]


def holds_numbers(cells: pd.Series) -> bool:
    return cells.dtype.kind in "iuf"


def to_numbers(cells: pd.Series) -> np.ndarray:
    """A column as floats, by its own look and whatever its units. It may share their memory."""
    if isinstance(cells.dtype, np.dtype) and cells.dtype.kind == "f":
        return cells.to_numpy()
    if holds_numbers(cells):
        return cells.to_numpy(dtype=np.float64, na_value=np.nan)
    if cells.dtype.kind == "m":
        return cells.dt.total_seconds().to_numpy(dtype=np.float64, na_value=np.nan) / 3600
    places, texts = spellings(cells)
    decimal = written_mark(cells, texts) or "."
    return np.array([parse_number(text, decimal)[0] for text in texts], dtype=np.float64)[places]


@lru_cache(maxsize=2**17)
def level_key(text: str) -> str:
    """One key for all spellings of a category's level: 1, 1.0, 01 and True; Yes and yes."""
    folded = fold(text)
    if not (match := _BARE_NUMBER.fullmatch(folded)):
        return str(_TRUTH.get(folded, folded))
    if match[1]:  # Long codes would lose digits as floats.
        return str(-int(match[1]) if folded.startswith("-") else int(match[1]))
    return f"{float(folded.replace(',', '.')):.15g}"

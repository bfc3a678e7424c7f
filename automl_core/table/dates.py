"""Dates in their many spellings, as seconds since 1970 in UTC."""

import math
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime
from functools import lru_cache

import numpy as np
import pandas as pd

from automl_core.errors import InputError
from automl_core.table.cells import fold, spellings
from automl_core.table.numbers import parse_hours
from automl_core.table.origin import DAY_FIRST

DAY = 86_400
# Dotted dates are not here: wherever they are used, the day comes first.
EITHER_ORDER = re.compile(r"\s*(\d\d?)[-/](\d\d?)[-/](?:\d{4}|\d\d)(?!\d)")

_EPOCH = date(1970, 1, 1).toordinal()
_SPREADSHEET_EPOCH = date(1899, 12, 30).toordinal()
_MONTH_NAMES = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_MONTHS = {
    name[:length]: number for number, name in enumerate(_MONTH_NAMES, 1) for length in (3, 4, 9)
}
_STAMP = re.compile(
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?P<day>[^:]{6,24}?)"
    r"(?:(?:,? |t| at |:)(?P<clock>\d\d?:\d\d(?::[\d.,]+)?(?: ?[ap]\.?m\.?)?)"
    r" ?(?:z|utc|gmt)?(?:(?P<sign>[-+])(?P<hours>\d\d):?(?P<minutes>\d\d)?)?)?"
)
_DAY_SHAPES = [
    re.compile(shape)
    for shape in (
        r"(?P<y>\d{4}) ?[-/.年] ?(?P<m>\d\d?|[a-z]+) ?[-/.月] ?(?P<d>\d\d?)[.日]?",
        r"(?P<y>(?:19|20)\d\d)(?:[-/]|年)(?P<m>\d\d?)月?",
        r"(?P<d>\d\d?)(?:[-/]|\. ?)(?P<m>\d\d?)(?:[-/]|\. ?)(?P<y>\d{4}|\d\d)",
        r"(?P<d>\d\d?)(?:st|nd|rd|th|\.)?[-/ ]?(?P<m>[a-z]+)[.,]?[-/ ]?(?P<y>\d{4}|\d\d)",
        r"(?P<m>[a-z]+)\.?[-/ ](?P<d>\d\d?)(?:st|nd|rd|th)?,?[-/ ](?P<y>\d{4}|\d\d)",
        r"(?P<m>[a-z]+|\d\d)\.?[-/ ](?P<y>(?:19|20)\d\d)",
    )
]
# A few slips among the dates that show an order do not put it in doubt.
_AGREEMENT = 0.95
# Unix time from 1973 to 2286 has so many digits in seconds, milli-, micro- and nanoseconds.
_TICKS_A_SECOND = {digits + more: 10**more for digits in (9, 10) for more in (0, 3, 6, 9)}
_SERIAL = re.compile(r"-?[1-9]\d*(\.\d+)?(e\+\d\d)?")


class AmbiguousDateError(InputError):
    """A date such as 01/02/2024, with nothing to show which number is the month."""


def parse_date(text: str, day_first: bool = True) -> float:
    """A cell's moment, or NaN. `day_first` only settles cells such as 01/02/2024."""
    if text[4:5] == "-":
        with suppress(ValueError):
            moment = datetime.fromisoformat(text)
            return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    if not (match := _STAMP.fullmatch(fold(text))):
        return math.nan
    hours = parse_hours(match["clock"]) if match["clock"] else 0.0
    if match["sign"]:
        offset = int(match["hours"]) + int(match["minutes"] or 0) / 60
        hours -= offset if match["sign"] == "+" else -offset
    return _parse_day(match["day"], day_first) * DAY + round(hours * 3600, 6)


@lru_cache(maxsize=2**16)
def _parse_day(text: str, day_first: bool) -> float:
    match = next(filter(None, (shape.fullmatch(text) for shape in _DAY_SHAPES)), None)
    if not match:
        return math.nan
    year, day = int(match["y"]), int(match.groupdict().get("d", 1))
    month = int(match["m"]) if match["m"].isdecimal() else _MONTHS.get(match["m"], 0)
    if len(match["y"]) == 2:
        year += 2000 if year < 69 else 1900
    if EITHER_ORDER.match(text) and day <= 12 and (month > 12 or not day_first):
        day, month = month, day
    try:
        return date(year, month, day).toordinal() - _EPOCH
    except ValueError:
        return math.nan


def _leading_pairs(texts: Iterable[str]) -> list[tuple[int, int, str]]:
    matches = filter(None, map(EITHER_ORDER.match, texts))
    return [(int(match[1]), int(match[2]), match[0].strip()) for match in matches]


def shows_day_first(texts: Iterable[str]) -> bool | None:
    """Whether dates such as 25/03/2024 put the day first. None if none tells, or they disagree."""
    votes = [one > 12 for one, two, _ in _leading_pairs(texts) if (one > 12) != (two > 12)]
    if votes and max(sum(votes), len(votes) - sum(votes)) >= _AGREEMENT * len(votes):
        return 2 * sum(votes) > len(votes)
    return None


def day_order(cells: pd.Series, texts: list[str], trained: bool | None = None) -> bool | None:
    """Whether the day comes first: as in training, else as the cells or their file prove."""
    pairs = _leading_pairs(texts)
    if not pairs:
        return trained
    in_file = cells.attrs.get(DAY_FIRST)
    doubtful = next((text for one, two, text in pairs if one != two and max(one, two) <= 12), None)
    advice = "Write the dates year first, as in 2024-03-25."
    if trained is None:
        shown = shows_day_first(texts)
        if shown is None and in_file is None and doubtful:
            raise AmbiguousDateError(
                f"The day and month of {doubtful!r} in column {cells.name!r} cannot be told apart. "
                + advice
            )
        return in_file if shown is None else shown

    proofs = [(one > 12, text) for one, two, text in pairs if (one > 12) != (two > 12)]
    against = [text for day_first, text in proofs if day_first != trained]
    usual, other = ("day", "month") if trained else ("month", "day")
    if len(proofs) - len(against) < _AGREEMENT * len(proofs):
        found = f"{against[0]!r} has the {other} first"
    elif doubtful and not proofs and in_file not in (None, trained):
        found = f"{doubtful!r} stands in a file whose other dates have the {other} first"
    else:
        return trained
    raise AmbiguousDateError(
        f"Column {cells.name!r} had the {usual} first in training, but {found}. {advice}"
    )


def holds_dates(cells: pd.Series) -> bool:
    return cells.dtype.kind == "M"


def to_seconds(cells: pd.Series, day_first: bool | None = None) -> np.ndarray:
    """A column that is known to hold dates, as floats. `day_first` is what training settled."""
    if holds_dates(cells):
        if isinstance(cells.dtype, np.dtype):
            moments = cells.to_numpy()
        else:
            index = pd.DatetimeIndex(cells)
            moments = (index.tz_convert(None) if index.tz else index).to_numpy()
        return (moments - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    places, texts = spellings(cells)
    return parse_dates(texts, day_order(cells, texts, day_first))[places]


def parse_dates(texts: list[str], day_first: bool | None) -> np.ndarray:
    """Cells that are known to be dates, so that even a bare number is one."""
    seconds = np.array([parse_date(text, day_first is not False) for text in texts], np.float64)
    for place in np.flatnonzero(np.isnan(seconds)):
        seconds[place] = _parse_serial(texts[place].strip())
    return seconds


def _parse_serial(text: str) -> float:
    """A date that lost its format: 20240325, a spreadsheet's 45376.5, or Unix time."""
    if not _SERIAL.fullmatch(text) or not math.isfinite(number := float(text)):
        return math.nan
    digits = str(int(abs(number)))
    if len(digits) == 5 and number > 0:
        return round((number + _SPREADSHEET_EPOCH - _EPOCH) * DAY)
    if len(digits) == 8 and number > 0:
        return parse_date(f"{digits[:4]}-{digits[4:6]}-{digits[6:]}")
    return round(number / _TICKS_A_SECOND.get(len(digits), math.nan), 6)

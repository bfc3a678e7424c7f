"""Numbers as spreadsheets, ledgers and laboratories write them."""

import math
import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice

import numpy as np
import pandas as pd

from automl_core.table.cells import fold, spellings
from automl_core.table.origin import DECIMAL, DECIMAL_COMMA

_CURRENCY = r"(?:[a-z]{0,2}[$€£¥₹₩₽₺₪₫฿¢]|usd|eur|gbp|chf|cny|jpy)"
_NUMBER = re.compile(
    rf"(?P<bracket>\()?(?:[<>≤≥~≈]=? ?)?(?P<sign>[-+])?(?:{_CURRENCY} ?(?P<inner_sign>-)?)?"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?)(?P<exponent>e[-+]?\d+)?(?P<last_sign>-)?"
    rf"(?: ?{_CURRENCY}| ?(?P<unit>%|°?[^\W\d_]+(?:/[^\W\d_]+)?))?(?(bracket)\))"
)
# By decimal mark. The other mark, a space or an apostrophe may group thousands, or lakhs.
_DIGITS = {
    ".": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:,\d\d)*(?:[,' ]\d{3})+)(?:\.\d+)?"),
    ",": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:[.' ]\d{3})+)(?:,\d+)?"),
}
_CLOCK = re.compile(r"(\d{1,3}):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?(?: ?([ap])\.?m\.?)?")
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
        return float(text) if text in ("inf", "-inf") else _TRUTH.get(text, parse_hours(text)), ""
    mark = decimal if decimal in marks else marks[0]
    digits = re.sub(rf"[^\d{mark}]", "", match["digits"]).replace(",", ".")
    value = float(digits + (match["exponent"] or ""))
    negative = match["bracket"] or "-" in match.group("sign", "inner_sign", "last_sign")
    return -value if negative else value, match["unit"] or ""


def parse_hours(folded: str) -> float:
    """A time of day, such as 14:30 or 2:30 pm, in hours. NaN for anything else."""
    if not (match := _CLOCK.fullmatch(folded)):
        return math.nan
    hours = int(match[1]) % 12 + 12 * (match[4] == "p") if match[4] else int(match[1])
    return hours + int(match[2]) / 60 + float((match[3] or "0").replace(",", ".")) / 3600


def decimal_mark(texts: Iterable[str]) -> str | None:
    """The mark that most of these cells show, or None if they can be read either way."""
    votes = dict.fromkeys(_DIGITS, 0)
    for text in texts:
        if ("," in text or "." in text) and (match := _NUMBER.fullmatch(fold(text))):
            marks = _possible_marks(match["digits"])
            if len(marks) == 1:
                votes[marks[0]] += 1
    return None if votes["."] == votes[","] else max(votes, key=votes.__getitem__)


def written_mark(cells: pd.Series, texts: Iterable[str]) -> str | None:
    """The decimal mark in a column of text, as its file or else its spellings show."""
    if DECIMAL in cells.attrs:
        return "," if cells.name in cells.attrs.get(DECIMAL_COMMA, ()) else "."
    return decimal_mark(islice(texts, _TEXTS_TO_VOTE))


def _possible_marks(digits: str) -> list[str]:
    return [mark for mark, pattern in _DIGITS.items() if pattern.fullmatch(digits)]


def holds_numbers(cells: pd.Series) -> bool:
    return cells.dtype.kind in "iuf"


def to_numbers(cells: pd.Series, usual: str = ".", fractions: bool = False) -> np.ndarray:
    """A column as floats, which may share its memory.

    `usual` is the decimal mark if nothing shows one. With `fractions`, 4% is 0.04 and not 4.
    """
    if isinstance(cells.dtype, np.dtype) and cells.dtype.kind == "f":
        return cells.to_numpy()
    if holds_numbers(cells):
        return cells.to_numpy(dtype=np.float64, na_value=np.nan)
    if cells.dtype.kind == "m":
        return cells.dt.total_seconds().to_numpy(dtype=np.float64, na_value=np.nan) / 3600
    places, texts = spellings(cells)
    decimal = written_mark(cells, texts) or usual
    parsed = (parse_number(text, decimal) for text in texts)
    values = [value / 100 if fractions and unit == "%" else value for value, unit in parsed]
    return np.array(values, dtype=np.float64)[places]


@lru_cache(maxsize=2**17)
def level_key(text: str) -> str:
    """One key for all spellings of a category's level: 1, 1.0, 01 and True; Yes and yes."""
    folded = fold(text)
    if not (match := _BARE_NUMBER.fullmatch(folded)):
        return str(_TRUTH.get(folded, folded))
    if match[1]:  # Long codes would lose digits as floats.
        return str(-int(match[1]) if folded.startswith("-") else int(match[1]))
    return f"{float(folded.replace(',', '.')):.15g}"

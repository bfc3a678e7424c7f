"""Units of measurement, so that 800 g is never read as 800 kg."""

import math
import re
from collections.abc import Mapping
from functools import lru_cache
from statistics import median

HOURS = "h"
PERCENT = "%"
_NEARLY_ALL = 0.9
_SAME_SIZE = 8  # Neighbouring metric units differ by 10 or more.

# Per quantity, the size of each unit under all its folded spellings, the usual one first.
_QUANTITIES: list[dict[str, float]] = [
    {
        "kg kilogram kilo": 1,
        "g gram gr": 1e-3,
        "mg milligram": 1e-6,
        "lb pound": 0.45359237,
        "oz ounce": 0.028349523125,
    },
    {
        "km kilometre kilometer": 1_000,
        "m metre meter": 1,
        "cm centimetre centimeter": 0.01,
        "mm millimetre millimeter": 0.001,
        "mi mile": 1_609.344,
        "ft foot feet": 0.3048,
        "in inch inches": 0.0254,
    },
    {"l litre liter": 1, "dl": 0.1, "cl": 0.01, "ml millilitre milliliter": 0.001},
    {
        "year yr y": 365.25 * 24,
        "month mo": 365.25 * 2,
        "week wk": 7 * 24,
        "day d": 24,
        "h hour hr": 1,
        "min minute": 1 / 60,
        "s second sec": 1 / 3_600,
        "ms millisecond": 1 / 3_600_000,
    },
]
_UNITS = {
    spelling: (spellings.split()[0], quantity, size)
    for quantity, sizes in enumerate(_QUANTITIES)
    for spellings, size in sizes.items()
    for spelling in spellings.split()
}
_CURRENCY_CODES = {"usd": "$", "us$": "$", "eur": "€", "gbp": "£", "cny": "¥", "jpy": "¥"}
CURRENCY = r"(?:[a-z]{0,2}[$€£¥₹₩₽₺₪₫฿¢]|usd|eur|gbp|chf|cny|jpy)"


@lru_cache(maxsize=2**10)
def usual_spelling(unit: str) -> str:
    """One name for `yrs`, `year` and `years`, or for `usd` and `$`."""
    singular = unit if unit in _UNITS or len(unit) < 3 else unit.removesuffix("s")
    return _UNITS[singular][0] if singular in _UNITS else _CURRENCY_CODES.get(unit, singular)


def is_currency(unit: str) -> bool:
    return re.fullmatch(CURRENCY, unit) is not None


@lru_cache(maxsize=2**10)
def factor(written: str, wanted: str) -> float:
    """What turns a number in one unit into the other, or NaN if nothing does.

    A bare number is taken to be in the column's unit. In a column of bare numbers, a currency or
    a percent sign is only how a spreadsheet shows them.
    """
    if written in ("", wanted) or (not wanted and (written == PERCENT or is_currency(written))):
        return 1.0
    if written in _UNITS and wanted in _UNITS and _UNITS[written][1] == _UNITS[wanted][1]:
        return _UNITS[written][2] / _UNITS[wanted][2]
    return math.nan


def are_one_quantity(rows: Mapping[str, int]) -> bool:
    """Whether nearly all cells measure one thing, given the rows that have each unit."""
    by_quantity: dict[object, int] = {}
    for unit, count in rows.items():
        bare = unit == PERCENT or is_currency(unit)
        quantity = "" if bare else _UNITS[unit][1] if unit in _UNITS else unit
        by_quantity[quantity] = by_quantity.get(quantity, 0) + count
    return max(by_quantity.values()) >= _NEARLY_ALL * sum(rows.values())


def column_unit(by_unit: Mapping[str, Mapping[float, int]]) -> str:
    """The unit of a column, given the rows of each value in each unit: as a rule, the commonest.

    A few cells may spell out the unit that bare numbers leave unsaid. They are then of the same
    size, which 800 g beside 0.8, or 5k beside 5,000, is not.
    """
    commonest = max(by_unit, key=lambda unit: sum(by_unit[unit].values()), default="")
    others = [unit for unit in by_unit if math.isnan(factor(unit, ""))]
    if commonest or len(others) != 1:
        return commonest
    bare, spelt = (median(map(abs, by_unit[unit])) for unit in ("", others[0]))
    return others[0] if bare / _SAME_SIZE < spelt < bare * _SAME_SIZE else ""

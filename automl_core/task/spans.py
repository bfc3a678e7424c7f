"""Lengths of time, as people write them: `36h`, `7d`, or a plain number."""

import re
from datetime import timedelta

from automl_core.errors import InputError

SECONDS = {"week": 604_800, "day": 86_400, "hour": 3_600, "minute": 60, "second": 1}
# There is no "m": it could be a minute or a month.
_ABBREVIATIONS = {"w": "week", "d": "day", "h": "hour", "min": "minute", "s": "second"}
_SPAN = re.compile(r"(\d+\.?\d*|\.\d+)\s*([a-z]*)")


def parse_span(text: str) -> tuple[float, bool]:
    """The length, and whether it had a unit. If it had, the length is in seconds."""
    if match := _SPAN.fullmatch(text.strip().lower()):
        number, unit = float(match[1]), match[2]
        if not unit:
            return number, False
        if seconds := SECONDS.get(_ABBREVIATIONS.get(unit, unit.removesuffix("s"))):
            return number * seconds, True
    raise InputError(
        f"--gap must be a length of time such as 90min, 36h, 7d or 2w, or a number from 0 up in "
        f"the --order column's own unit, not {text!r}."
    )


def write_span(span: str | float | timedelta) -> str:
    """The text for a length that a Python caller gave."""
    return f"{span.total_seconds():.15g}s" if isinstance(span, timedelta) else str(span)


def say_span(length: float, dated: bool) -> str:
    """A length in words, such as `3 hours`. Without dates it is a bare number."""
    if not dated:
        return f"{length:,.6g}"
    units = [unit for unit, seconds in SECONDS.items() if unit != "week" and length >= seconds]
    unit = units[0] if units else "second"
    count = round(float(length) / SECONDS[unit], 1)
    return f"{count:,.6g} {unit}{'s' * (count != 1)}"

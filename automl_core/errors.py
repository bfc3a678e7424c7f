"""The failures that users see as one line, with no traceback."""

from collections.abc import Iterable
from difflib import get_close_matches

_NAMES_SHOWN = 20


class InputError(ValueError):
    """Bad input. The message names the cause and the next step."""


class SearchError(RuntimeError):
    """A search that had valid input but could not produce a pipeline."""


class SkipTrial(Exception):
    """Raised by a component that does not suit the table. The leaderboard shows the reason."""


def unknown_name(kind: str, name: object, known: Iterable[object]) -> InputError:
    """An error for a misspelt name that offers the nearest valid ones."""
    spellings = {str(each).casefold(): str(each) for each in known}
    nearest = get_close_matches(str(name).casefold(), spellings, cutoff=0.6)
    if nearest:
        advice = f"Did you mean {' or '.join(repr(spellings[key]) for key in nearest)}?"
    else:
        more = ", ..." if len(spellings) > _NAMES_SHOWN else "."
        advice = f"Choose from: {', '.join(list(spellings.values())[:_NAMES_SHOWN])}{more}"
    return InputError(f"There is no {kind} {str(name)!r}. {advice}")


def describe(error: BaseException) -> str:
    """One line for an exception from someone else's code."""
    message = " ".join(str(error).split())[:300]
    if isinstance(error, InputError | SkipTrial):
        return message
    return f"{type(error).__name__}: {message}".removesuffix(": ")

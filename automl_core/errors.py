"""The failures that users see as one line, with no traceback."""

import inspect
import sys
import warnings
from collections.abc import Iterable
from difflib import get_close_matches
from traceback import walk_tb

_NAMES_SHOWN = 20
_NOT_TO_BLAME = {"automl_core", "automl_plugins", "pluggy", *sys.stdlib_module_names}


class InputError(ValueError):
    """Bad input. The message names the cause and the next step."""


class InputWarning(UserWarning):
    """Input that was used, though it is unlike training's or part of it was skipped."""


class SearchError(RuntimeError):
    """A search that had valid input but could not produce a pipeline."""


class SkipTrial(Exception):
    """Raised by a component that does not suit the table. The leaderboard shows the reason."""


def warn(message: str) -> None:
    """Give an `InputWarning`, from the line of the user's program that called this package."""
    from automl_core.system.spelling import in_python  # It imports this module.

    level, frame = 1, inspect.currentframe()
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(in_python(message), InputWarning, stacklevel=level)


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


def describe_with_place(error: BaseException) -> str:
    """`describe`, and the plugin's own last line on the way to the exception.

    The plugin is the user's own file if one took part, or else the first package that we called.
    """
    places = [
        (package, frame.f_code.co_filename, line)
        for frame, line in walk_tb(error.__traceback__)
        if (package := frame.f_globals.get("__name__", "").partition(".")[0]) not in _NOT_TO_BLAME
    ]
    if not places:
        return describe(error)
    plugin = next(
        (p for p in places if p[1].endswith(".py") and "site-packages" not in p[1]), places[0]
    )[0]
    _, file, line = [place for place in places if place[0] == plugin][-1]
    return f"{describe(error).removesuffix('.')} (in {file}, line {line})"

"""Messages are written with the command's options. In Python they name its parameters instead."""

import inspect
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any

from automl_core.errors import InputError, SearchError

# Any other `--some-option` is the parameter `some_option`.
_PARAMETERS = {
    "--time": "time_budget",
    "--trials": "n_trials",
    "--seed": "random_state",
    "--jobs": "n_jobs",
    "--from": "from_run",
    "--no-blend": "blend=False",
    "--plugin": "plugins",
    "--cluster": "client",
    "--target": "y",
}
_OPTION = r"(?<![^\s(])(?P<option>--[a-z]+(?:-[a-z]+)*)(?![\w/-])"
_LEFT_ALONE = (
    r"(?<!\w)'(?:[^'\\]|\\.)*'",  # Users' text, as `repr` quotes it. An apostrophe opens nothing.
    r'(?<!\w)"(?:[^"\\]|\\.)*"',
    r"Choose from: .*",  # Users' names, as `unknown_name` lists them.
    r"(?<![\w-])(?:automl|pip) .*?(?=\. [A-Z]|$)",  # A command to type, to the sentence's end.
)
_in_command = ContextVar("in_command", default=False)


@contextmanager
def as_command() -> Iterator[None]:
    """Within this, messages stay as they were written."""
    token = _in_command.set(True)
    try:
        yield
    finally:
        _in_command.reset(token)


def in_python(message: str, verbatim: Iterable[str] = ()) -> str:
    """The message with a parameter in place of each option, but not within `verbatim` texts."""
    if _in_command.get():
        return message

    def respell(match: re.Match[str]) -> str:
        if (option := match["option"]) is None:
            return match[0]
        return f"`{_PARAMETERS.get(option, option.removeprefix('--').replace('-', '_'))}`"

    return re.sub("|".join((*map(re.escape, verbatim), *_LEFT_ALONE, _OPTION)), respell, message)


def names_parameters[**Arguments, Result](
    function: Callable[Arguments, Result],
) -> Callable[Arguments, Result]:
    """Respell the errors that leave a public function."""

    @wraps(function)
    def respelling(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        try:
            return function(*args, **kwargs)
        except (InputError, SearchError) as error:
            error.args = (in_python(str(error), _paths([*args, *kwargs.values()])),)
            raise

    return respelling


def methods_name_parameters[Class: type](cls: Class) -> Class:
    """`names_parameters` on every public method, so that no new one can be forgotten."""
    for name, member in list(vars(cls).items()):
        if inspect.isfunction(member) and not name.startswith("_"):
            setattr(cls, name, names_parameters(member))
    return cls


def _paths(arguments: list[Any]) -> list[str]:
    """Messages show paths unquoted, so those among the arguments and `self` are looked for."""
    attributes = getattr(arguments[0], "__dict__", {}).values() if arguments else ()
    texts = (str(each) for each in (*arguments, *attributes) if isinstance(each, str | os.PathLike))
    return [text for text in texts if "--" in text]

"""What the models that wrap another library have in common."""

import inspect
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from automl_core import InputError


def keywords_of(*functions: Any, without: tuple[str, ...] = ()) -> dict[str, str]:
    """The names that these take, in the form of a component's `parameter_names`."""
    parameters = (p for each in functions for p in inspect.signature(each).parameters.values())
    names = (p.name for p in parameters if p.kind is not p.VAR_KEYWORD)
    return {name: name for name in names if name not in without}


@contextmanager
def needing_openmp() -> Iterator[None]:
    """Around a booster's import. Its wheel leaves OpenMP to the system, which may lack it."""
    try:
        yield
    except (OSError, ValueError) as error:  # XGBoost's own error is a ValueError.
        if not re.search(r"lib[gi]?omp|vcomp", str(error)):
            raise
        raise InputError(
            "LightGBM and XGBoost need OpenMP. Install it: 'apt-get install libgomp1' on Debian "
            "and Ubuntu, 'brew install libomp' on macOS, the Visual C++ runtime on Windows."
        ) from error

"""What a plugin's function or class takes."""

import inspect
from annotationlib import Format
from collections.abc import Callable, Mapping
from typing import Any


def parameters_of(target: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    """Its annotations are not evaluated: they may name types that only a type checker imports."""
    return inspect.signature(target, annotation_format=Format.STRING).parameters

"""Pickling objects together with the user's own code, for other processes and for files.

Such code is pickled compiled, and running what another Python compiled would crash the process.
There it is imported by name instead, as in an ordinary pickle.
"""

import importlib
import io
import pickle
import sys
from collections.abc import Callable
from functools import reduce
from opcode import opname
from types import CodeType
from typing import Any

from automl_core.errors import InputError, describe

# A `--plugin` file runs as a module with this before its name.
PLUGIN_PREFIX = "_automl_plugin_"

# It follows the pickle's last byte, a full stop, where no reader looks.
_COMPILER = sys.implementation.cache_tag.encode()
# What may come before RESUME, the instruction that begins every function.
_PRELUDE = ("COPY_FREE_VARS", "MAKE_CELL", "RETURN_GENERATOR", "POP_TOP")
_BYTECODE, _FILE, _QUALIFIED_NAME = 6, 10, 12  # Places among a code object's arguments.


def dumps(obj: Any) -> bytes:
    import cloudpickle  # Predicting needs none.

    return cloudpickle.dumps(obj) + _COMPILER


def dumps_with_file_names(obj: Any) -> bytes:
    """Recent releases of cloudpickle leave out the file that a traceback must show."""
    import cloudpickle

    class Pickler(cloudpickle.Pickler):
        def reducer_override(self, obj: Any) -> Any:
            if not isinstance(obj, CodeType):
                return super().reducer_override(obj)
            build, arguments = self.dispatch_table[CodeType](obj)
            return build, (*arguments[:_FILE], obj.co_filename, *arguments[_FILE + 1 :])

    with io.BytesIO() as file:
        Pickler(file).dump(obj)
        return file.getvalue() + _COMPILER


def loads(data: bytes) -> Any:
    """What `dumps` gave, under any version of Python."""
    if data.endswith(_COMPILER):
        return pickle.loads(data)
    reader: type[_Reader] = _Checking
    classes: dict[str, type] = {}
    while True:
        try:
            return reader(data, classes).load()
        except _ReadAgain:
            reader = _Importing


class _ReadAgain(Exception):
    pass


class _Reader(pickle.Unpickler):
    """Its methods stand in for the functions of cloudpickle that have the same names."""

    def __init__(self, data: bytes, classes: dict[str, type]) -> None:
        super().__init__(io.BytesIO(data))
        self.data, self.classes = data, classes

    def find_class(self, module: str, name: str) -> Any:
        found = super().find_class(module, name)
        return getattr(self, name, found) if module == "cloudpickle.cloudpickle" else found

    def _builtin_type(self, name: str) -> Callable[..., Any]:
        return self.code if name == "CodeType" else super().find_class("types", name)

    def code(self, *arguments: Any) -> Any:
        raise NotImplementedError


class _Checking(_Reader):
    """Stops at code from another Python. Older files do not name theirs, so the code must tell."""

    def code(self, *arguments: Any) -> CodeType:
        unnamed = self.data.endswith(pickle.STOP)
        if not (unnamed and _opening(arguments[_BYTECODE]) == _opening(_opening.__code__.co_code)):
            raise _ReadAgain
        return CodeType(*arguments)


def _opening(bytecode: bytes) -> list[str]:
    """RESUME and its cache, whose numbers differ in each Python from 3.12 to 3.15."""
    first, *rest = [opname[op] for op in bytecode[::2] if opname[op] not in _PRELUDE] or [""]
    return [first, *(name for name in rest[:1] if name == "CACHE")]


class _Importing(_Reader):
    """Takes each class and function from its module, and ignores their pickled code.

    A pickle names a class's module only after the class is made, so each costs one more reading.
    """

    def code(self, *arguments: Any) -> str:
        return arguments[_QUALIFIED_NAME]

    def _make_function(self, name: str, namespace: dict[str, Any], *_: Any) -> Callable[..., Any]:
        def missing(*_: Any, **__: Any) -> None:
            raise InputError(f"{name} was saved by another Python, and cannot be imported by name.")

        # Methods and inner functions come with whatever holds them.
        return _imported(namespace["__name__"], name) if name.isidentifier() else missing

    def _function_setstate(self, function: Any, state: Any) -> None:
        pass

    def _make_skeleton_class(
        self, _: type, name: str, bases: tuple[type, ...], members: Any, key: str, *__: Any
    ) -> type:
        # A module that is the same as its parent's is left out of a class's state.
        draft = {"draft_of": key, "__module__": members.get("__module__", bases[0].__module__)}
        return self.classes.get(key) or type(name, (), draft)

    def _make_skeleton_enum(
        self, bases: Any, name: str, qualified_name: str, members: Any, module: str, *_: Any
    ) -> type:
        return _imported(module, qualified_name)

    def _class_setstate(self, cls: Any, state: tuple[dict[str, Any], Any]) -> None:
        if key := vars(cls).get("draft_of"):
            self.classes[key] = _imported(state[0].get("__module__", cls.__module__), cls.__name__)
            raise _ReadAgain


def _imported(module: str, name: str) -> Any:
    module = module.removeprefix(PLUGIN_PREFIX)
    try:
        return reduce(getattr, name.split("."), importlib.import_module(module))
    except (ImportError, AttributeError) as error:
        remedy = f"Put the folder of {module}.py, as it was then, on PYTHONPATH."
        raise InputError(
            f"{name} was saved by another Python, so it must be imported ({describe(error)}). "
            + ("Define it again, as it was then." if module == "__main__" else remedy)
        ) from error

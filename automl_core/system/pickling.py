"""Pickling a plugin's code for another process."""

import io
from types import CodeType
from typing import Any

import cloudpickle


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, obj: Any) -> Any:
        if not isinstance(obj, CodeType):
            return super().reducer_override(obj)
        build, arguments = self.dispatch_table[CodeType](obj)
        place = arguments.index(obj.co_name) - 1  # A code object takes its file, then its name.
        return build, (*arguments[:place], obj.co_filename, *arguments[place + 1 :])


def dumps_with_file_names(obj: Any) -> bytes:
    """`cloudpickle.dumps`, whose recent releases leave out the file that a traceback must show."""
    with io.BytesIO() as file:
        _Pickler(file).dump(obj)
        return file.getvalue()

"""Noticing a damaged file before its content is trusted, and saying so in one line.

A cut file fails to parse. A changed byte may not: it gives other numbers, or crashes a library. So
what we store has a checksum too. It guards against accidents, not against someone who means harm.
"""

import pickle
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from automl_core.errors import InputError, describe
from automl_core.system.files import atomic_file, read_json, write_bytes

RESTORE = "Restore it from a copy, or search again."
_BLOCK_BYTES = 2**20
_PARSERS: dict[str, Callable[[Path], object]] = {
    ".json": read_json,
    ".npy": lambda file: np.load(file, mmap_mode="r"),
    ".models": lambda file: pickle.loads(file.read_bytes()),
}


class DamagedFile(InputError):
    """A file that we wrote is gone, or is no longer what we wrote."""


class Checksums:
    """Those of a folder's files, in a list that only grows. A file's last line counts.

    A file with no line, as in a run of format 1, is only parsed.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.path = folder / ".checksums"
        self._intact: set[Path] = set()

    def note(self, *files: Path) -> None:
        found = {self._name(file): _checksum(file) for file in files}
        with self.path.open("a", encoding="utf-8") as lines:
            lines.writelines(f"{_line(*pair)}\n" for pair in found.items())
        self._noted.update(found)
        self._intact.update(files)

    def write(self, file: Path, content: bytes) -> None:
        write_bytes(file, content)
        self.note(file)

    def write_array(self, file: Path, array: np.ndarray) -> None:
        with atomic_file(file) as stream:
            np.save(stream, array)
        self.note(file)

    def noted_in(self, folder: Path) -> list[Path]:
        return [path for name in self._noted if (path := self._folder / name).parent == folder]

    def has(self, file: Path) -> bool:
        return self._name(file) in self._noted

    def is_intact(self, file: Path) -> bool:
        """Whether it has a checksum and matches it. Each file is read for that only once."""
        unchecked = file not in self._intact and self.has(file) and file.exists()
        if unchecked and _checksum(file) == self._noted[self._name(file)]:
            self._intact.add(file)
        return file in self._intact

    @contextmanager
    def reading(self, file: Path, remedy: str = RESTORE) -> Iterator[Path]:
        """Check the file, and name it in whatever goes wrong while it is parsed."""
        try:
            if self.has(file) and not self.is_intact(file):
                raise ValueError("its checksum differs")
            yield file
        except InputError, PermissionError:  # These have their own cause.
            raise
        except Exception as error:
            if file in self._intact and file.exists():
                raise InputError(
                    f"{file} is whole, but cannot be opened ({describe(error)}). "
                    "Use the Python and the libraries that it was made with."
                ) from error
            fault = "damaged" if file.exists() else "missing"
            raise DamagedFile(f"{file} is {fault}. {remedy}") from error

    def check(self, file: Path, remedy: str = RESTORE) -> None:
        """Raise `DamagedFile` unless it matches its checksum or, if it has none, parses."""
        with self.reading(file, remedy):
            if not self.has(file) and file.suffix in _PARSERS:
                _PARSERS[file.suffix](file)

    @cached_property
    def _noted(self) -> dict[str, str]:
        text = self.path.read_text("utf-8", "replace") if self.path.exists() else ""
        noted = {}
        for line in text.splitlines():
            checksum, _, rest = line.partition(" ")
            if line == _line(name := rest.partition(" ")[2], checksum):
                noted[name] = checksum
        return noted

    def _name(self, file: Path) -> str:
        return file.relative_to(self._folder).as_posix()


def _line(name: str, checksum: str) -> str:
    """It has a checksum of its own, so that damage to the list is not blamed on a sound file."""
    return f"{checksum} {zlib.crc32(f'{checksum}{name}'.encode()):08x} {name}"


def _checksum(path: Path) -> str:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(_BLOCK_BYTES):
            checksum = zlib.crc32(block, checksum)
    return f"{checksum:08x}"


def sealed(state: Any) -> dict[str, Any]:
    """Plain data with its own checksum, for a file that travels alone."""
    content = pickle.dumps(state, protocol=5)
    return {"sealed": content, "checksum": zlib.crc32(content)}


def unsealed(stored: dict[str, Any]) -> Any:
    """What was `sealed`. State of format 1 has no seal, and is returned as it is."""
    if "sealed" not in stored:
        return stored
    if zlib.crc32(stored["sealed"]) != stored["checksum"]:
        raise DamagedFile("This file is damaged. Copy it again from where it was made.")
    return pickle.loads(stored["sealed"])

"""Results that several processes share through a folder, so that each is worked out once."""

import pickle
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path
from typing import Any

from automl_core.system.files import write_bytes


def digest(content: bytes) -> str:
    """A name for a file that depends on `content` alone."""
    return blake2b(content, digest_size=12).hexdigest()


@dataclass(frozen=True)
class SharedCache:
    folder: Path

    def results[Result](self, jobs: Mapping[Any, Callable[[], Result]]) -> list[Result]:
        """Each job's result. A job is known by the `repr` of its key.

        Processes that ask for the same jobs divide them: each takes those that no other has begun,
        and only then waits for the rest.
        """
        from filelock import FileLock, Timeout

        self.folder.mkdir(exist_ok=True)
        found: dict[Any, Result] = {}
        for wait in (False, True):
            for key in [key for key in jobs if key not in found]:
                path = self.folder / digest(repr(key).encode())
                with suppress(Timeout), FileLock(path.with_suffix(".lock"), blocking=wait):
                    found[key] = _stored(path, jobs[key])
        return [found[key] for key in jobs]


def _stored[Result](path: Path, job: Callable[[], Result]) -> Result:
    with suppress(Exception):  # What is absent or damaged is worked out again.
        return pickle.loads(path.read_bytes())
    result = job()
    write_bytes(path, pickle.dumps(result, pickle.HIGHEST_PROTOCOL))
    return result

"""Writing files so that a reader finds either all of the new content or none of it."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any


@contextmanager
def atomic_file(path: Path) -> Iterator[IO[bytes]]:
    draft = path.with_name(f".{path.name}.{os.getpid()}.draft")
    try:
        with draft.open("wb") as file:
            _copy_permissions(path, draft)
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _copy_permissions(old: Path, new: Path) -> None:
    """Before anything is written, so that a private file's new content is never open to others."""
    with suppress(OSError):  # There may be no old file, and some disks have no permissions.
        shutil.copymode(old, new)
        if hasattr(os, "chown"):
            os.chown(new, -1, old.stat().st_gid)
            os.chown(new, old.stat().st_uid, -1)  # Only root may.


def write_bytes(path: Path, content: bytes) -> None:
    with atomic_file(path) as file:
        file.write(content)


def write_json(path: Path, content: Any) -> None:
    write_bytes(path, (json.dumps(content, indent=1, ensure_ascii=False) + "\n").encode())


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())

"""Run folders for searches with no `out`. Each lasts while any object that uses it does."""

import os
import shutil
import tempfile
import weakref
from collections import Counter
from pathlib import Path

_users: Counter[Path] = Counter()
# A forked child has copies of the objects, but the folders are its parent's.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_users.clear)


def create(user: object) -> Path:
    folder = Path(tempfile.mkdtemp(prefix="automl-")).resolve()
    _users[folder] = 0
    share(folder, user)
    return folder


def share(folder: Path, user: object) -> None:
    """Keep the folder for this object too, if it is a temporary one of this process."""
    if folder in _users:
        _users[folder] += 1
        weakref.finalize(user, _release, folder)


def keep(folder: Path) -> bool:
    """Never delete the folder. False if it was not going to be deleted."""
    return _users.pop(folder, None) is not None


def _release(folder: Path) -> None:
    if folder in _users:
        _users[folder] -= 1
        if not _users[folder]:
            del _users[folder]
            shutil.rmtree(folder, ignore_errors=True)

"""Finding a folder for a run, and being its only writer."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import count
from pathlib import Path

from automl_core.errors import InputError, SearchError, describe
from automl_core.system.shell import quoted

MANIFEST = "run.json"
_LOCK = ".lock"
# It is there while a folder is being filled, so what a kill leaves then is known to be ours.
_STARTING = ".starting"
# What is written before the manifest, and `retune` shares with its new run.
SHARED_FILES = ("table.parquet", "encoders.pickle", "plugins.pickle", "scored.npy")
_ALSO_WRITTEN = ("task", "trials", ".checksums")


def new_folder() -> Path:
    """Make an unused folder under `runs/`."""
    stamp = f"{datetime.now():%Y-%m-%d-%H%M%S}"
    for attempt in count(1):
        folder = Path("runs", stamp if attempt == 1 else f"{stamp}-{attempt}")
        with suppress(FileExistsError):
            folder.mkdir(parents=True)
            break
    return folder


def check_unused(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give --out a new or empty folder.")
    if folder.is_dir() and {*folder.iterdir()} - {folder / _LOCK, *_leftovers(folder)}:
        raise InputError(f"{folder} is not empty. Give --out a new or empty folder.")


def check_is_run(folder: Path) -> None:
    if (folder / MANIFEST).is_file():
        return
    if (folder / _STARTING).exists():
        raise InputError(
            f"{folder} was stopped before its first trial. Repeat the command that made it."
        )
    raise InputError(
        f"{folder} is not a run folder: it has no {MANIFEST}. Make one with: automl search"
    )


def _leftovers(folder: Path) -> list[Path]:
    """What a start that was killed has left."""
    if not (folder / _STARTING).exists() or (folder / MANIFEST).exists():
        return []
    ours = (folder / name for name in (*SHARED_FILES, *_ALSO_WRITTEN, _STARTING))
    return [*folder.glob(".*.draft"), *filter(Path.exists, ours)]


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Be the only writer. The system drops the lock however the process ends."""
    from filelock import FileLock, Timeout

    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / _LOCK).acquire(timeout=0)
    except Timeout:
        raise InputError(f"Another process is writing {folder}. Wait for it.") from None
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from None
    with lock:
        try:
            yield
        except OSError as error:
            retry = (
                f"automl resume {quoted(folder)}"
                if (folder / MANIFEST).exists()
                else "search again"
            )
            raise SearchError(
                f"Cannot write to {folder}: {error.strerror or describe(error)}. "
                f"Fix that, then: {retry}"
            ) from error


def begin(folder: Path) -> None:
    """Take a locked folder for a new run. Until `begun`, another may take it over after a kill."""
    check_unused(folder)
    for path in _leftovers(folder):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()
    (folder / _STARTING).touch()


def begun(folder: Path) -> None:
    (folder / _STARTING).unlink(missing_ok=True)

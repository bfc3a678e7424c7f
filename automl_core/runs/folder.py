"""The run folder. Each file appears whole or not at all, and a trial's record appears last."""

import os
import pickle
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict
from datetime import datetime
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any, Self

import cloudpickle
import numpy as np

from automl_core.components.registry import Entry
from automl_core.errors import InputError, SearchError, describe
from automl_core.features import Encoder
from automl_core.recipe.calibrate import Calibration, level
from automl_core.recipe.heldout import HeldOut
from automl_core.recipe.recipe import Calibrated
from automl_core.runs.manifest import Manifest
from automl_core.settings import Settings
from automl_core.system.files import atomic_file, read_json, write_bytes, write_json
from automl_core.task.task import Task
from automl_core.trials.record import Record
from automl_core.trials.trial import Result
from automl_core.trials.workbench import training_sets

MODELS_DISK_CAP = 2 * 2**30
_LOCK = ".lock"


def check_unused(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give --out a new or empty folder.")
    if folder.is_dir() and any(path.name != _LOCK for path in folder.iterdir()):
        raise InputError(f"{folder} is not empty. Give --out a new or empty folder.")


def new_folder() -> Path:
    """Make an unused folder under `runs/`."""
    stamp = f"{datetime.now():%Y-%m-%d-%H%M%S}"
    for attempt in count(1):
        folder = Path("runs", stamp if attempt == 1 else f"{stamp}-{attempt}")
        with suppress(FileExistsError):
            folder.mkdir(parents=True)
            break
    return folder


class Run:
    """Reads a run folder. Writing needs `locked()`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.table_path = folder / "table.parquet"
        self.task_folder = folder / "task"
        self.pipeline_path = folder / "pipeline.joblib"
        self.summary_path = folder / "summary.json"
        self.report_path = folder / "report.html"
        self._trials = folder / "trials"

    @classmethod
    def open(cls, folder: Path) -> Self:
        run = cls(folder)
        if not (folder / "run.json").is_file():
            raise InputError(f"{folder} is not a run folder. Make one with: automl search")
        _ = run.manifest  # Refuses a later release's run now.
        return run

    @contextmanager
    def locked(self) -> Iterator[Self]:
        """Be the only writer. The system drops the lock however the process ends."""
        from filelock import FileLock, Timeout

        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            lock = FileLock(self.folder / _LOCK).acquire(timeout=0)
        except Timeout:
            raise InputError(f"Another process is writing {self.folder}. Wait for it.") from None
        except OSError as error:
            raise InputError(f"Cannot write to {self.folder}: {error.strerror}.") from None
        with lock:
            try:
                yield self
            except OSError as error:
                started = (self.folder / "run.json").exists()
                retry = (
                    f"automl resume {self.folder}" if started else "search again, in a new folder"
                )
                raise SearchError(
                    f"Cannot write to {self.folder}: {error.strerror or describe(error)}. "
                    f"Fix that, then: {retry}"
                ) from error

    def start(self, task: Task, local_plugins: list[Entry], manifest: Manifest) -> None:
        """Store all that the trials share. The folder is a run once the manifest is written."""
        task.save(self.task_folder)
        self._trials.mkdir()
        encoders = [asdict(task.fit_encoder(rows)) for rows in training_sets(task)]
        write_bytes(self.folder / "encoders.pickle", pickle.dumps(encoders))
        if local_plugins:
            entries = [(entry.spec, entry.source) for entry in local_plugins]
            write_bytes(self.folder / "plugins.pickle", cloudpickle.dumps(entries))
        self.save_manifest(manifest)

    def copy_to(self, other: "Run") -> None:
        """Give another folder this run's data and trials, but neither manifest nor outputs."""
        shared = ["table.parquet", "encoders.pickle", "plugins.pickle", "scored.npy"]
        paths = [self.folder / name for name in shared]
        for path in (*paths, *self.task_folder.iterdir(), *self._trials.glob("[!.]*")):
            if path.is_file():
                copy = other.folder / path.relative_to(self.folder)
                copy.parent.mkdir(exist_ok=True)
                try:
                    os.link(path, copy)  # Safe, since files are replaced and never edited.
                except OSError:
                    shutil.copyfile(path, copy)

    @cached_property
    def manifest(self) -> Manifest:
        return Manifest.from_stored(read_json(self.folder / "run.json"))

    def save_manifest(self, manifest: Manifest) -> None:
        write_json(self.folder / "run.json", manifest.to_stored())
        self.manifest = manifest

    @property
    def settings(self) -> Settings:
        return self.manifest.settings

    @property
    def summary(self) -> dict[str, Any]:
        if not self.summary_path.exists():
            raise InputError(f"{self.folder} is unfinished. Run: automl resume {self.folder}")
        return read_json(self.summary_path)

    @cached_property
    def local_plugins(self) -> list[Entry]:
        path = self.folder / "plugins.pickle"
        return [Entry(*each) for each in pickle.loads(path.read_bytes())] if path.exists() else []

    @cached_property
    def task(self) -> Task:
        return Task.load(self.task_folder)

    @cached_property
    def encoders(self) -> list[Encoder]:
        states = pickle.loads((self.folder / "encoders.pickle").read_bytes())
        return [Encoder(**state) for state in states]

    @property
    def has_scored_rows(self) -> bool:
        return (self.folder / "scored.npy").exists()

    def save_scored_rows(self, multiplicity: np.ndarray) -> None:
        with atomic_file(self.folder / "scored.npy") as file:
            np.save(file, multiplicity)

    @cached_property
    def held(self) -> HeldOut:
        return HeldOut.of(self.task, np.load(self.folder / "scored.npy"))

    @cached_property
    def records(self) -> dict[int, Record]:
        """By trial number, in that order as read."""
        records = (Record(**read_json(path)) for path in self._trials.glob("[0-9]*.json"))
        return {record.trial: record for record in sorted(records, key=lambda r: r.trial)}

    @property
    def complete(self) -> list[Record]:
        return [record for _, record in sorted(self.records.items()) if record.complete]

    def save_result(self, result: Result) -> None:
        number = result.record.trial
        for name, stored in result.steps.items():
            if not self._step_file(name).exists():
                write_bytes(self._step_file(name), stored)
        if result.proba is not None:
            with atomic_file(self._file(number, "npy")) as file:
                np.save(file, result.proba)
            write_bytes(self._file(number, "models"), pickle.dumps(result.models))
        self.save_record(result.record)

    def save_record(self, record: Record) -> None:
        write_json(self._file(record.trial, "json"), asdict(record))
        self.records[record.trial] = record

    def proba(self, trial: int) -> np.ndarray:
        """A trial's raw out-of-fold probabilities, in the order of `held`."""
        return np.load(self._file(trial, "npy"))

    def calibrated(self, trial: int) -> Calibrated:
        calibrations = [Calibration(**each) for each in self.records[trial].calibrations]
        return Calibrated(level(self.proba(trial), self.held), calibrations)

    def has_models(self, trial: int) -> bool:
        return self._file(trial, "models").exists()

    def models(self, trial: int) -> list[bytes]:
        return pickle.loads(self._file(trial, "models").read_bytes())

    def steps(self, names: Iterable[Sequence[str]]) -> dict[str, bytes]:
        """The pickled feature steps that some folds name. Trials share them."""
        return {name: self._step_file(name).read_bytes() for name in set().union(*names)}

    def trim_models(self, cap: int = MODELS_DISK_CAP) -> None:
        """Past the cap, delete the weakest trials' models. Each model's best trial goes last."""
        stored = sorted(filter(lambda r: self.has_models(r.trial), self.complete), key=_loss)
        leaders = {record.model: record.trial for record in reversed(stored)}.values()
        used = 0
        for place, record in enumerate(sorted(stored, key=lambda r: r.trial not in leaders)):
            path = self._file(record.trial, "models")
            used += path.stat().st_size
            if used > cap and place > 0:
                path.unlink()

    def _step_file(self, name: str) -> Path:
        return self._trials / f"{name}.step"

    def _file(self, trial: int, suffix: str) -> Path:
        return self._trials / f"{trial:04d}.{suffix}"


def _loss(record: Record) -> float:
    return record.loss

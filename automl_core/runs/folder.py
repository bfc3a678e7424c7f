"""The run folder. Each file appears whole or not at all, and a trial's record appears last."""

import logging
import os
import pickle
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from automl_core.components.registry import Entry
from automl_core.errors import InputError
from automl_core.features import Encoder
from automl_core.recipe.calibrate import Calibration, level
from automl_core.recipe.heldout import HeldOut
from automl_core.recipe.recipe import Calibrated
from automl_core.runs import claim
from automl_core.runs.manifest import Manifest
from automl_core.settings import Settings
from automl_core.system.files import atomic_file, read_json, write_bytes, write_json
from automl_core.system.integrity import Checksums, DamagedFile
from automl_core.system.pickling import dumps_with_file_names
from automl_core.system.shell import quoted
from automl_core.task.task import Task
from automl_core.trials.record import Record
from automl_core.trials.trial import Result

if TYPE_CHECKING:
    from automl_core.task.stakes import Stakes

MODELS_DISK_CAP = 2 * 2**30
_RESTORE = "Restore it from a copy, or search again."
_LEFT_OUT = "Its trial is left out."
_PARSERS: dict[str, Callable[[Path], object]] = {
    ".json": read_json,
    ".npy": lambda file: np.load(file, mmap_mode="r"),
    ".models": lambda file: pickle.loads(file.read_bytes()),
}

logger = logging.getLogger(__name__)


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
        self._checksums = Checksums(folder)
        self._usable_models: dict[int, bool] = {}

    @classmethod
    def open(cls, folder: Path) -> Self:
        claim.check_is_run(folder)
        run = cls(folder)
        _ = run.manifest  # Refuses a later release's run now.
        return run

    @contextmanager
    def locked(self) -> Iterator[Self]:
        with claim.locked(self.folder):
            yield self

    @classmethod
    @contextmanager
    def create(cls, folder: Path) -> Iterator[Self]:
        """Lock an unused folder. It is a run once its manifest is written."""
        with claim.locked(folder):
            claim.begin(folder)
            yield cls(folder)

    def reading(self, file: Path, remedy: str = _RESTORE) -> AbstractContextManager[Path]:
        """Every file of a run is read inside this, which names one that is damaged."""
        return self._checksums.reading(file, remedy)

    def reading_output(self, file: Path) -> AbstractContextManager[Path]:
        """`reading`, for a file that can be made again from the trials."""
        return self.reading(file, f"Write it again with: automl resume {quoted(self.folder)}")

    def wrote(self, *files: Path) -> None:
        """Note the checksums that `reading` will expect."""
        self._checksums.note(*files)

    def _write(self, file: Path, content: bytes) -> None:
        write_bytes(file, content)
        self.wrote(file)

    def _write_array(self, file: Path, array: np.ndarray) -> None:
        with atomic_file(file) as stream:
            np.save(stream, array)
        self.wrote(file)

    def start(self, task: Task, local_plugins: list[Entry], manifest: Manifest) -> None:
        """Store all that the trials share, once the table is saved."""
        task.save(self.task_folder)
        self.wrote(self.table_path, *_files_in(self.task_folder))
        self._trials.mkdir()
        encoders = [asdict(task.fit_encoder(rows)) for rows in self.task.training_sets]
        self._write(self.folder / "encoders.pickle", pickle.dumps(encoders))
        self.save_plugins(local_plugins)
        self.save_manifest(manifest)

    def save_plugins(self, local_plugins: list[Entry]) -> None:
        if local_plugins:
            entries = [(entry.spec, entry.source) for entry in local_plugins]
            self._write(self.folder / "plugins.pickle", dumps_with_file_names(entries))

    def copy_to(self, other: "Run", steps: Iterable[str] | None = None) -> None:
        """Give another folder this run's data and trials, but neither manifest nor outputs.

        With `steps`, it gets only those fitted feature steps in place of the trials.
        """
        other._trials.mkdir(exist_ok=True)
        trials = self._trials.glob("[!.]*") if steps is None else map(self._step_file, set(steps))
        if self._checksums.path.exists():
            shutil.copyfile(self._checksums.path, other._checksums.path)
        paths = [self.folder / name for name in claim.SHARED_FILES]
        for path in (*paths, *self.task_folder.iterdir(), *trials):
            if path.is_file():
                copy = other.folder / path.relative_to(self.folder)
                copy.parent.mkdir(exist_ok=True)
                try:
                    os.link(path, copy)  # Safe, since files are replaced and never edited.
                except OSError:
                    shutil.copyfile(path, copy)

    @cached_property
    def manifest(self) -> Manifest:
        with self.reading(self.folder / claim.MANIFEST) as file:
            return Manifest.from_stored(read_json(file))

    def save_manifest(self, manifest: Manifest) -> None:
        write_json(self.folder / claim.MANIFEST, manifest.to_stored())
        claim.begun(self.folder)
        self.manifest = manifest

    @property
    def settings(self) -> Settings:
        return self.manifest.settings

    @property
    def summary(self) -> dict[str, Any]:
        if not self.summary_path.exists():
            raise InputError(
                f"{self.folder} is unfinished. Run: automl resume {quoted(self.folder)}"
            )
        with self.reading_output(self.summary_path) as file:
            return read_json(file)

    @cached_property
    def local_plugins(self) -> list[Entry]:
        path = self.folder / "plugins.pickle"
        if not (path.exists() or self._checksums.has(path)):
            return []
        with self.reading(path):
            return [Entry(*each) for each in pickle.loads(path.read_bytes())]

    @cached_property
    def task(self) -> Task:
        folder = self.task_folder
        for path in sorted({*_files_in(folder), *self._checksums.noted_in(folder)}):
            self._check(path)
        with self.reading(folder):
            return Task.load(folder)

    @cached_property
    def encoders(self) -> list[Encoder]:
        with self.reading(self.folder / "encoders.pickle") as file:
            return [Encoder(**state) for state in pickle.loads(file.read_bytes())]

    @property
    def has_scored_rows(self) -> bool:
        return (self.folder / "scored.npy").exists() or bool(self.records)

    def save_scored_rows(self, multiplicity: np.ndarray) -> None:
        self._write_array(self.folder / "scored.npy", multiplicity)

    @cached_property
    def held(self) -> HeldOut:
        with self.reading(self.folder / "scored.npy") as file:
            multiplicity = np.load(file)
        held = HeldOut.of(self.task, multiplicity)
        if self.stakes is None:
            return held
        return replace(held, stake=self.stakes[1][self.task.source_row[held.row]])

    @cached_property
    def stakes(self) -> tuple["Stakes", np.ndarray] | None:
        """Under `--miss-cost`, how it is read, and its value in each row of the user's table."""
        if (miss_cost := self.settings.objective.miss_cost) is None:
            return None
        from automl_core.table import Schema, load_table  # Slow, and the workers need not wait.
        from automl_core.task.stakes import Stakes

        with self.reading(self.table_path) as file:
            table = load_table(file)
        stakes = Stakes.fit(miss_cost, table, Schema.from_state(self.task.schema))
        return stakes, stakes.read(table)

    @cached_property
    def records(self) -> dict[int, Record]:
        """By trial number, in that order as read. A damaged trial is left out, as if never run."""
        records = []
        for path in self._trials.glob("[0-9]*.json"):
            try:
                with self.reading(path, _LEFT_OUT):
                    record = Record(**read_json(path))
                if record.complete:
                    self._check(self._file(record.trial, "npy"), _LEFT_OUT)
                records.append(record)
            except DamagedFile as damage:
                logger.warning("%s", damage)
        return {record.trial: record for record in sorted(records, key=lambda r: r.trial)}

    @property
    def complete(self) -> list[Record]:
        return [record for _, record in sorted(self.records.items()) if record.complete]

    def save_result(self, result: Result) -> None:
        number = result.record.trial
        for name, stored in result.steps.items():
            if not self._checksums.is_intact(self._step_file(name)):
                self._write(self._step_file(name), stored)
        if result.proba is not None:
            self._write_array(self._file(number, "npy"), result.proba)
            self._write(self._file(number, "models"), pickle.dumps(result.models))
            self._usable_models[number] = True
        self.save_record(result.record)

    def save_record(self, record: Record) -> None:
        write_json(self._file(record.trial, "json"), asdict(record))
        self.wrote(self._file(record.trial, "json"))
        self.records[record.trial] = record

    def proba(self, trial: int) -> np.ndarray:
        """A trial's raw out-of-fold probabilities, in the order of `held`."""
        with self.reading(self._file(trial, "npy"), self._without_trial) as file:
            return np.load(file)

    def log_path(self, trial: int) -> Path:
        """What the trial printed or logged, with its traceback if it failed."""
        return self._file(trial, "log")

    def calibrated(self, trial: int) -> Calibrated:
        calibrations = [Calibration(**each) for each in self.records[trial].calibrations]
        return Calibrated(level(self.proba(trial), self.held), calibrations)

    def has_models(self, trial: int) -> bool:
        """Whether they are there and whole. A trial without them keeps its scores."""
        path = self._file(trial, "models")
        if not path.exists():
            return False
        if trial not in self._usable_models:
            steps = map(self._step_file, set().union(*self.records[trial].steps))
            try:
                for file in (path, *steps):
                    self._check(file, "A trial that needs it cannot be saved.")
                self._usable_models[trial] = True
            except DamagedFile as damage:
                logger.warning("%s", damage)
                self._usable_models[trial] = False
        return self._usable_models[trial]

    def models(self, trial: int) -> list[bytes]:
        if trial not in self.records:
            files = self._file(trial, "*")
            raise DamagedFile(f"One of {files} is damaged or missing. {self._without_trial}")
        with self.reading(self._file(trial, "models"), self._without_trial) as file:
            return pickle.loads(file.read_bytes())

    def steps(self, names: Iterable[Sequence[str]]) -> dict[str, bytes]:
        """The pickled feature steps that some folds name. Trials share them."""
        steps = {}
        for name in set().union(*names):
            with self.reading(self._step_file(name), self._without_trial) as file:
                steps[name] = file.read_bytes()
        return steps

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

    @property
    def _without_trial(self) -> str:
        return f"Finish the run without its trial: automl resume {quoted(self.folder)}"

    def _check(self, file: Path, remedy: str = _RESTORE) -> None:
        """Files of format 1 have no checksum, so they are parsed to see that they are whole."""
        with self.reading(file, remedy):
            if not self._checksums.has(file) and file.suffix in _PARSERS:
                _PARSERS[file.suffix](file)

    def _step_file(self, name: str) -> Path:
        return self._trials / f"{name}.step"

    def _file(self, trial: int, suffix: str) -> Path:
        return self._trials / f"{trial:04d}.{suffix}"


def _files_in(folder: Path) -> list[Path]:
    return [path for path in folder.glob("[!.]*") if path.is_file()]


def _loss(record: Record) -> float:
    return record.loss

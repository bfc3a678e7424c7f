"""The run folder. Each file appears whole or not at all, and a trial's record appears last."""

import os
import pickle
import shutil
from collections.abc import Iterable, Iterator, Sequence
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
from automl_core.runs.trial_files import TrialFiles
from automl_core.settings import Settings
from automl_core.system.files import read_json, write_json
from automl_core.system.integrity import RESTORE, Checksums
from automl_core.system.pickling import dumps_with_file_names, loads
from automl_core.system.shell import quoted
from automl_core.task.task import Task
from automl_core.trials.record import Record
from automl_core.trials.trial import Result

if TYPE_CHECKING:
    import pandas as pd

    from automl_core.task.stakes import Stakes

MODELS_DISK_CAP = 2 * 2**30


class Run:
    """Reads a run folder. Writing needs `locked()`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.table_path = folder / "table.parquet"
        self.task_folder = folder / "task"
        self.pipeline_path = folder / "pipeline.joblib"
        self.summary_path = folder / "summary.json"
        self.report_path = folder / "report.html"
        self._checksums = Checksums(folder)
        self._trials = TrialFiles(folder, self._checksums)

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

    def reading(self, file: Path, remedy: str = RESTORE) -> AbstractContextManager[Path]:
        """Every file of a run is read inside this, which names one that is damaged."""
        return self._checksums.reading(file, remedy)

    def reading_output(self, file: Path) -> AbstractContextManager[Path]:
        """`reading`, for a file that can be made again from the trials."""
        return self.reading(file, f"Write it again with: automl resume {quoted(self.folder)}")

    def wrote(self, *files: Path) -> None:
        """Note the checksums that `reading` will expect."""
        self._checksums.note(*files)

    def start(self, task: Task, local_plugins: list[Entry], manifest: Manifest) -> None:
        """Store all that the trials share, once the table is saved."""
        task.save(self.task_folder)
        self.wrote(self.table_path, *_files_in(self.task_folder))
        self._trials.folder.mkdir()
        encoders = [asdict(task.fit_encoder(rows)) for rows in self.task.training_sets]
        self._checksums.write(self.folder / "encoders.pickle", pickle.dumps(encoders))
        self.save_plugins(local_plugins)
        self.save_manifest(manifest)

    def save_plugins(self, local_plugins: list[Entry]) -> None:
        if local_plugins:
            entries = [(entry.spec, entry.source) for entry in local_plugins]
            self._checksums.write(self.folder / "plugins.pickle", dumps_with_file_names(entries))

    def copy_to(self, other: Run, steps: Iterable[str] | None = None) -> None:
        """Give another folder this run's data and trials, but neither manifest nor outputs.

        With `steps`, it gets only those fitted feature steps in place of the trials.
        """
        other._trials.folder.mkdir(exist_ok=True)
        stored = self._trials
        trials = _files_in(stored.folder) if steps is None else map(stored.step_file, set(steps))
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
            return [Entry(*each) for each in loads(path.read_bytes())]

    @cached_property
    def task(self) -> Task:
        folder = self.task_folder
        for path in sorted({*_files_in(folder), *self._checksums.noted_in(folder)}):
            self._checksums.check(path)
        with self.reading(folder):
            return Task.load(folder)

    def read_table(self) -> pd.DataFrame:
        """The user's table, as the search was given it."""
        from automl_core.table import load_table  # Slow, and the workers need not wait.

        with self.reading(self.table_path) as file:
            return load_table(file)

    @cached_property
    def encoders(self) -> list[Encoder]:
        with self.reading(self.folder / "encoders.pickle") as file:
            return [Encoder(**state) for state in pickle.loads(file.read_bytes())]

    @property
    def has_scored_rows(self) -> bool:
        return (self.folder / "scored.npy").exists() or bool(self.records)

    def save_scored_rows(self, multiplicity: np.ndarray) -> None:
        self._checksums.write_array(self.folder / "scored.npy", multiplicity)

    @cached_property
    def held(self) -> HeldOut:
        with self.reading(self.folder / "scored.npy") as file:
            multiplicity = np.load(file)
        held = HeldOut.of(self.task, multiplicity)
        if self.stakes is None:
            return held
        return replace(held, stake=self.stakes[1][self.task.source_row[held.row]])

    @cached_property
    def stakes(self) -> tuple[Stakes, np.ndarray] | None:
        """Under `--miss-cost`, how it is read, and its value in each row of the user's table."""
        if (miss_cost := self.settings.objective.miss_cost) is None:
            return None
        from automl_core.table import Schema  # Slow, and the workers need not wait.
        from automl_core.task.source import Source
        from automl_core.task.stakes import Stakes

        source = Source.of(self.read_table(), self.settings)
        stakes = Stakes.fit(miss_cost, source, Schema.from_state(self.task.schema))
        return stakes, stakes.read(source.frame)

    @cached_property
    def records(self) -> dict[int, Record]:
        """By trial number, in that order as read. A damaged trial is left out, as if never run."""
        return self._trials.read_records()

    @property
    def complete(self) -> list[Record]:
        return [record for _, record in sorted(self.records.items()) if record.complete]

    def save_result(self, result: Result) -> None:
        self._trials.save_fitted(result)
        self.save_record(result.record)

    def save_record(self, record: Record) -> None:
        self._trials.save_record(record)
        self.records[record.trial] = record

    def proba(self, trial: int) -> np.ndarray:
        """A trial's raw out-of-fold probabilities, in the order of `held`."""
        return self._trials.proba(trial)

    def log_path(self, trial: int) -> Path:
        """What the trial printed or logged, with its traceback if it failed."""
        return self._trials.file(trial, "log")

    def calibrated(self, trial: int) -> Calibrated:
        calibrations = [Calibration(**each) for each in self.records[trial].calibrations]
        return Calibrated(level(self.proba(trial), self.held), calibrations)

    def has_models(self, trial: int) -> bool:
        """Whether they are there and whole. A trial without them keeps its scores."""
        return self._trials.has_models(self.records[trial])

    def models(self, trial: int) -> list[bytes]:
        return self._trials.models(trial)

    def steps(self, names: Iterable[Sequence[str]]) -> dict[str, bytes]:
        """The pickled feature steps that some folds name. Trials share them."""
        return {name: self._trials.step(name) for name in set().union(*names)}

    def trim_models(self, cap: int = MODELS_DISK_CAP) -> None:
        self._trials.trim_models(self.complete, cap)


def _files_in(folder: Path) -> list[Path]:
    return [path for path in folder.glob("[!.]*") if path.is_file()]

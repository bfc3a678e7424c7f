"""The `trials/` folder of a run: each trial's record, probabilities, models and log."""

import logging
import pickle
from collections.abc import Iterable
from dataclasses import asdict
from operator import attrgetter
from pathlib import Path
from typing import NoReturn

import numpy as np

from automl_core.system.files import read_json, write_json
from automl_core.system.integrity import Checksums, DamagedFile
from automl_core.system.shell import quoted
from automl_core.trials.record import Record
from automl_core.trials.trial import Result

_LEFT_OUT = "Its trial is left out."

logger = logging.getLogger(__name__)


class TrialFiles:
    """Damage to one of them costs only the trials that need it."""

    def __init__(self, run_folder: Path, checksums: Checksums) -> None:
        self.folder = run_folder / "trials"
        self._checksums = checksums
        self.remedy = f"Finish the run without its trial: automl resume {quoted(run_folder)}"
        self._usable_models: dict[int, bool] = {}

    def file(self, trial: int, suffix: str) -> Path:
        return self.folder / f"{trial:04d}.{suffix}"

    def step_file(self, name: str) -> Path:
        return self.folder / f"{name}.step"

    def save_fitted(self, result: Result) -> None:
        """All but the record, which must come last."""
        number = result.record.trial
        for name, stored in result.steps.items():
            if not self._checksums.is_intact(self.step_file(name)):
                self._checksums.write(self.step_file(name), stored)
        if result.proba is not None:
            self._checksums.write_array(self.file(number, "npy"), result.proba)
            self._checksums.write(self.file(number, "models"), pickle.dumps(result.models))
            self._usable_models[number] = True

    def save_record(self, record: Record) -> None:
        write_json(self.file(record.trial, "json"), asdict(record))
        self._checksums.note(self.file(record.trial, "json"))

    def read_records(self) -> dict[int, Record]:
        records = []
        for path in self.folder.glob("[0-9]*.json"):
            try:
                with self._checksums.reading(path, _LEFT_OUT):
                    record = Record(**read_json(path))
                if record.complete:
                    self._checksums.check(self.file(record.trial, "npy"), _LEFT_OUT)
                records.append(record)
            except DamagedFile as damage:
                logger.warning("%s", damage)
        return _Records(sorted(records, key=attrgetter("trial")), self)

    def proba(self, trial: int) -> np.ndarray:
        with self._checksums.reading(self.file(trial, "npy"), self.remedy) as file:
            return np.load(file)

    def models(self, trial: int) -> list[bytes]:
        with self._checksums.reading(self.file(trial, "models"), self.remedy) as file:
            return pickle.loads(file.read_bytes())

    def step(self, name: str) -> bytes:
        with self._checksums.reading(self.step_file(name), self.remedy) as file:
            return file.read_bytes()

    def has_models(self, record: Record) -> bool:
        if not (path := self.file(record.trial, "models")).exists():
            return False
        if record.trial not in self._usable_models:
            try:
                for file in (path, *map(self.step_file, set().union(*record.steps))):
                    self._checksums.check(file, "A trial that needs it cannot be saved.")
                self._usable_models[record.trial] = True
            except DamagedFile as damage:
                logger.warning("%s", damage)
                self._usable_models[record.trial] = False
        return self._usable_models[record.trial]

    def trim_models(self, complete: Iterable[Record], cap: int) -> None:
        """Past the cap, delete the weakest trials' models. Each model's best trial goes last."""
        stored = sorted(filter(self.has_models, complete), key=attrgetter("loss"))
        leaders = {record.model: record.trial for record in reversed(stored)}.values()
        used = 0
        for place, record in enumerate(sorted(stored, key=lambda r: r.trial not in leaders)):
            path = self.file(record.trial, "models")
            used += path.stat().st_size
            if used > cap and place > 0:
                path.unlink()


class _Records(dict[int, Record]):
    """A finished run's pipeline may name a trial that has since been left out."""

    def __init__(self, records: Iterable[Record], files: TrialFiles) -> None:
        super().__init__((record.trial, record) for record in records)
        self._files = files

    def __missing__(self, trial: int) -> NoReturn:
        files = self._files
        raise DamagedFile(f"One of {files.file(trial, '*')} is damaged or missing. {files.remedy}")

"""What runs a search's jobs, and the usual kind: workers on this machine."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, Protocol

from automl_core.system.cores import core_count
from automl_core.system.machine import usable_memory, visible_gpus
from automl_core.system.pickling import dumps_with_file_names
from automl_core.trials.workers.process import LEAST_WORKER_MEMORY, Job, Limits, WorkerGroup


class Pool(Protocol):
    @property
    def size(self) -> int:
        """How many jobs can run at once."""
        ...

    def has_gpus(self) -> bool:
        """Whether every job would find a GPU."""
        ...

    def share(self, workbench: Any) -> None:
        """Set the object that each later job is called with."""

    def submit(self, job: Job, limits: Limits, log: Path | None = None) -> Future[Any]:
        """Start a job. Its future raises `JobFailed` if it gives no result.

        What it prints or logs, if anything, is written to `log`.
        """
        ...

    def close(self) -> None:
        """End every worker at once."""


def default_size() -> int:
    """A worker per core, as far as memory allows."""
    return max(1, min(core_count(), int(usable_memory() // LEAST_WORKER_MEMORY)))


class LocalPool:
    """A worker for each list in `imports`, which names the modules that it loads at once."""

    def __init__(self, imports: Sequence[Sequence[str]]) -> None:
        self.size = len(imports)
        self._gpus = visible_gpus()
        self._workers = WorkerGroup(imports, usable_memory(), self._gpus)
        self._threads = ThreadPoolExecutor(self.size)
        self._shared = dumps_with_file_names(None)

    def has_gpus(self) -> bool:
        return bool(self._gpus)

    def share(self, workbench: Any) -> None:
        self._shared = dumps_with_file_names(workbench)

    def submit(self, job: Job, limits: Limits, log: Path | None = None) -> Future[Any]:
        shared = self._shared
        return self._threads.submit(lambda: self._workers.call(job, shared, limits).unwrap(log))

    def close(self) -> None:
        self._workers.close()
        self._threads.shutdown(cancel_futures=True)

"""Workers on this machine."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Protocol

import cloudpickle
import psutil

from automl_core.trials.workers.process import Job, Limits, WorkerGroup

_USABLE_MEMORY = 0.85
_LEAST_WORKER_MEMORY = 2**30


class Pool(Protocol):
    @property
    def size(self) -> int:
        """How many jobs can run at once."""
        ...

    def share(self, workbench: Any) -> None:
        """Set the object that each later job is called with."""

    def submit(self, job: Job, limits: Limits) -> Future[Any]:
        """Start a job. Its future raises `JobFailed` if it gives no result."""
        ...

    def close(self) -> None:
        """End every worker at once."""


def usable_memory() -> float:
    return _USABLE_MEMORY * psutil.virtual_memory().available


def default_size() -> int:
    """A worker per core, as far as memory allows."""
    from joblib import cpu_count  # Knows of containers' quotas.

    return max(1, min(cpu_count(), psutil.virtual_memory().total // _LEAST_WORKER_MEMORY))


class LocalPool:
    """A worker for each list in `imports`, which names the modules that it loads at once."""

    def __init__(self, imports: Sequence[Sequence[str]]) -> None:
        self.size = len(imports)
        self._workers = WorkerGroup(imports, usable_memory())
        self._threads = ThreadPoolExecutor(self.size)
        self._shared = cloudpickle.dumps(None)

    def share(self, workbench: Any) -> None:
        self._shared = cloudpickle.dumps(workbench)

    def submit(self, job: Job, limits: Limits) -> Future[Any]:
        return self._threads.submit(self._workers.call, job, self._shared, limits)

    def close(self) -> None:
        self._workers.close()
        self._threads.shutdown(cancel_futures=True)

"""Workers on a Dask cluster, which shares no file system with the driver.

Dask cannot interrupt a task, so each task drives a `Worker` subprocess that can be killed.
"""

import math
import pickle
import shutil
import tempfile
import uuid
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import distributed

from automl_core.errors import InputError, describe
from automl_core.system.machine import usable_memory, visible_gpus
from automl_core.system.pickling import dumps_with_file_names
from automl_core.trials.workers.process import Answer, Job, JobFailed, Limits, WorkerGroup

_CONNECT_SECONDS = 10
_TRANSFER_SECONDS = 0.5


class ClusterPool:
    """`cluster` is a scheduler's address or a client; `needs` maps distributions to versions."""

    def __init__(self, cluster: str | distributed.Client, needs: dict[str, str]) -> None:
        self._owns_client = isinstance(cluster, str)
        self._client = _connect(cluster) if isinstance(cluster, str) else cluster
        self._name = f"automl-{uuid.uuid4().hex}"
        self._registered: list[str] = []
        self._tasks: set[distributed.Future] = set()
        self.size = sum(self._client.nthreads().values())
        self._threads = ThreadPoolExecutor(max(self.size, 1))
        try:
            _check_workers(self._client, needs)
        except InputError:
            self.close()
            raise

    def has_gpus(self) -> bool:
        return all(self._client.run(visible_gpus).values())

    def share(self, workbench: Any) -> None:
        """As worker plugins, the data reaches each worker once, and those that join later too."""
        if not self._registered:
            self._client.register_plugin(_janitor(self._client.id, self._name), name=self._name)
            # Not the folder of cached results, which each worker makes for itself.
            paths = filter(Path.is_file, workbench.task_folder.iterdir())
            files = {path.name: path.read_bytes() for path in paths}
            self._register(_Station(files), self._name)
        self._register(_Workbench(dumps_with_file_names(workbench)), f"{self._name}-workbench")

    def _register(self, plugin: distributed.WorkerPlugin, name: str) -> None:
        self._client.register_plugin(plugin, name=name)
        if name not in self._registered:
            self._registered.append(name)

    def submit(self, job: Job, limits: Limits, log: Path | None = None) -> Future[Any]:
        task = self._client.submit(
            _call, self._name, dumps_with_file_names(job), limits, pure=False
        )
        self._tasks.add(task)
        return self._threads.submit(lambda: self._answer(task, limits).unwrap(log))

    def _answer(self, task: distributed.Future, limits: Limits) -> Answer:
        """Dask runs a lost worker's task again elsewhere, so the driver keeps the limit too."""
        try:
            return task.result(None if limits.hard is None else limits.hard + _TRANSFER_SECONDS)
        except TimeoutError:
            raise JobFailed("it ran out of time on the cluster") from None
        except Exception as error:
            raise JobFailed(describe(error)) from None
        finally:
            self._tasks.discard(task)

    def close(self) -> None:
        with suppress(Exception):  # The run must still be saved if the cluster is gone.
            self._client.cancel(list(self._tasks))
            if self._registered:
                self._client.unregister_scheduler_plugin(self._name)
            while self._registered:
                self._client.unregister_worker_plugin(self._registered.pop())
        self._threads.shutdown(wait=False, cancel_futures=True)
        if self._owns_client:
            self._client.close()


def _connect(address: str) -> distributed.Client:
    try:
        return distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except OSError, ValueError:
        raise InputError(
            f"No Dask scheduler answers at {address}. Start one with: dask scheduler"
        ) from None


def _check_workers(client: distributed.Client, needs: dict[str, str]) -> None:
    def versions(names: list[str]) -> dict[str, str]:
        # A nested function travels by value, so it runs even where this package is absent.
        from importlib import metadata

        found = {name: next(iter(metadata.distributions(name=name)), None) for name in names}
        return {name: each.version.partition("+")[0] for name, each in found.items() if each}

    reports = client.run(versions, list(needs))
    if not reports:
        raise InputError("The cluster has no workers. Start one with: dask worker ADDRESS")
    for address, installed in reports.items():
        for name, version in needs.items():
            if installed.get(name) != version:
                has = f"has {name} {installed[name]}" if name in installed else f"lacks {name}"
                raise InputError(f"The worker {address} {has}. Install {name}=={version} there.")


def _janitor(driver: str, name: str) -> distributed.SchedulerPlugin:
    """On the scheduler: takes a search's data off the workers if its driver vanishes."""

    # A nested class travels by value, so the scheduler does not need this package.
    class Janitor(distributed.SchedulerPlugin):
        def remove_client(self, scheduler: distributed.Scheduler, client: str) -> None:
            if client == driver:
                scheduler.loop.add_callback(self.clear, scheduler)

        async def clear(self, scheduler: distributed.Scheduler) -> None:
            scheduler.remove_plugin(name)
            for plugin in [each for each in scheduler.worker_plugins if each.startswith(name)]:
                await scheduler.unregister_worker_plugin(None, plugin)

    return Janitor()


class _Station(distributed.WorkerPlugin):
    """On a Dask worker: its copy of the task, and a subprocess for each of its threads."""

    def __init__(self, files: dict[str, bytes]) -> None:
        self._files = files

    def setup(self, worker: distributed.Worker) -> None:
        self.folder = Path(tempfile.mkdtemp(dir=worker.local_directory))
        while self._files:
            name, content = self._files.popitem()
            (self.folder / name).write_bytes(content)
        memory = min(worker.memory_manager.memory_limit or math.inf, usable_memory())
        imports = [["automl_core.trials.trial"]] * worker.state.nthreads
        self.workers = WorkerGroup(imports, memory, visible_gpus())

    def teardown(self, worker: distributed.Worker) -> None:
        self.workers.close()
        shutil.rmtree(self.folder, ignore_errors=True)


class _Workbench(distributed.WorkerPlugin):
    def __init__(self, pickled: bytes) -> None:
        self._pickled = pickled
        self._local: bytes | None = None

    def local(self, folder: Path) -> bytes:
        """The workbench, pointed at this machine's copy of the task."""
        if self._local is None:
            self._local = dumps_with_file_names(
                replace(pickle.loads(self._pickled), task_folder=folder)
            )
        return self._local


def _call(name: str, job: bytes, limits: Limits) -> Answer:
    plugins: dict[str, Any] = distributed.get_worker().plugins
    station = plugins[name]
    shared = plugins[f"{name}-workbench"].local(station.folder)
    return station.workers.call(pickle.loads(job), shared, limits)

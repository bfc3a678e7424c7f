"""Workers, as their parent sees them."""

import os
import pickle
import queue
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, cast

import psutil

from automl_core.system.cores import thread_variables
from automl_core.system.files import write_bytes
from automl_core.system.pickling import dumps_with_file_names

type Job = Callable[[Any, float | None], Any]

# A fresh interpreter, because LightGBM hangs after a fork and `__main__` may have no guard.
_COMMAND = ("-P", "-u", "-c", "from automl_core.trials.workers.serve import main; main()")
_CHECK_EVERY = 0.05
# The learning libraries take about half of this once imported, which leaves room for a trial.
LEAST_WORKER_MEMORY = 768 * 2**20
# Of a job's output only the end is kept, where its traceback is.
_OUTPUT_BYTES_KEPT = 100_000


class JobFailed(Exception):
    """The job raised, or its worker had to be killed or died."""


@dataclass(frozen=True)
class Limits:
    """Seconds from now: `soft` is the job's deadline, and at `hard` its worker is killed."""

    soft: float | None = None
    hard: float | None = None


@dataclass(frozen=True)
class Answer:
    """How a job ended: with a `value` or a `failure`. `output` is what it printed or logged."""

    value: Any = None
    failure: str | None = None
    output: bytes = b""

    def unwrap(self, log: Path | None) -> Any:
        if self.output and log is not None:
            write_bytes(log, self.output)
        if self.failure is not None:
            raise JobFailed(self.failure)
        return self.value


class Worker:
    """Runs one job at a time, and starts its process again when the last one is gone."""

    def __init__(self, memory: float, imports: Sequence[str] = (), gpu: str | None = None) -> None:
        self._memory, self._gpu = memory, gpu
        # A file needs no reader while the job runs, and outlives a process that crashes.
        self._output = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self._closed = False
        self._start(imports)

    def _start(self, imports: Sequence[str] = ()) -> None:
        environment = os.environ | thread_variables(1) | {"PYTHONIOENCODING": "utf-8"}
        if self._gpu is not None:
            environment["CUDA_VISIBLE_DEVICES"] = self._gpu
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, sys.path))
        self._process = subprocess.Popen(
            [sys.executable, *_COMMAND, *imports],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._output,
            env=environment,
            start_new_session=True,
        )
        self._has: bytes | None = None

    def call(self, job: Job, shared: bytes, limits: Limits) -> Answer:
        """Run `job(unpickled shared, deadline)`. `shared` is sent only when it is new."""
        if self._closed:
            return Answer(failure="the search was stopped")
        if self._process.poll() is not None:
            self._end()
            self._start()
        deadline = None if limits.soft is None else time.monotonic() + limits.soft
        message = dumps_with_file_names((None if shared == self._has else shared, job, deadline))
        done, verdicts = threading.Event(), cast(list[str], [])
        guard = threading.Thread(target=self._guard, args=(limits.hard, done, verdicts))
        guard.start()
        try:
            requests = cast(IO[bytes], self._process.stdin)
            pickle.dump(message, requests)
            requests.flush()
            value, failure = pickle.load(cast(IO[bytes], self._process.stdout))
        except EOFError, OSError, ValueError, pickle.UnpicklingError:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(1)  # So that its own exit status is the one reported.
            self._end()
            value, failure = None, verdicts[0] if verdicts else _death(self._process.returncode)
        finally:
            done.set()
            guard.join()
        if verdicts:  # Even if it answered in the last moment, the next job needs a new process.
            self._end()
        if failure is None:
            self._has = shared
        return Answer(value, failure, self._take_output())

    def _take_output(self) -> bytes:
        """The process shares this file's position, so it next writes at the start again."""
        with suppress(ValueError):  # The worker was closed meanwhile.
            self._output.seek(max(0, self._output.seek(0, os.SEEK_END) - _OUTPUT_BYTES_KEPT))
            output = self._output.read()
            self._output.truncate(self._output.seek(0))
            return output
        return b""

    def _guard(self, seconds: float | None, done: threading.Event, verdicts: list[str]) -> None:
        started = time.monotonic()
        with suppress(psutil.Error):
            process = psutil.Process(self._process.pid)
            while not (verdicts or self._closed or done.wait(_CHECK_EVERY)):
                memory = process.memory_info()
                if seconds is not None and time.monotonic() - started > seconds:
                    verdicts.append(f"it ran out of time after {seconds:.1f} s")
                elif memory.rss - getattr(memory, "shared", 0) > self._memory:
                    verdicts.append(f"it needed more than {self._memory / 2**30:.1f} GB of memory")
        if verdicts or self._closed:
            self._kill()

    def close(self) -> None:
        """End the process, and with it any job that another thread is waiting for."""
        self._closed = True
        self._end()
        self._output.close()

    def _kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            if hasattr(os, "killpg"):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.kill()

    def _end(self) -> None:
        self._kill()
        self._process.wait()
        for pipe in (self._process.stdin, self._process.stdout):
            with suppress(OSError):
                cast(IO[bytes], pipe).close()


class WorkerGroup:
    """Several workers. `imports` has, for each, the modules that it loads while it waits.

    They share the `memory` equally, and are dealt the `gpus` in turn.
    """

    def __init__(
        self, imports: Sequence[Sequence[str]], memory: float, gpus: Sequence[str] = ()
    ) -> None:
        # More workers than the memory suits were the user's choice: each must still be able to run.
        share = max(memory / len(imports), min(memory, LEAST_WORKER_MEMORY))
        self._workers = [
            Worker(share, modules, gpus[number % len(gpus)] if gpus else None)
            for number, modules in enumerate(imports)
        ]
        self._idle: queue.SimpleQueue[Worker] = queue.SimpleQueue()
        for worker in self._workers:
            self._idle.put(worker)

    def call(self, job: Job, shared: bytes, limits: Limits) -> Answer:
        worker = self._idle.get()
        try:
            return worker.call(job, shared, limits)
        finally:
            self._idle.put(worker)

    def close(self) -> None:
        for worker in self._workers:
            worker.close()


def _death(status: int) -> str:
    if status < 0:
        return f"its process was ended by {signal.Signals(-status).name}"
    return f"its process exited with status {status}"

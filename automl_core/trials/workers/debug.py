"""`--debug`: no workers, so that `print`, `breakpoint()` and tracebacks reach the user."""

import logging
import signal
import threading
import time
from bdb import BdbQuit
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from automl_core.errors import describe
from automl_core.system.cores import limited_cores
from automl_core.system.machine import visible_gpus
from automl_core.trials.workers.process import Job, JobFailed, Limits

logger = logging.getLogger(__name__)


class DebugPool:
    """Runs each job as it is submitted. A job has its deadline, but nothing kills it."""

    size = 1

    def __init__(self) -> None:
        self._shared: Any = None

    def has_gpus(self) -> bool:
        return bool(visible_gpus())

    def share(self, workbench: Any) -> None:
        self._shared = workbench

    def submit(self, job: Job, limits: Limits, log: Path | None = None) -> Future[Any]:
        future: Future[Any] = Future()
        deadline = None if limits.soft is None else time.monotonic() + limits.soft
        with _logging_to(log), _interruptible(), limited_cores(1):
            try:
                future.set_result(job(self._shared, deadline))
            except BdbQuit:  # The user left the debugger, and does not want its next stop.
                raise KeyboardInterrupt from None
            except KeyboardInterrupt:
                logger.exception("Interrupted here:")
                raise
            except Exception as error:
                logger.exception("The job failed")
                future.set_exception(JobFailed(describe(error)))
        return future

    def close(self) -> None:
        pass


@contextmanager
def _logging_to(log: Path | None) -> Iterator[None]:
    """Tracebacks go to the file, and to standard error unless the program has set logging up."""
    ours = logging.getLogger("automl_core")
    handlers: list[logging.Handler] = [] if ours.hasHandlers() else [logging.StreamHandler()]
    if log is not None:
        handlers.append(logging.FileHandler(log, "w", "utf-8", delay=True))
    for handler in handlers:
        ours.addHandler(handler)
    try:
        yield
    finally:
        for handler in handlers:
            ours.removeHandler(handler)
            handler.close()


@contextmanager
def _interruptible() -> Iterator[None]:
    """A search only notes a signal and stops between trials, so one that hangs would hold it."""
    is_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if is_main else ()
    previous = {number: signal.signal(number, signal.default_int_handler) for number in numbers}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)

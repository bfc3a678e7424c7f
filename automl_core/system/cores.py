"""How many cores this process computes on, in its own threads and in its libraries'."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import lru_cache
from typing import Any

_limit: ContextVar[int | None] = ContextVar("cores", default=None)


def core_count() -> int:
    """The cores that there are, within a container's quota and any `limited_cores`."""
    from joblib import cpu_count  # Workers start sooner without it.

    return min(cpu_count(), _limit.get() or sys.maxsize)


def thread_variables(count: int) -> dict[str, str]:
    """The environment in which numerical libraries start with so many threads."""
    names = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMEXPR_NUM_THREADS")
    return dict.fromkeys((*names, "VECLIB_MAXIMUM_THREADS"), str(count))


@contextmanager
def limited_cores(n_jobs: int | None) -> Iterator[None]:
    """Inside, our threads, BLAS, OpenMP and Arrow keep to `n_jobs` cores."""
    if (count := _binding(n_jobs)) is None:
        yield
        return
    import pyarrow

    token, arrow_threads = _limit.set(count), pyarrow.cpu_count()
    pyarrow.set_cpu_count(count)
    try:
        with _thread_pools(len(sys.modules)).limit(limits=count):
            yield
    finally:
        pyarrow.set_cpu_count(arrow_threads)
        _limit.reset(token)


@contextmanager
def limited_process(n_jobs: int | None) -> Iterator[None]:
    """For a command, which owns its process: libraries that load inside are limited for good."""
    added = {} if (count := _binding(n_jobs)) is None else thread_variables(count)
    unset = {name: value for name, value in added.items() if name not in os.environ}
    os.environ.update(unset)
    try:
        with limited_cores(count):
            yield
    finally:
        for name in unset:
            del os.environ[name]


def _binding(n_jobs: int | None) -> int | None:
    """The number of cores, if that is fewer than there are. As in joblib, -2 is all but one."""
    if n_jobs is None:
        return None
    count = n_jobs if n_jobs > 0 else max(1, core_count() + 1 + n_jobs)
    return count if count < core_count() else None


def without_openmp_threads() -> AbstractContextManager[Any]:
    """OpenMP's threads do not survive a fork: a child that calls on them waits for ever."""
    return _thread_pools(len(sys.modules)).limit(limits=1, user_api="openmp")


class _WithoutBlasThreads:
    """Prediction has a thread for each batch, and BLAS's own would only contend with those.

    The setting is the whole process's, so the first thread to enter sets it and the last resets it.
    """

    def __init__(self) -> None:
        self._lock, self._users = threading.Lock(), 0
        self._limit: Any = None

    def __enter__(self) -> None:
        with self._lock:
            self._users += 1
            if self._users == 1:
                self._limit = (
                    _thread_pools(len(sys.modules)).select(user_api="blas").limit(limits=1)
                )

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.restore_original_limits()


without_blas_threads = _WithoutBlasThreads()


@lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> Any:
    """Finding the libraries takes milliseconds, so it is repeated only after an import."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()

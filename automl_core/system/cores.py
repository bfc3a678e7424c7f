"""How many cores this process computes on, in its own threads and in its libraries'."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from typing import Any

_limit: ContextVar[int | None] = ContextVar("cores", default=None)


def core_count() -> int:
    """The cores that there are, within a container's quota and any `limited_cores`."""
    from joblib import cpu_count  # Workers start sooner without it.

    return min(cpu_count(), _limit.get() or sys.maxsize)


def cores_meant(n_jobs: int, cores: int) -> int:
    """As in joblib, -1 is all `cores` and -2 is one fewer."""
    return n_jobs if n_jobs > 0 else max(1, cores + 1 + n_jobs)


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
    """The number of cores, if that is fewer than there are."""
    if n_jobs is None:
        return None
    count = cores_meant(n_jobs, core_count())
    return count if count < core_count() else None


@contextmanager
def single_threaded_libraries() -> Iterator[None]:
    """For predicting, which has threads of its own.

    OpenMP's threads do not survive a fork: a child that calls on them waits for ever. BLAS's wait
    for one another at each small product, which is many times slower on a busy machine.
    """
    libraries = _thread_pools(len(sys.modules)).lib_controllers
    # BLAS has one setting for all threads. One that finds it lowered must not restore that.
    lowered = [(each, count) for each in libraries if (count := each.num_threads or 1) > 1]
    for library, _ in lowered:
        library.set_num_threads(1)
    try:
        yield
    finally:
        for library, count in lowered:
            library.set_num_threads(count)


@lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> Any:
    """Finding the libraries takes milliseconds, so it is repeated only after an import."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()

"""Workers suit the memory, the cores and the GPUs that there are."""

import os
from contextlib import closing
from types import SimpleNamespace

import psutil
import pytest

from automl_core.system import machine
from automl_core.trials.workers import pool
from automl_core.trials.workers.process import Limits

pytestmark = pytest.mark.workers

GB = 2**30


def free_memory(monkeypatch, available):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=available))


@pytest.mark.parametrize(
    "files",
    [
        {"proc/self/cgroup": "0::/", "memory.max": 3 * GB, "memory.stat": f"anon {GB}\nfile {GB}"},
        {
            "proc/self/cgroup": "0::/job/step",
            "job/step/memory.max": "max",
            "job/memory.max": 2 * GB,
            "job/memory.stat": "anon 0",
        },
        {
            "proc/self/cgroup": "5:cpu:/docker/a\n4:memory:/docker/a",
            "memory/memory.limit_in_bytes": 3 * GB,
            "memory/memory.stat": f"total_rss {GB}",
        },
    ],
    ids=["container", "batch job", "older container"],
)
def test_a_control_groups_limit_bounds_the_memory(files, tmp_path, monkeypatch):
    free_memory(monkeypatch, 20 * GB)
    assert machine.usable_memory(tmp_path) > 15 * GB
    for name, content in files.items():
        path = tmp_path / ("" if name.startswith("proc") else "sys/fs/cgroup") / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{content}\n")
    assert 1.5 * GB < machine.usable_memory(tmp_path) < 2 * GB


@pytest.mark.parametrize(("free", "workers"), [(0.3, 1), (2, 2), (4, 4), (64, 16)])
def test_there_are_as_many_workers_as_the_free_memory_holds(free, workers, monkeypatch):
    free_memory(monkeypatch, free * GB)
    monkeypatch.setattr(machine, "_cgroups", lambda root: ())
    monkeypatch.setattr(pool, "core_count", lambda: 16)
    assert pool.default_size() == workers


@pytest.mark.parametrize(("allowed", "dealt"), [(None, ["GPU-a", "GPU-b"]), ("1", ["1", "1"])])
def test_workers_are_dealt_the_gpus_in_turn(allowed, dealt, tmp_path, monkeypatch):
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho GPU-a\necho GPU-b\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    if allowed is not None:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", allowed)

    def job(shared, deadline):
        import os

        return os.environ["CUDA_VISIBLE_DEVICES"]

    with closing(pool.LocalPool([[], []])) as workers:
        assert [workers.submit(job, Limits()).result() for _ in range(2)] == dealt

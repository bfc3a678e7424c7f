"""The memory and the GPUs that this process may use."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

# The rest is for the driver, which grows while it reads the table, and for other programs.
_USABLE_SHARE = 0.85
# For each version of Linux's control groups: its folder, the file that holds a group's limit, and
# the entry in `memory.stat` for what is used and cannot be dropped, as cached files can.
_CGROUP_V2 = ("sys/fs/cgroup", "memory.max", "anon")
_CGROUP_V1 = ("sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss")
_SECONDS_TO_LIST_GPUS = 10


def usable_memory(root: Path = Path("/")) -> float:
    """The bytes that workers may share: of those free, within a container's or a job's limit."""
    rooms = (max(0, limit - used) for limit, used in _cgroups(root))
    return _USABLE_SHARE * min([psutil.virtual_memory().available, *rooms])


def total_memory(root: Path = Path("/")) -> int:
    """The bytes that the machine has, or that a container or a job is limited to."""
    return min([psutil.virtual_memory().total, *(limit for limit, _ in _cgroups(root))])


def _cgroups(root: Path) -> Iterator[tuple[int, int]]:
    """The limit and the use of this process's own group, and of each above it that has a limit."""
    memberships = root / "proc/self/cgroup"
    for line in memberships.read_text().splitlines() if memberships.exists() else ():
        _, controllers, group = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        mount, limit_file, used_entry = _CGROUP_V1 if controllers else _CGROUP_V2
        own = Path(group.lstrip("/"))
        for folder in (root / mount / each for each in (own, *own.parents)):
            with suppress(OSError, ValueError):  # No such group here, or its limit is "max".
                limit = int((folder / limit_file).read_text())
                stats = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                yield limit, int(stats.get(used_entry, 0))


def visible_gpus() -> list[str]:
    """The NVIDIA GPUs, as `CUDA_VISIBLE_DEVICES` names them.

    CUDA itself is not asked, since a process that has started it can no longer fork safely.
    """
    command = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
    try:
        listed = subprocess.check_output(
            command, text=True, stderr=subprocess.DEVNULL, timeout=_SECONDS_TO_LIST_GPUS
        )
    except OSError, subprocess.SubprocessError:
        return []
    allowed = os.environ.get("CUDA_VISIBLE_DEVICES")
    if allowed is None:
        return listed.split()
    return [name for name in allowed.replace(",", " ").split() if name != "-1"]

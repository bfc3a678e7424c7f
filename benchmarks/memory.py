"""Time a command, and watch the memory of all its processes together."""

import subprocess
import time
from contextlib import suppress

import psutil

_SAMPLE_EVERY = 0.2


def measured(*command: object) -> dict[str, float]:
    """Memory is the proportional set size, which counts a shared page once. It needs Linux."""
    start, peak = time.perf_counter(), 0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([str(part) for part in command], **quiet)
    while process.poll() is None:
        with suppress(psutil.Error):
            parent = psutil.Process(process.pid)
            family = (parent, *parent.children(recursive=True))
            peak = max(peak, sum(each.memory_full_info().pss for each in family))
        with suppress(subprocess.TimeoutExpired):
            process.wait(_SAMPLE_EVERY)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return {"seconds": round(time.perf_counter() - start, 2), "peak_gb": round(peak / 1e9, 2)}

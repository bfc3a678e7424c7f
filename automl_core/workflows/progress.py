"""A search's progress: one live line in a terminal or a notebook, and plain lines in a log."""

import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing import parent_process
from threading import current_thread, main_thread
from typing import TYPE_CHECKING

from automl_core.system.terminal import printable

if TYPE_CHECKING:
    from automl_core.search.driver import Progress

Report = Callable[["Progress"], None]

_BEFORE_TRIALS = "Reading the table"
_UPDATES_A_SECOND = 5


@contextmanager
def show_progress(live: bool = True, log: bool = True) -> Iterator[Report]:
    """A `live` line where someone is watching. Otherwise, with `log`, a line for each trial."""
    # Fits side by side, as under `cross_val_score(n_jobs=4)`, would write over each other's line.
    live = live and parent_process() is None and current_thread() is main_thread()
    if live and _in_notebook():
        with _notebook_line() as report:
            yield report
    elif live and sys.stderr is not None and sys.stderr.isatty():
        with _terminal_line() as report:
            yield report
    else:
        yield _log if log else lambda progress: None


def _in_notebook() -> bool:
    """A kernel has imported IPython already, and no other process need pay for that."""
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


@contextmanager
def _terminal_line() -> Iterator[Report]:
    from rich.console import Console
    from rich.text import Text

    console = Console(stderr=True)
    with console.status(_BEFORE_TRIALS, refresh_per_second=_UPDATES_A_SECOND) as status:
        yield lambda progress: status.update(Text(_standing(progress)))


@contextmanager
def _notebook_line() -> Iterator[Report]:
    """One output that is updated in place, which needs no widgets. It ends empty."""
    from IPython.display import display

    output = display({"text/plain": _BEFORE_TRIALS}, raw=True, display_id=True)
    shown_at = -math.inf

    def show(progress: "Progress") -> None:
        nonlocal shown_at
        if progress.latest or time.monotonic() - shown_at > 1 / _UPDATES_A_SECOND:
            shown_at = time.monotonic()
            output.update({"text/plain": _standing(progress)}, raw=True)

    try:
        yield show
    finally:
        output.update({"text/plain": ""}, raw=True)


def _standing(progress: "Progress") -> str:
    parts = [f"{progress.trials} trial{'' if progress.trials == 1 else 's'}"]
    if math.isfinite(progress.seconds_left):
        parts.insert(0, f"{max(progress.seconds_left, 0):.0f} s left")
    if best := progress.best:
        score = best.scores[progress.metric]
        parts.append(f"best {progress.metric} {score:.3f} ({best.sampler}+{best.model})")
    return ", ".join(parts)


def _log(progress: "Progress") -> None:
    if (record := progress.latest) and record.seconds:  # Skipped trials get no line.
        score = record.scores.get(progress.metric)
        result = f"{record.status}: {record.reason}" if score is None else f"{score:.3f}"
        line = f"trial {record.trial} {record.sampler}+{record.model} {result}"
        print(printable(f"{line} | {_standing(progress)}"), file=sys.stderr, flush=True)

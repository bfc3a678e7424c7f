"""Progress: one live line in a terminal or a notebook, and plain lines in a log."""

import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, Any

from automl_core.system.terminal import printable

if TYPE_CHECKING:
    from automl_core.search.driver import Progress

type Report = Callable[[Progress], None]
type Show = Callable[[str, bool], None]  # Takes a text, and whether it must not be skipped.

_BEFORE_TRIALS = "Reading the table"
_UPDATES_A_SECOND = 5
_SECONDS_BETWEEN_LINES = 5


@contextmanager
def show_progress(live: bool = True, log: bool = True) -> Iterator[Report]:
    """A `live` line where someone is watching. Otherwise, with `log`, a line for each trial."""
    if live and (line := _live_line()):
        with line(_BEFORE_TRIALS) as show:
            yield lambda progress: show(_standing(progress), progress.latest is not None)
    else:
        yield _log if log else lambda progress: None


@contextmanager
def show_status(first: str, live: bool = True, log: bool = True) -> Iterator[Callable[[str], None]]:
    """`show_progress` for other work. A log gets a line every few seconds."""
    if live and (line := _live_line()):
        with line(first) as show:
            yield lambda text: show(text, False)
        return
    logged_at = time.monotonic()

    def write(text: str) -> None:
        nonlocal logged_at
        if log and time.monotonic() - logged_at > _SECONDS_BETWEEN_LINES:
            logged_at = time.monotonic()
            print(text, file=sys.stderr, flush=True)

    yield write


def _live_line() -> Callable[[str], AbstractContextManager[Show]] | None:
    if _in_notebook():
        return _notebook_line
    return _terminal_line if sys.stderr is not None and sys.stderr.isatty() else None


def _in_notebook() -> bool:
    """A kernel has imported IPython already, and no other process need pay for that."""
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


@contextmanager
def _terminal_line(first: str) -> Iterator[Show]:
    from rich.console import Console
    from rich.live import Live
    from rich.spinner import Spinner
    from rich.text import Text

    spinner = Spinner("dots", first, style="status.spinner")
    options: dict[str, Any] = {
        "console": Console(stderr=True),
        "refresh_per_second": _UPDATES_A_SECOND,
    }
    # Standard output may be a pipe that takes the results, so it is left alone.
    with Live(spinner, transient=True, redirect_stdout=False, **options):
        yield lambda text, _: spinner.update(text=Text(text))


@contextmanager
def _notebook_line(first: str) -> Iterator[Show]:
    """One output that is updated in place, which needs no widgets. It ends empty."""
    from IPython.display import display

    output = display({"text/plain": first}, raw=True, display_id=True)
    shown_at = -math.inf

    def show(text: str, urgent: bool) -> None:
        nonlocal shown_at
        if urgent or time.monotonic() - shown_at > 1 / _UPDATES_A_SECOND:
            shown_at = time.monotonic()
            output.update({"text/plain": text}, raw=True)

    try:
        yield show
    finally:
        output.update({"text/plain": ""}, raw=True)


def _standing(progress: Progress) -> str:
    parts = [f"{progress.trials} trial{'' if progress.trials == 1 else 's'}"]
    if math.isfinite(progress.seconds_left):
        parts.insert(0, f"{max(progress.seconds_left, 0):.0f} s left")
    if best := progress.best:
        score = best.scores[progress.metric]
        parts.append(f"best {progress.metric} {score:.3f} ({best.sampler}+{best.model})")
    return ", ".join(parts)


def _log(progress: Progress) -> None:
    if (record := progress.latest) and record.seconds:  # Skipped trials get no line.
        score = record.scores.get(progress.metric)
        result = f"{record.status}: {record.reason}" if score is None else f"{score:.3f}"
        line = f"trial {record.trial} {record.sampler}+{record.model} {result}"
        print(printable(f"{line} | {_standing(progress)}"), file=sys.stderr, flush=True)

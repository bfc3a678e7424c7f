"""A search's progress on standard error: one live line on a terminal, plain lines in a log."""

import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from automl_core.cli.output import printable

if TYPE_CHECKING:
    from automl_core.search.driver import Progress


@contextmanager
def show_progress() -> Iterator[Callable[["Progress"], None]]:
    if not sys.stderr.isatty():
        yield _log
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status("Reading the table", refresh_per_second=5) as status:
        yield lambda progress: status.update(Text(_standing(progress)))


def _standing(progress: "Progress") -> str:
    parts = [f"{progress.trials} trial{'' if progress.trials == 1 else 's'}"]
    if math.isfinite(progress.seconds_left):
        parts.insert(0, f"{max(progress.seconds_left, 0):.0f} s left")
    if best := progress.best:
        score = best.scores[progress.metric]
        parts.append(f"best {progress.metric} {score:.3f} ({best.sampler}+{best.model})")
    return ", ".join(parts)


def _log(progress: "Progress") -> None:
    if (record := progress.latest) and record.seconds:  # Not those that never began.
        score = record.scores.get(progress.metric)
        result = f"{record.status}: {record.reason}" if score is None else f"{score:.3f}"
        line = f"trial {record.trial} {record.sampler}+{record.model} {result}"
        click.echo(printable(f"{line} | {_standing(progress)}"), err=True)

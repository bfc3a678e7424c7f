"""Writing results. Users' text stays text: no markup is read, and no control code is passed on."""

import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from automl_core.errors import InputError
from automl_core.system.files import atomic_file
from automl_core.system.terminal import printable

if TYPE_CHECKING:
    import pandas as pd

    from automl_core.report.parts import Table

_UNLIMITED_WIDTH = 10_000
_NOT_CSV = (".xlsx", ".xls", ".ods", ".parquet", ".json", ".gz", ".bz2", ".xz", ".zst", ".zip")


def say(text: str = "") -> None:
    click.echo(printable(text))


def print_json(content: Any) -> None:
    """In ASCII, which is valid UTF-8 whatever the console's encoding."""
    click.echo(json.dumps(content, indent=1))


def print_table(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for place, title in enumerate(header):
        cells = [row[place] for row in rows]
        numeric = any(isinstance(cell, int | float) for cell in cells)
        short = numeric or all(" " not in str(cell) for cell in cells)
        justify: Any = "right" if numeric else "left"
        table.add_column(Text(printable(title)), justify=justify, no_wrap=short, overflow="fold")
    for row in rows:
        table.add_row(*(Text(_cell(value)) for value in row))
    console = Console(width=None if sys.stdout.isatty() else _UNLIMITED_WIDTH)
    with console.capture() as captured:
        console.print(table)
    click.echo("\n".join(line.rstrip() for line in captured.get().splitlines()))


def print_titled(tables: Iterable[Table]) -> None:
    """Tables of a page, with their cells as the page shows them."""
    from automl_core.report.parts import cell_text

    for place, table in enumerate(tables):
        if place:
            say()
        say(table.title)
        rows = [[c if type(c) in (int, float) else cell_text(c) for c in row] for row in table.rows]
        print_table(table.header, rows)


def _cell(value: Any) -> str:
    if value is None:
        return "-"
    return f"{value:.3f}" if isinstance(value, float) else printable(str(value))


def print_scores(result: Mapping[str, Any]) -> None:
    """The `estimate` and `per_class` parts of a summary."""
    rows = [
        [name, None, score["reason"]]
        if score["value"] is None
        else [name, score["value"], f"{score['low']:.3f} to {score['high']:.3f}"]
        for name, score in result["estimate"].items()
    ]
    print_table(["metric", "value", "95% interval"], rows)
    say()
    keys = ("rows", "recall", "precision", "specificity")
    classes = [[name, *(rates[key] for key in keys)] for name, rates in result["per_class"].items()]
    print_table(["class", *keys], classes)


def write_csv(batches: Iterable[pd.DataFrame], out: Path | None) -> None:
    """To standard output or to a file, which replaces only an earlier output of the same kind."""
    from automl_core.system.spreadsheet import csv_bytes

    chunks = (csv_bytes(batch, header=place == 0) for place, batch in enumerate(batches))
    if out is None:
        sys.stdout.buffer.writelines(chunks)
        return
    if out.suffix.lower() in _NOT_CSV:
        raise InputError(f"The output is plain CSV. Give --out a .csv name, not {out.name}.")
    first = next(chunks, b"")
    try:
        if out.is_fifo() or out.is_char_device():
            with out.open("wb") as stream:
                stream.writelines(chain([first], chunks))
            return
        if out.exists() and not _replaceable(out, first.partition(b"\n")[0]):
            raise InputError(f"{out} exists and holds something else. Give --out a new name.")
        out.parent.mkdir(parents=True, exist_ok=True)
        with atomic_file(out.resolve()) as file:  # Resolved, so that a link is not replaced.
            file.writelines(chain([first], chunks))
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror}.") from None


def _replaceable(path: Path, header: bytes) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.readline(len(header) + 2).rstrip(b"\r\n") == header or not path.stat().st_size

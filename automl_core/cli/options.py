"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Any

import click
import cloup
from cloup import option

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
PATH = click.Path(path_type=Path)


def _split_names(ctx: click.Context, param: click.Parameter, texts: tuple[str, ...]) -> list[str]:
    return [name.strip() for text in texts for name in text.split(",") if name.strip()]


def _number_or_name(ctx: click.Context, param: click.Parameter, text: str | None) -> Any:
    try:
        return text and float(text)
    except ValueError:
        return text


def names(flag: str, help: str) -> Any:
    return option(flag, metavar="A,B", multiple=True, callback=_split_names, help=help)


def _one_or_list(ctx: click.Context, param: click.Parameter, texts: tuple[str, ...]) -> Any:
    return list(texts) if len(texts) > 1 else next(iter(texts), None)


def positive(help: str) -> Any:
    return option("--positive", metavar="LABEL", multiple=True, callback=_one_or_list, help=help)


def output_format(*formats: str) -> Any:
    choice = click.Choice(formats, case_sensitive=False)
    return option("--format", "output_format", type=choice, default=formats[0], show_default=True)


run = cloup.argument("run_folder", metavar="RUN", type=PATH)
pipeline = cloup.argument("source", metavar="RUN|PIPELINE", type=PATH)
sheet = option("--sheet", metavar="NAME", help="The sheet of a workbook.")
encoding = option("--encoding", metavar="NAME", help="Of a text file.  [default: detected]")
keep = option("--keep", metavar="COL", multiple=True, help="Copy this column to the output.")
history = option(
    "--history",
    metavar="FILE",
    type=FILE,
    multiple=True,
    help="Earlier rows, for a search with --entity. A run folder adds its training table.",
)
out_file = option("--out", metavar="FILE", type=PATH, help="Write CSV here.")
plugin = option(
    "--plugin", "plugins", metavar="FILE.py", type=FILE, multiple=True, help="Load this plugin too."
)
cluster = option("--cluster", metavar="ADDRESS", help="Run the trials on this Dask scheduler.")
debug = option(
    "--debug", is_flag=True, help="Run trials in this process, for print() and breakpoint()."
)

metric = option("--metric", metavar="NAME", help="What to rank and decide by.  [default: gmean]")


def objective(*first: Any) -> Any:
    """The options that say what the decision rule aims for, after the `first` ones."""
    return cloup.option_group(
        "Objective",
        *first,
        positive("The class of interest. Several count as one.  [default: the rarest]"),
        option("--min-precision", metavar="P", type=float, help="Most recall at this precision."),
        option("--min-recall", metavar="R", type=float, help="Most precision at this recall."),
        option(
            "--max-flag-rate", metavar="R", type=float, help="Most recall, flagging this share."
        ),
        option(
            "--costs", metavar="FILE", type=FILE, help="Least cost: rows true, columns predicted."
        ),
        option(
            "--miss-cost",
            metavar="COL|N",
            callback=_number_or_name,
            help="What a missed row costs, such as its amount.",
        ),
        option(
            "--review-cost",
            metavar="N",
            type=float,
            help="What a flag costs. Flag by expected loss.",
        ),
    )

"""`automl compare`."""

from pathlib import Path

import click
import cloup
from cloup import option

from automl_core.cli import options
from automl_core.cli.output import print_json, print_titled, say


@cloup.command(epilog="Example: automl compare runs/* --by sampler --metric auc --out compared")
@cloup.argument("runs", metavar="RUN...", nargs=-1, required=True, type=options.PATH)
@option(
    "--by",
    type=click.Choice(["model", "sampler", "pair"]),
    default="model",
    show_default=True,
    help="What to compare. Each has its best trial's score on each table.",
)
@option("--metric", metavar="NAME", help="Any installed metric.  [default: the runs']")
@option(
    "--out", metavar="DIR", type=options.PATH, help="Write a page, with its diagram and tables."
)
@options.output_format("table", "json")
def compare(
    runs: tuple[Path, ...], by: str, metric: str | None, out: Path | None, output_format: str
) -> None:
    """Rank models or samplers over the runs of several tables, and test their differences."""
    from automl_core.report.comparison import pairs_table, scores_table, verdict
    from automl_core.workflows import compare as workflow

    result = workflow.compare(runs, by, metric, out)
    if output_format == "json":
        print_json(result)
        return
    print_titled([scores_table(result), pairs_table(result)])
    say()
    say(verdict(result))
    for note in result["notes"]:
        say(f"Note: {note}")
    if out is not None:
        say(f"Page: {out / 'comparison.html'}")

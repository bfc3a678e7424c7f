"""`automl audit`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import cloup
from cloup import option

from automl_core.cli import options
from automl_core.cli.output import print_table, say, write_csv
from automl_core.system.terminal import printable

if TYPE_CHECKING:
    import pandas as pd

_CLASSES_NAMED = 4


@cloup.command(epilog="Example: automl audit runs/first march.csv --keep invoice --out to_open.csv")
@options.pipeline
@cloup.argument("data", type=options.FILE, required=False)
@option("--top", metavar="N", type=int, default=50, show_default=True, help="Rows to list.")
@option("--per", type=click.Choice(["day", "week", "month"]), help="List the top rows of each.")
@options.history
@options.out_file
@options.keep
@options.positive("The class to look for. Several count as one.  [default: the rare ones]")
@option("--unmarked", is_flag=True, help="With no DATA, skip rows already labelled as that.")
@options.sheet
@options.encoding
def audit(source: Path, data: Path | None, out: Path | None, **choices: Any) -> None:
    """List the records most likely to be of a rare class, and why.

    Each comes with the columns and values most responsible. A run with --miss-cost ranks by
    expected loss. With no DATA, it ranks the run's training rows, each by models that did not
    train on it.

    It needs labelled history: first run automl search on records that were checked. If only the
    bad records are marked there, give the search --unlabelled-as ok.
    """
    from automl_core.workflows.audit import audit_rows

    table = audit_rows(source, data, **choices)
    notes = [*table.attrs["notes"], "Row 1 is the first row of data, below the header."]
    if out is None:
        _print_list(table)
        say()
        say(" ".join(notes))
    else:
        write_csv([table], out)
        click.echo(printable(" ".join([f"Wrote {len(table):,} rows to {out}.", *notes])), err=True)


def _print_list(table: pd.DataFrame) -> None:
    classes = table.attrs["classes"]
    many = len(classes) > _CLASSES_NAMED
    sought = f"in one of the {len(classes)} rarer classes" if many else " or ".join(classes)
    order = "Greatest expected loss, by the chance" if "expected_loss" in table else "Likeliest"
    say(f"{order} to be {sought} (on average {table.attrs['baseline']:.3f})")
    first = table.columns.get_loc("column_1")
    shown = [name for name in table.columns[:first] if name != "class" or len(classes) > 1]
    words, amounts = (
        table.iloc[:, first:].filter(regex=f"^{part}_").to_numpy()
        for part in ("reason", "contribution")
    )
    heads = table[shown].to_numpy(object).tolist()
    rows = [[*head, _sentence(*why)] for head, *why in zip(heads, words, amounts, strict=True)]
    print_table([*shown, "most responsible"], rows)


def _sentence(words: Any, amounts: Any) -> str:
    reasons = zip(words, amounts, strict=True)
    return "; ".join(f"{reason} ({amount:+.3f})" for reason, amount in reasons if reason)

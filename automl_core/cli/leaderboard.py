"""`automl leaderboard`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click
import cloup
from cloup import option

from automl_core.cli import options
from automl_core.cli.output import print_json, print_table, write_csv
from automl_core.cli.shared import discover, open_run
from automl_core.errors import InputError
from automl_core.system.shell import quoted


@cloup.command(epilog="Example: automl leaderboard runs/first --by sampler --baseline none")
@options.run
@option("--sort", metavar="METRIC", help="[default: the run's metric]")
@options.names("--metrics", "Any metrics, computed from stored predictions.")
@option(
    "--by",
    type=click.Choice(["trial", "model", "sampler", "pair"]),
    default="trial",
    help="Show the best trial of each, with its spread over folds.",
)
@option(
    "--rule",
    type=click.Choice(["tuned", "argmax"]),
    default="tuned",
    help="argmax scores the raw probabilities, as papers do.",
)
@option(
    "--baseline",
    metavar="NAME",
    help="Add paired 95% intervals against a trial, sampler, model or sampler+model.",
)
@options.plugin
@options.output_format("table", "csv", "json")
def leaderboard(
    run_folder: Path, output_format: str, plugins: tuple[Path, ...], **view: Any
) -> None:
    """Rank a run's trials."""
    from automl_core.runs.leaderboard import Leaderboard, View, as_table

    run = open_run(run_folder)
    if not run.records:
        raise InputError(f"{run_folder} has no trial yet. Run: automl resume {quoted(run_folder)}")
    rows = Leaderboard(run, discover(run.local_plugins, plugins), View(**view)).rows()
    if output_format == "json":
        print_json(rows)
    elif output_format == "csv":
        write_csv([as_table(rows)], None)
    else:
        print_leaderboard(rows)


def print_leaderboard(rows: Sequence[Mapping[str, Any]], hidden: Sequence[str] = ()) -> None:
    folded = [key for key in rows[0] if key.endswith("_sd") or key.startswith("diff_")]
    keys = [key for key in rows[0] if key not in ("params", *hidden, *folded)]
    keys = [key for key in keys if key != "reason" or any(row[key] for row in rows)]
    print_table(keys, [[_cell(row, key) for key in keys] for row in rows])


def _cell(row: Mapping[str, Any], key: str) -> Any:
    value = row[key]
    if key == "diff" and value is not None:
        return f"{value:+.3f} ({row['diff_low']:+.3f} to {row['diff_high']:+.3f})"
    if value is not None and row.get(f"{key}_sd") is not None:
        return f"{value:.3f} ± {row[f'{key}_sd']:.3f}"
    return value

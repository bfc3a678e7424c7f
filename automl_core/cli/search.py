"""`automl search`."""

from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import click
import cloup
from cloup import option, option_group

from automl_core.cli import options
from automl_core.cli.closing import print_closing
from automl_core.cli.shared import given, keep_to_jobs, started, warn_of_problems
from automl_core.settings import DEVICES
from automl_core.workflows.progress import show_progress


def _parse_gaps(
    ctx: click.Context, param: click.Parameter, pairs: tuple[str, ...]
) -> dict[str, list[str]]:
    gaps: dict[str, list[str]] = {}
    for pair in pairs:
        column, equals, value = pair.rpartition("=")
        if not equals:
            raise click.BadParameter(f"write COL=VALUE, not {pair!r}.")
        gaps.setdefault(column, []).append(value)
    return gaps


@cloup.command(
    epilog="Example: automl search examples/hypothyroid.csv --target diagnosis --time 30"
)
@cloup.argument("data", nargs=-1, required=True, type=options.FILE)
@option_group(
    "Common options",
    option("--target", metavar="COL", help="The column to predict."),
    option(
        "--time",
        "time_budget",
        metavar="S",
        type=float,
        help="Seconds for the whole command.  [default: 60]",
    ),
    options.metric,
    option("--out", metavar="RUN", type=options.PATH, help="A new folder.  [default: under runs/]"),
    option("--ignore", metavar="COL", multiple=True, help="Leave this column out."),
    option("--group", metavar="COL", help="Rows that share a value stay in one fold."),
    option("--order", metavar="COL", help="Score each row only with models of earlier rows."),
)
@options.objective()
@option_group(
    "Search",
    option(
        "--from",
        "from_run",
        metavar="RUN",
        type=options.PATH,
        help="Take that run's settings, and try its best trials first.",
    ),
    option(
        "--trials",
        "n_trials",
        metavar="N",
        type=int,
        help="Stop after this many. Alone, it makes the search repeatable.",
    ),
    option("--grid", is_flag=True, help="Run every sampler x model pair, on all rows."),
    option("--seed", "random_state", metavar="N", type=int, help="[default: 0]"),
)
@option_group(
    "Space",
    options.names("--features", "Plugins that add columns, or none.  [default: those that suit]"),
    options.names("--models", "[default: all installed]"),
    options.names("--samplers", "[default: all installed]"),
    option("--space", metavar="NAME|FILE", help="A paper's settings, or your own TOML overrides."),
    options.plugin,
    option("--blend/--no-blend", default=True, help="Save a blend, or the best trial alone."),
)
@option_group(
    "Table",
    options.sheet,
    options.encoding,
    option("--categorical", metavar="COL", multiple=True, help="Read this column as categories."),
    option("--text", metavar="COL", multiple=True, help="Read this column as free text."),
    option(
        "--missing",
        metavar="COL=VALUE",
        multiple=True,
        callback=_parse_gaps,
        help="Read this value as a gap.",
    ),
    options.names(
        "--grades", "The classes, if they have an order: from the lowest to the highest."
    ),
    option("--unlabelled-as", metavar="LABEL", help="The class of rows that have no label."),
    option("--min-class-rows", metavar="N", type=int, help="Leave out classes with fewer rows."),
)
@option_group(
    "Folds",
    option(
        "--folds", metavar="N", type=int, help="[default: 5; 3 for a large table; 10 given time]"
    ),
    option("--repeats", metavar="N", type=int, help="Reshuffled sets of folds.  [default: 1]"),
    option(
        "--fold-column", metavar="COL", help="Each row's fold. With -1 or a gap, it only trains."
    ),
    option("--gap", metavar="D", help="How long a label takes to be known, such as 36h or 7d."),
    option(
        "--entity", metavar="COL", multiple=True, help="Learn from its earlier rows: a card, say."
    ),
    option("--shuffle", is_flag=True, help="Shuffle the folds, even if time matters."),
    option("--weight", metavar="COL", help="How much each row counts."),
)
@option_group(
    "Machine",
    option(
        "--jobs",
        "n_jobs",
        metavar="N",
        type=int,
        help="Cores to use, with a trial on each; -2 spares one.  [default: all]",
    ),
    option(
        "--device", type=click.Choice(DEVICES), help="For networks and XGBoost.  [default: auto]"
    ),
    options.cluster,
    options.debug,
)
def search(
    data: tuple[Path, ...],
    out: Path | None,
    from_run: Path | None,
    plugins: tuple[Path, ...],
    cluster: str | None,
    debug: bool,
    **settings: Any,
) -> None:
    """Search samplers, models and parameters, and save the best pipeline.

    DATA is one or more CSV, Excel, Parquet, ARFF, SPSS, Stata or SAS files with the same columns.
    """
    from automl_core.search.plan import Plan

    plan = Plan.new(given(settings), plugins, from_run)
    warn_of_problems(plan.registry)
    with (
        closing(plan.start_pool(cluster, debug)) as pool,
        show_progress(live=not debug) as report,
    ):
        keep_to_jobs(plan.settings.n_jobs)
        # Importing is slow, so the workers are started first.
        from automl_core.table import read_table
        from automl_core.workflows import search as workflow

        asked = plan.settings
        as_written = [asked.target, *asked.categorical]
        read = partial(read_table, data, asked.sheet, as_written, encoding=asked.encoding)
        session = workflow.Session(plan, pool, started(), report)
        facts = workflow.search(read, out, session)
    print_closing(facts)

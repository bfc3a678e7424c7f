"""`automl evaluate`."""

from pathlib import Path
from typing import Any

import cloup
from cloup import option

from automl_core.cli import options
from automl_core.cli.output import print_json, print_titled, say
from automl_core.cli.shared import discover


@cloup.command(epilog="Example: automl evaluate runs/first held_out.csv --by site --out checked")
@options.pipeline
@cloup.argument("data", type=options.FILE)
@options.names("--metrics", "Any installed metrics.  [default: the run's]")
@option(
    "--by",
    metavar="COL",
    multiple=True,
    help="Also score subgroups: a column's values, a date's months, or cuts as in age:65,75.",
)
@option(
    "--against",
    metavar="RUN|PIPELINE|COL",
    multiple=True,
    help="Add paired differences to another pipeline, or to a column that holds a score.",
)
@option("--out", metavar="DIR", type=options.PATH, help="Write a validation page and its figures.")
@options.output_format("table", "json")
@options.history
@options.sheet
@options.encoding
def evaluate(source: Path, data: Path, output_format: str, sheet: str | None, **asked: Any) -> None:
    """Score a pipeline on labelled rows that it has not seen, with 95% intervals."""
    from automl_core.pipeline import Pipeline
    from automl_core.report.validation_tables import every_table
    from automl_core.workflows import evaluate as workflow

    pipeline = Pipeline.load(source)
    run = workflow.run_at(source)
    registry = discover(run.local_plugins if run else ())
    table = workflow.read_labelled(pipeline, data, sheet, asked["encoding"])
    result = workflow.evaluate(pipeline, run, table, registry, workflow.Questions(**asked))
    if output_format == "json":
        print_json(result)
        return
    print_titled(every_table(result))
    for note in result["notes"]:
        say(f"Note: {note}")
    if asked["out"] is not None:
        say(f"Validation page: {asked['out'] / 'validation.html'}")

"""`automl evaluate`."""

from pathlib import Path

import cloup

from automl_core.cli import options
from automl_core.cli.output import print_json, print_scores, say
from automl_core.cli.shared import discover


@cloup.command(epilog="Example: automl evaluate runs/first held_out.csv --format json")
@options.pipeline
@cloup.argument("data", type=options.FILE)
@options.output_format("table", "json")
@options.sheet
def evaluate(source: Path, data: Path, output_format: str, sheet: str | None) -> None:
    """Score a pipeline on labelled rows that it has not seen, with 95% intervals."""
    from automl_core.pipeline import Pipeline
    from automl_core.runs.folder import Run
    from automl_core.workflows.evaluate import evaluate_file

    pipeline = Pipeline.load(source)
    registry = discover(Run(source).local_plugins if source.is_dir() else ())
    result = evaluate_file(pipeline, data, registry, sheet)
    if output_format == "json":
        print_json(result)
        return
    say(f"Scores on {result['rows']:,} rows (the positive class is {result['positive']})")
    print_scores(result)
    if result["unlabelled_rows"]:
        say(f"Note: {result['unlabelled_rows']:,} rows with no label were left out.")

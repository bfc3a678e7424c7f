"""`automl predict`."""

import sys
from pathlib import Path
from typing import Any

import cloup

from automl_core.cli import options
from automl_core.cli.output import write_csv


@cloup.command(epilog="Example: automl predict runs/first new.csv --keep patient --out scored.csv")
@options.pipeline
@cloup.argument("data", type=options.FILE)
@options.out_file
@options.keep
@options.history
@options.sheet
@options.encoding
def predict(source: Path, data: Path, out: Path | None, **choices: Any) -> None:
    """Write each row's predicted class and probabilities as CSV."""
    from automl_core.pipeline import Pipeline
    from automl_core.workflows.predict import predict_file
    from automl_core.workflows.progress import show_status

    # A live line would be drawn over rows that go to the same terminal.
    with show_status(
        "Reading the table", live=out is not None or not sys.stdout.isatty()
    ) as report:
        write_csv(predict_file(Pipeline.load(source), data, **choices, report=report), out)

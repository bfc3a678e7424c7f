"""`automl report`."""

from pathlib import Path

import cloup

from automl_core.cli import options
from automl_core.cli.output import say
from automl_core.cli.shared import discover, open_run


@cloup.command(epilog="Example: automl report runs/first --export figures")
@options.run
@cloup.option(
    "--export",
    "folder",
    metavar="DIR",
    type=options.PATH,
    help="Also write figures as SVG, PDF and PNG, and their points, the tables, the folds and "
    "the out-of-fold predictions as CSV.",
)
def report(run_folder: Path, folder: Path | None) -> None:
    """Write the run's report.html in full, with the parts that its search had no time for."""
    from automl_core.report.writing import complete_report

    run = open_run(run_folder)
    exported = complete_report(run, discover(run.local_plugins), folder)
    say(f"Wrote {run.report_path}")
    if folder is not None:
        say(f"Exported {len(exported)} files to {folder}")

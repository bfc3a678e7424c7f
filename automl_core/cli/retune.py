"""`automl retune`."""

from pathlib import Path
from typing import Any

import cloup

from automl_core.cli import options
from automl_core.cli.closing import print_closing
from automl_core.cli.shared import discover, given, keep_to_jobs, open_run


@cloup.command(epilog="Example: automl retune runs/first --out runs/precise --min-precision 0.8")
@options.run
@cloup.option("--out", metavar="NEW", type=options.PATH, required=True, help="A new folder.")
@cloup.option("--trial", metavar="N", type=int, help="Save this trial alone as the pipeline.")
@options.objective(options.metric)
@options.plugin
def retune(
    run_folder: Path, out: Path, trial: int | None, plugins: tuple[Path, ...], **objective: Any
) -> None:
    """Make a run for another objective, or of one trial, with no training."""
    from automl_core.workflows import retune as workflow

    old = open_run(run_folder)
    keep_to_jobs(old.settings.n_jobs)
    discover(old.local_plugins, plugins)
    print_closing(workflow.retune(old, out, given(objective), trial, plugins))

"""`automl export`."""

from pathlib import Path

import cloup

from automl_core.cli import options
from automl_core.cli.output import say
from automl_core.cli.shared import open_run

_NAMES_SHOWN = 12


@cloup.command(epilog="Example: automl export runs/small --out model.onnx")
@options.run
@cloup.option("--out", metavar="FILE", type=options.PATH, required=True, help="The ONNX file.")
def export(run_folder: Path, out: Path) -> None:
    """Write a distilled run as one ONNX graph, from raw columns to decision."""
    from automl_core.table.names import listed
    from automl_core.workflows import export as workflow

    done = workflow.export(open_run(run_folder), out)
    for kind in dict.fromkeys(done.inputs.values()):
        names = [name for name, own in done.inputs.items() if own == kind]
        say(f"Inputs of {kind}: {listed(names, _NAMES_SHOWN)}")
    say("Outputs: probabilities, label")
    say(f"On {done.rows:,} of the run's rows, it is within {done.difference:.1g} of the pipeline.")
    if "string" in done.inputs.values():
        say("The graph holds the names of category levels.")
    say(f"Saved in {out}.")

"""`automl distil`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import cloup

from automl_core.cli import options
from automl_core.cli.output import print_table, say
from automl_core.cli.shared import discover, open_run, started
from automl_core.system.shell import quoted

if TYPE_CHECKING:
    from automl_core.runs.folder import Run

_TIMED_AS = 100_000


@cloup.command(epilog="Example: automl distil runs/first --out runs/small")
@options.run
@cloup.option("--out", metavar="NEW", type=options.PATH, required=True, help="A new folder.")
@cloup.option(
    "--model",
    metavar="NAME",
    help="mlp, lightgbm or logistic.  [default: the better of the first two]",
)
@cloup.option("--max-columns", metavar="N", type=int, help="Use at most this many columns.")
@cloup.option("--time", "seconds", metavar="S", type=float, help="The time limit.  [default: 60]")
def distil(run_folder: Path, out: Path, **choices: Any) -> None:
    """Teach a run's pipeline to one small, fast model, which can be exported."""
    from automl_core.workflows import distil as workflow
    from automl_core.workflows.progress import show_status

    teacher = open_run(run_folder)
    discover(teacher.local_plugins)
    with show_status("Opening the run") as report:
        student = workflow.distil(teacher, out, **choices, started=started(), report=report).run
    _print_comparison(student, [workflow.seconds_a_row(each) for each in (student, teacher)])


def _print_comparison(run: Run, seconds: list[float]) -> None:
    from automl_core.report.parts import Interval
    from automl_core.runs.equation import FILE_NAME

    summary = run.summary
    kept, teacher = summary["blend"][0]["model"], summary["teacher"]["estimate"]
    rows = [
        [name, Interval.of(score), Interval.of(teacher.get(name))]
        for name, score in summary["estimate"].items()
    ]
    rows.append(
        [f"core-seconds for {_TIMED_AS:,} rows", *(f"{_TIMED_AS * s:.3f}" for s in seconds)]
    )
    say(f"What to expect on new rows (the positive class is {summary['positive']})")
    print_table(["metric", f"student ({kept})", "teacher"], rows)
    say()
    if (threshold := summary["threshold"]) is not None:
        say(f"A row is flagged when P({summary['positive']}) is above {threshold:.4g}")
    if others := [record.model for record in run.complete if record.model != kept]:
        say(f"Also taught: {', '.join(others)}. See: automl leaderboard {quoted(run.folder)}")
    if any(record.columns for record in run.complete):
        say(f"Columns: {', '.join(summary['columns_used'])}")
    if (equation := run.folder / FILE_NAME).exists():
        for line in equation.read_text(encoding="utf-8").splitlines():
            say(line)
        say()
        say(f"Equation: {equation}")
    folder = quoted(run.folder)
    say(f"Report: {run.report_path}")
    say(f"Saved in {folder}. Next: automl predict {folder} NEW_ROWS.csv")

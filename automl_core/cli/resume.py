"""`automl resume`."""

from contextlib import closing
from pathlib import Path

import cloup

from automl_core.cli import options
from automl_core.cli.closing import print_closing
from automl_core.cli.shared import keep_to_jobs, open_run, started, warn_of_problems
from automl_core.workflows.progress import show_progress


@cloup.command(epilog="Example: automl resume runs/first --time 120")
@options.run
@cloup.option("--time", "seconds", metavar="S", type=float, help="Search this much longer.")
@cloup.option("--trials", "n_trials", metavar="N", type=int, help="Run this many more trials.")
@options.cluster
@options.debug
def resume(
    run_folder: Path, seconds: float | None, n_trials: int | None, cluster: str | None, debug: bool
) -> None:
    """Go on after a kill, or extend a finished run.

    With no option, it uses what is left of the run's own budget.
    """
    from automl_core.search.plan import Plan

    run = open_run(run_folder)
    plan = Plan.of(run)
    warn_of_problems(plan.registry)
    with (
        closing(plan.start_pool(cluster, debug)) as pool,
        show_progress(live=not debug) as report,
    ):
        keep_to_jobs(plan.settings.n_jobs)
        # Importing is slow, so the workers are started first.
        from automl_core.workflows import search as workflow

        session = workflow.Session(plan, pool, started(), report)
        facts = workflow.resume(run, session, seconds, n_trials)
    print_closing(facts)

"""The `automl` command. Commands import what they need when they run, so help is instant."""

import atexit
import gc
import sys
import time

import cloup

from automl_core.cli.audit import audit
from automl_core.cli.compare import compare
from automl_core.cli.distil import distil
from automl_core.cli.drift import drift
from automl_core.cli.evaluate import evaluate
from automl_core.cli.export import export
from automl_core.cli.leaderboard import leaderboard
from automl_core.cli.plugins import plugins
from automl_core.cli.predict import predict
from automl_core.cli.report import report
from automl_core.cli.resume import resume
from automl_core.cli.retune import retune
from automl_core.cli.search import search
from automl_core.cli.shared import OneLineErrors
from automl_core.cli.streams import prepare_process


@cloup.group(
    cls=OneLineErrors,
    epilog="Example: automl search examples/pima.csv --target Class --time 10",
    context_settings=cloup.Context.settings(
        help_option_names=["-h", "--help"], align_option_groups=False, max_content_width=100
    ),
)
@cloup.version_option(package_name="imbalanced-automl", message="%(package)s %(version)s")
def automl() -> None:
    """Find the best classifier for the rare case in a table, with scores you can trust."""


automl.section("Train", search, resume, retune)
automl.section("Look", leaderboard, report, evaluate, compare)
automl.section("Use", predict, audit, drift)
automl.section("Ship", distil, export)
automl.section("Extend", plugins)


def main() -> None:
    # `--time` covers the whole process. So far it has only computed, so CPU time is its age.
    started = time.monotonic() - time.process_time()
    prepare_process()
    atexit.register(_skip_last_collection)
    sys.exit(automl(obj=started))


def _skip_last_collection() -> None:
    """Or the exit would spend some of `--time` looking for garbage among all that was imported."""
    if "triton" not in sys.modules:  # This part of torch would print all that is left as leaks.
        gc.freeze()

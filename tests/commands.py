"""Running the command as a user would, and reading what it wrote."""

import json
import sys
import time
from pathlib import Path

import joblib
import pytest
from click.testing import CliRunner

from automl_core.cli import automl as command

AUTOML = Path(sys.executable).with_name("automl")
ROOT = Path(__file__).parent.parent
TOYS = Path(__file__).with_name("toys.py")


def automl(*arguments, status=0):
    """Run in this process, and check the exit status."""
    result = CliRunner().invoke(command, [str(each) for each in arguments], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def refusal(*arguments):
    """The one line with which the command refuses bad input."""
    result = automl(*arguments, status=2)
    assert not result.stdout
    (line,) = result.stderr.splitlines()
    return line


def toy_options(models="centroid", samplers="none", features="none"):
    space = ("--features", features, "--models", models, "--samplers", samplers)
    return ("--target", "label", "--plugin", TOYS, *space)


def toy_search(data, out, *options, trials=1, status=0, **space):
    """A search with the quick components of toys.py. Returns the run folder."""
    budget = ("--trials", trials) if trials else ()
    search = ("search", data, "--out", out, *toy_options(**space), *budget)
    automl(*search, *options, status=status)
    return out


def wait_until(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.01)
    pytest.fail("it never happened")


def summary(run):
    return json.loads((run / "summary.json").read_text())


def estimate(run, metric):
    return summary(run)["estimate"][metric]


def leaderboard(run, *options):
    return json.loads(automl("leaderboard", run, "--format", "json", *options).stdout)


def trials(run):
    return sorted((r for r in leaderboard(run) if r["trial"] != "blend"), key=lambda r: r["trial"])


def pipeline(run):
    return joblib.load(run / "pipeline.joblib")

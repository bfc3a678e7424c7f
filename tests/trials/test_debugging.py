"""What a plugin's author sees when it goes wrong."""

import logging
import os
import re
import subprocess

import pytest

from automl_core import AutoMLClassifier, InputError, ModelSpec, SearchError
from tests import tables
from tests.commands import AUTOML, TOYS, automl, leaderboard, refusal, summary, toy_search

pytestmark = pytest.mark.workers

FAULTY = """
import logging, os, signal
import numpy as np
from automl_core import ModelSpec, hookimpl

class OffByOne:
    def fit_folds(self, folds, context):
        print("printed by process", os.getpid())
        logging.getLogger("mine").warning("logged too")
        return np.take(np.arange(len(folds)), len(folds))

class Crashes:
    def fit_folds(self, folds, context):
        os.kill(os.getpid(), signal.SIGSEGV)

class Pauses:
    def fit_folds(self, folds, context):
        breakpoint()

@hookimpl
def automl_models():
    return [ModelSpec(name=c.__name__.lower(), target=c) for c in (OffByOne, Crashes, Pauses)]
"""
PLACE = r'faulty.py"?, line 10'

METRIC = """
from automl_core import MetricSpec, hookimpl

@hookimpl
def automl_metrics():
    hits = lambda y_true, y_pred: float((y_true == y_pred).mean())
    return [MetricSpec(name="hits", target=hits, takes="labels", maximize=True)]
"""


@pytest.fixture
def faulty(tmp_path):
    (tmp_path / "faulty.py").write_text(FAULTY)
    return tmp_path / "faulty.py"


def test_the_run_folder_has_each_trials_output_and_traceback(data, faulty, tmp_path):
    models = "offbyone,crashes,centroid"
    run = toy_search(data, tmp_path / "run", "--plugin", faulty, models=models, trials=3)
    logs = {
        row["model"]: run / "trials" / f"{row['trial']:04d}.log"
        for row in leaderboard(run)
        if row["trial"] != "blend"
    }
    for expected in (PLACE, "printed by process", "logged too", "IndexError"):
        assert re.search(expected, logs["offbyone"].read_text())
    assert re.search(r'faulty.py", line 14', logs["crashes"].read_text())
    assert not logs["centroid"].exists()
    assert any(re.search(r"failed.* See trials.\d+\.log", note) for note in summary(run)["notes"])


def test_plugins_check_shows_the_place(faulty):
    assert re.search(
        PLACE, automl("plugins", "check", "offbyone", "--plugin", faulty, status=1).stdout
    )
    faulty.write_text("import json\njson.loads('{')\n")
    assert "faulty.py, line 2" in refusal("plugins", "list", "--plugin", faulty)


def test_debug_prints_and_stops_at_a_breakpoint_in_the_commands_own_process(data, faulty, tmp_path):
    options = ("--plugin", faulty, "--models", "offbyone,pauses", "--samplers", "none", "--debug")
    search = ("search", data, "--target", "label", "--out", tmp_path / "run", "--trials", 4)
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(map(str, (AUTOML, *search, *options)), text=True, **pipes) as process:
        out, errors = process.communicate("p 'folds', len(folds)\nquit\n")
    assert f"printed by process {process.pid}" in out
    assert re.search(PLACE, errors)
    assert re.search(PLACE, (tmp_path / "run/trials/0000.log").read_text())
    assert "('folds', 5)" in out
    assert out.count("(Pdb)") == 2  # Leaving the debugger ended the search.


def test_debug_in_python_gives_the_workers_result_and_logs_failures(caplog):
    class Raises:
        def fit_folds(self, folds, context):
            raise RuntimeError(os.getpid())

    X = tables.mixed()
    y = X.pop("label")
    options = {"plugins": [TOYS], "models": ["centroid"], "samplers": ["none"], "n_trials": 3}
    with caplog.at_level(logging.INFO, "automl_core"):
        here = AutoMLClassifier(debug=True, **options).fit(X, y)
    assert "Trial 2 (none+centroid) is complete" in caplog.text
    apart = AutoMLClassifier(n_jobs=1, **options).fit(X, y)
    assert here.predict_proba(X) == pytest.approx(apart.predict_proba(X))

    options |= {"plugins": [ModelSpec(name="raises", target=Raises)], "models": ["raises"]}
    with pytest.raises(SearchError, match=rf"RuntimeError: {os.getpid()}\. See .*0000\.log"):
        AutoMLClassifier(debug=True, **options).fit(X, y)
    assert "test_debugging.py" in caplog.text
    with pytest.raises(InputError, match="only one"):
        AutoMLClassifier(debug=True, client=object(), **options).fit(X, y)


def test_a_metric_is_added_to_a_finished_run(run, tmp_path):
    (plugin := tmp_path / "mine.py").write_text(METRIC)
    rows = leaderboard(run, "--plugin", plugin, "--metrics", "hits,accuracy")
    assert [row["hits"] for row in rows] == pytest.approx([row["accuracy"] for row in rows])
    automl("retune", run, "--plugin", plugin, "--metric", "hits", "--out", new := tmp_path / "new")
    assert "give it a new name" in automl("leaderboard", new, "--plugin", plugin).stderr
    plugin.unlink()
    assert summary(new)["lead_metric"] == "hits"
    assert all(row["hits"] > 0.5 for row in leaderboard(new))
    assert "no metric 'hits'" in refusal("leaderboard", run, "--metrics", "hits")

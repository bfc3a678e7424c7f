"""The threads that searching and predicting use."""

import os
import subprocess
import sys
from pathlib import Path

import pyarrow
import pytest
from threadpoolctl import threadpool_info

from automl_core import AutoMLClassifier, MetricSpec
from automl_core.recipe.calibrate import Calibration
from automl_core.system.cores import core_count
from tests import tables
from tests.commands import TOYS, pipeline, refusal

pytestmark = pytest.mark.workers

STORED = Path(__file__).with_name("stored") / "format-1"

# As a web server does: load and predict, then fork the processes that answer requests.
SERVER = """
import os, signal, sys, joblib, pandas as pd

rows = pd.concat([pd.read_csv(sys.argv[2])] * 30)
expected = (pipeline := joblib.load(sys.argv[1])).predict_proba(rows)
import torch
torch.ones(1000, 1000).exp()  # The server's own use of OpenMP.
if not os.fork():
    signal.alarm(30)
    answers = pipeline.predict_proba(rows), joblib.load(sys.argv[1]).predict_proba(rows)
    os._exit(0 if all((each == expected).all() for each in answers) else 1)
sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork here")
def test_every_built_in_model_predicts_in_a_forked_child():
    command = [sys.executable, "-c", SERVER, STORED / "every-model.joblib", STORED / "rows.csv"]
    subprocess.run(command, check=True, env=os.environ | {"OMP_NUM_THREADS": "2"})


def most_threads():
    libraries = (each["num_threads"] for each in threadpool_info())
    return max(core_count(), pyarrow.cpu_count(), *libraries)


@pytest.mark.skipif(core_count() < 2, reason="there is only one core")
def test_one_job_is_one_core_in_the_workers_and_in_the_caller(monkeypatch):
    def threads(y_true, y_pred):
        from threadpoolctl import threadpool_info

        return float(max(each["num_threads"] for each in threadpool_info()))

    X = tables.mixed()
    y = X.pop("label")
    spy = MetricSpec(name="threads", target=threads, takes="labels", maximize=False)
    options = {"models": ["centroid"], "samplers": ["none"], "n_trials": 1, "n_jobs": 1}
    before = most_threads()
    search = AutoMLClassifier(plugins=[TOYS, spy], metric="threads", **options).fit(X, y)
    assert set(search.leaderboard_["threads"]) == {1}
    assert search.summary_["estimate"]["threads"]["high"] == pytest.approx(1)
    assert search.retune(metric="threads").summary_["estimate"]["threads"]["value"] == 1
    monkeypatch.setattr(type(search.pipeline_), "predict_proba", lambda *_, **__: most_threads())
    assert search.predict_proba(X) == 1
    assert most_threads() == before > 1


@pytest.mark.parametrize("rows", [10, 60_000])
def test_predicting_lowers_the_libraries_threads_only_meanwhile(run, rows, monkeypatch):
    def threads():
        return [each["num_threads"] for each in threadpool_info()]

    loaded, original, seen = pipeline(run), Calibration.__call__, set()
    monkeypatch.setattr(Calibration, "__call__", lambda *a: seen.update(threads()) or original(*a))
    before = threads()
    loaded.predict_proba(tables.mixed().sample(rows, replace=True, random_state=0))
    assert seen == {1}
    assert threads() == before


def test_cuda_with_no_gpu_is_refused_before_anything_is_written(data, tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    line = refusal("search", data, "--target", "label", "--device", "cuda", "--out", tmp_path / "r")
    assert "NVIDIA GPU" in line
    assert not (tmp_path / "r").exists()

import os
import subprocess
import threading
from pathlib import Path

import distributed
import psutil
import pytest

from automl_core import AutoMLClassifier, InputError
from automl_core.trials.workers.cluster import ClusterPool
from tests import tables
from tests.commands import (
    AUTOML,
    TOYS,
    automl,
    pipeline,
    toy_options,
    toy_search,
    trials,
    wait_until,
)

pytestmark = pytest.mark.workers


@pytest.fixture
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        distributed.LocalCluster(n_workers=2, **options) as cluster,
        cluster.get_client() as client,
    ):
        yield client


def test_a_search_outlives_one_of_its_two_workers(client, data, tmp_path):
    run, finished = tmp_path / "run", threading.Event()
    victim = psutil.Process(next(iter(client.run(os.getpid).values())))

    def kill_mid_search():
        while not finished.wait(0.01):
            if len(list(run.glob("trials/*.json"))) >= 3:
                return victim.kill()
        return None

    killer = threading.Thread(target=kill_mid_search)
    killer.start()
    try:
        toy_search(data, run, "--cluster", client.scheduler.address, models="slow", trials=12)
    finally:
        finished.set()
        killer.join()
    assert not victim.is_running()
    assert [row["status"] for row in trials(run)] == ["complete"] * 12
    assert len(pipeline(run).predict(tables.mixed())) == 300


def test_a_client_gives_the_local_result_and_a_stale_worker_is_named(client):
    X = tables.mixed()
    y = X.pop("label")
    options = {"plugins": [TOYS], "models": ["centroid"], "samplers": ["none"], "n_trials": 6}
    remote = AutoMLClassifier(client=client, **options).fit(X, y)
    local = AutoMLClassifier(n_jobs=2, **options).fit(X, y)
    assert (remote.predict_proba(X) == local.predict_proba(X)).all()
    with pytest.raises(
        InputError, match=r"tcp://127.0.0.1:\d+ lacks automl-qda. Install automl-qda==1"
    ):
        ClusterPool(client, {"automl-qda": "1"})
    with pytest.raises(InputError, match=r"has numpy .* Install numpy==0.1"):
        ClusterPool(client, {"numpy": "0.1"})


def test_a_run_with_cached_features_resumes_on_a_cluster(client, data, tmp_path):
    run = toy_search(data, tmp_path / "run", "--debug", features="arithmetic")
    automl("resume", run, "--trials", 1, "--cluster", client.scheduler.address)
    assert [row["status"] for row in trials(run)] == ["complete"] * 2


def test_a_killed_driver_leaves_neither_its_table_nor_a_process(client, data, tmp_path):
    def leftovers(dask_worker):
        tables = Path(dask_worker.local_directory).rglob("X.npy")
        return len(list(tables)), len(psutil.Process().children())

    options = (*toy_options("hangs"), "--trials", 2, "--cluster", client.scheduler.address)
    command = map(str, (AUTOML, "search", data, "--out", tmp_path / "run", *options))
    with subprocess.Popen(command) as driver:
        try:
            wait_until(lambda: all(client.processing().values()))
            assert set(client.run(leftovers).values()) == {(1, 1)}
        finally:
            driver.kill()
    wait_until(lambda: set(client.run(leftovers).values()) == {(0, 0)})

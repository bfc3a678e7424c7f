import errno
import signal
import subprocess
from contextlib import contextmanager

import psutil
import pytest

from automl_core.runs.folder import Run
from tests import tables
from tests.commands import (
    AUTOML,
    automl,
    pipeline,
    refusal,
    summary,
    toy_options,
    toy_search,
    trials,
    wait_until,
)

pytestmark = pytest.mark.workers

TRIALS = 12


def records(run):
    return {path.name: path.read_bytes() for path in run.glob("trials/[0-9]*.json")}


@contextmanager
def searching(data, run, until):
    """A real search in a process of its own, and its workers, once `until` holds."""
    options = (*toy_options("slow,centroid"), "--grid", "--trials", TRIALS, "--jobs", 2)
    command = map(str, (AUTOML, "search", data, "--out", run, *options))
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        wait_until(until)
        driver = psutil.Process(process.pid)
        driver.suspend()
        try:
            yield driver
        finally:
            if driver.is_running() and driver.status() == psutil.STATUS_STOPPED:
                driver.resume()
            process.communicate()
            driver.returncode = process.returncode


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("done", [0, 1, 7, TRIALS])
def test_a_killed_search_resumes_with_every_completed_trial(data, tmp_path, done):
    run = tmp_path / "run"
    with searching(
        data, run, lambda: (run / "run.json").exists() and len(records(run)) >= done
    ) as driver:
        workers = driver.children()
        driver.kill()
    wait_until(lambda: all(map(gone, workers)))
    before = records(run)
    automl("resume", run)
    assert before.items() <= records(run).items()
    assert [(row["trial"], row["status"]) for row in trials(run)] == [
        (n, "complete") for n in range(TRIALS)
    ]
    assert set(pipeline(run).predict(tables.mixed())) == {"ok", "fraud"}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_search_finishes_with_the_trials_so_far(data, tmp_path, number):
    run = tmp_path / "run"
    with searching(data, run, lambda: records(run)) as driver:
        workers = driver.children()
        driver.send_signal(number)
    assert driver.returncode == 0
    assert 0 < summary(run)["trials"]["complete"] < TRIALS
    assert len(pipeline(run).predict(tables.mixed())) == 300
    assert workers
    assert all(map(gone, workers))


def test_two_processes_cannot_write_one_run(data, tmp_path):
    run = tmp_path / "run"
    with searching(data, run, lambda: records(run)):
        assert "Another process" in refusal("resume", run)


def test_a_full_disk_loses_no_finished_trial(data, tmp_path, monkeypatch):
    save = Run.save_record

    def fill_up(run, record):
        if len(run.records) == 2:
            raise OSError(errno.ENOSPC, "No space left on device")
        save(run, record)

    run = tmp_path / "run"
    with monkeypatch.context() as patch:
        patch.setattr(Run, "save_record", fill_up)
        result = automl("search", data, *toy_options(), "--trials", 5, "--out", run, status=1)
    assert f"No space left on device. Fix that, then: automl resume {run}" in result.stderr
    before = records(run)
    automl("resume", run)
    assert len(before) == 2
    assert before.items() <= records(run).items()
    assert summary(run)["trials"]["complete"] == 5


def test_a_finished_run_is_extended_with_its_own_data_and_plugins(tmp_path):
    data = tables.saved(tables.mixed(), tmp_path / "data.csv")
    run = toy_search(data, tmp_path / "run", trials=4)
    data.unlink()
    automl("resume", run, "--trials", 4)
    assert len({row["params"]["model.sharpness"] for row in trials(run)}) == 8


def test_past_the_disk_cap_weak_trials_lose_their_models_but_keep_their_scores(data, tmp_path):
    run = toy_search(data, tmp_path / "run", models="centroid,prior", trials=2)
    Run.open(run).trim_models(cap=1)
    automl("retune", run, "--out", tmp_path / "f1", "--metric", "f1")
    assert [row["status"] for row in trials(tmp_path / "f1")] == ["complete"] * 2
    assert any("lost their models: 1" in note for note in summary(tmp_path / "f1")["notes"])
    assert "disk cap" in refusal("retune", run, "--out", tmp_path / "one", "--trial", 1)


def test_next_months_search_takes_the_settings_and_the_best_trials(data, tmp_path):
    options = ("--metric", "f1", "--ignore", "noise", "--categorical", "age", "--no-blend")
    first = toy_search(data, tmp_path / "first", *options, trials=9)
    later = tables.saved(tables.mixed(seed=1), tmp_path / "later.csv")
    automl("search", later, "--from", first, "--trials", 2, "--out", tmp_path / "next")
    old, new = summary(first), summary(tmp_path / "next")
    assert new["settings"] == {**old["settings"], "n_trials": 2}
    assert [c["kind"] for c in new["columns"]] == [c["kind"] for c in old["columns"]]
    assert trials(tmp_path / "next")[0]["params"] == old["blend"][0]["params"]

"""What becomes of a search with no `out` when it is copied, refused or interrupted."""

import copy
import gc
import pickle
import signal
import tempfile

import optuna
import pytest

from automl_core import AutoMLClassifier, InputError
from tests import tables
from tests.commands import TOYS, automl, trials

pytestmark = pytest.mark.workers


@pytest.fixture(autouse=True)
def own_temporary_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


def toy(**options):
    quick = {"models": ["centroid"], "samplers": ["none"], "n_trials": 1, "n_jobs": 1}
    return AutoMLClassifier(plugins=[TOYS], features="none", **quick | options)


def X_y():
    X = tables.mixed()
    return X, X.pop("label")


def test_copies_keep_the_folder_and_a_late_pickle_is_told_what_to_do():
    search = toy().fit(*X_y())
    stored, folder = pickle.dumps(search), search.run_
    for duplicate in (copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each))):
        search = duplicate(search)
        gc.collect()
        assert search.retune(metric="f1").summary_["lead_metric"] == "f1"
    del search
    gc.collect()
    assert not folder.exists()
    with pytest.raises(InputError, match="Fit again with `out`"):
        pickle.loads(stored).retune(metric="f1")


def test_the_folder_that_an_unmet_floor_names_is_still_there(tmp_path):
    with pytest.warns(match="are kept in"), pytest.raises(InputError) as raised:
        toy(models=["prior"], min_precision=0.99).fit(*X_y())
    message = str(raised.value)
    del raised
    gc.collect()
    (folder,) = tmp_path.glob("automl-*")
    assert str(folder) in message
    automl("retune", folder, "--metric", "f1", "--out", tmp_path / "retuned")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_fit_with_its_trials_saved_and_then_reaches_the_caller(number):
    class Interrupts(optuna.samplers.RandomSampler):
        def before_trial(self, study, trial):
            signal.raise_signal(number)

    search, (X, y) = toy(n_trials=50, optuna_sampler=Interrupts()), X_y()
    previous = signal.signal(number, signal.default_int_handler)
    try:
        with pytest.warns(match="are kept in"), pytest.raises(KeyboardInterrupt):
            search.fit(X, y)
    finally:
        signal.signal(number, previous)
    assert len(search.predict(X)) == len(X)
    folder = search.run_
    del search
    gc.collect()
    assert 1 <= len(trials(folder)) <= 2

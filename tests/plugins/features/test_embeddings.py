"""`embeddings` with a real sentence model, which the first run downloads."""

import os
import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from automl_core import AutoMLClassifier, Context, InputError
from automl_core.testing.features import plain_rows
from automl_plugins.features.embeddings import Embeddings
from tests.commands import AUTOML
from tests.tables import messages, saved


def test_it_knows_a_word_that_training_never_met():
    ills = ["fever", "cough", "rash", "headache", "nausea", "back pain"]
    things = ["table", "car", "book", "lamp", "ticket", "garden", "phone", "coat", "key", "cake"]
    notes = [
        f"{who} called about a {what}"
        for who in ("He", "She", "Ann", "Bob", "Kim")
        for what in ills + things
    ]
    y = [note.endswith(tuple(ills)) for note in notes]
    options = {"models": ["logistic"], "samplers": ["none"], "n_trials": 1}
    search = AutoMLClassifier(features=["embeddings"], text=["note"], **options)
    search.fit(pd.DataFrame({"note": notes}), y)
    new = pd.DataFrame({"note": ["He called about a migraine", "He called about a bicycle", ""]})
    assert search.pipeline_.predict(new)[:2].tolist() == [True, False]


def test_another_model_under_the_same_name_is_refused():
    rows = plain_rows().take(slice(20))
    maker = Embeddings().fit_columns(rows, Context(n_classes=2)).maker
    with pytest.raises(InputError, match="not the one that this pipeline was trained with"):
        replace(maker, probe=np.roll(maker.probe, 1)).columns(rows.X)


def test_with_no_network_it_says_so_in_one_line(tmp_path):
    search = ["search", saved(messages(60), tmp_path / "data.csv"), "--target", "label"]
    done = subprocess.run(
        [AUTOML, *search, "--features", "embeddings", "--out", tmp_path / "run", "--jobs", "1"],
        env=os.environ
        | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    (line,) = done.stderr.splitlines()
    assert done.returncode == 2
    assert "could not be fetched" in line
    assert not (tmp_path / "run").exists()

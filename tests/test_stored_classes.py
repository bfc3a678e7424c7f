"""Files of format 1 that name every class which a user's file can. Never regenerate them.

Each `NAME.csv` holds what `NAME.joblib`, or the pipeline in `NAME.zip`, gave for `every-kind.csv`.

- `wrappers`: `--order`, `--group` and `--weight`; crosses, selected columns, thinned rows, the
  staged samplers and a scikit-learn classifier. The pipeline file holds every trial and fold.
- `plugins`: `--repeats`, `--costs`, and the models, sampler and metric of `plugins.py.txt`.
- `classifier`: a fitted `AutoMLClassifier`, with a floor and true or false as labels.
- `estimators`: the papers' methods as scikit-learn estimators.
"""

import io
import shutil
import sys
from pathlib import Path

import joblib
import pandas as pd
import pytest

from tests.commands import automl, pipeline, refusal, trials

STORED = Path(__file__).with_name("stored") / "format-1"
ROWS = STORED / "every-kind.csv"

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


@pytest.fixture(params=["wrappers", "plugins"])
def name(request, tmp_path, monkeypatch):
    """Python 3.11 compiled the plugins in these files, so they are imported from their source."""
    shutil.copy(STORED / "plugins.py.txt", tmp_path / "own.py")
    monkeypatch.syspath_prepend(tmp_path)
    yield request.param
    sys.modules.pop("own", None)


def check_predictions(loaded, name):
    rows, expected = pd.read_csv(ROWS), pd.read_csv(STORED / f"{name}.csv")
    assert loaded.predict(rows).tolist() == expected.pop("prediction").tolist()
    assert loaded.predict_proba(rows) == pytest.approx(expected.to_numpy(), abs=1e-5)


def unpacked(name, folder):
    shutil.unpack_archive(STORED / f"{name}-run.zip", folder, "zip")
    return folder


def test_a_pipeline_gives_its_recorded_predictions_in_python_and_by_command(name):
    file = STORED / f"{name}.joblib"
    check_predictions(joblib.load(file), name)
    written = pd.read_csv(io.StringIO(automl("predict", file, ROWS).stdout))
    pd.testing.assert_frame_equal(written, pd.read_csv(STORED / f"{name}.csv"), atol=1e-4)


def test_a_run_folder_serves_every_command(name, tmp_path):
    run = unpacked(name, tmp_path / "run")
    check_predictions(pipeline(run), f"{name}-run")
    assert pipeline(run).explain(pd.read_csv(ROWS).head(2)).abs().to_numpy().sum() > 0
    assert "auc" in automl("evaluate", run, ROWS).stdout.lower()
    assert automl("audit", run, "--top", 3).stdout
    assert automl("audit", run, ROWS, "--top", 3).stdout
    automl("report", run)
    automl("retune", run, "--out", tmp_path / "other", "--metric", "f1")
    assert automl("predict", tmp_path / "other", ROWS).stdout.count("\n") == 31
    before = len(trials(run))
    automl("resume", run, "--trials", 1)
    assert [each["status"] for each in trials(run)] == ["complete"] * (before + 1)


def test_code_from_another_python_is_never_run_and_its_source_is_asked_for(tmp_path):
    assert "own.py" in refusal("predict", STORED / "plugins.joblib", ROWS)
    assert "PYTHONPATH" in refusal("leaderboard", unpacked("plugins", tmp_path / "run"))


def test_a_pickled_search_predicts_and_retunes(tmp_path, monkeypatch):
    search = joblib.load(STORED / "classifier.joblib")
    check_predictions(search, "classifier")
    assert "min_recall=0.6" in repr(search)
    assert search.get_params()["group"] == "customer"
    assert len(search.study_.trials) == 2
    monkeypatch.chdir(tmp_path)
    unpacked("classifier", search.run_)
    assert search.retune(metric="f1").predict(pd.read_csv(ROWS)).dtype == bool


def test_pickled_estimators_give_their_recorded_probabilities():
    estimators = joblib.load(STORED / "estimators.joblib")
    rows = pd.read_csv(ROWS)[["amount", "age", "till", "shift"]]
    assert len(estimators.pop("under_sampler").sample_indices_)
    found = {name: each.predict_proba(rows)[:, 0] for name, each in estimators.items()}
    expected = pd.read_csv(STORED / "estimators.csv")
    pd.testing.assert_frame_equal(pd.DataFrame(found), expected, atol=1e-5)

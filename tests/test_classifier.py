import gc
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars
import pyarrow
import pytest
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from automl_core import AutoMLClassifier
from tests import tables
from tests.commands import TOYS

# docs/python.md lists these too.
EXCEPTIONS = {
    "check_classifiers_train": "predict applies a decision rule, so it is not always the argmax",
    "check_sample_weight_equivalence_on_dense_data": "repeating a row changes the folds",
    "check_sample_weight_equivalence_on_sparse_data": "repeating a row changes the folds",
}


def quick(**options):
    space = {"plugins": [TOYS], "models": ["centroid"], "samplers": ["none"]}
    return AutoMLClassifier(**{"n_trials": 1, "folds": 2, **space, **options})


@pytest.fixture
def X_y():
    table = tables.mixed()
    return table.drop(columns="label"), table["label"]


@parametrize_with_checks([quick()], expected_failed_checks=lambda _: EXCEPTIONS, xfail_strict=True)
def test_scikit_learn_contract(estimator, check):
    if check.func.__name__.startswith("check_estimator_sparse_") and "tag" not in repr(check.func):
        pytest.skip("It runs a search for each of nine formats, which all become one dense table.")
    check(estimator)


def test_it_works_inside_scikit_learns_tools(X_y):
    X, y = X_y
    steps = make_pipeline(StandardScaler(), clone(quick()))
    assert cross_val_score(steps, X[["amount", "age"]], y, cv=2, scoring="roc_auc").min() > 0.7


@pytest.mark.parametrize(
    "recode",
    [
        lambda rare: rare,
        lambda rare: rare * 7 - 1,
        lambda rare: rare.astype("Int64"),
        lambda rare: rare.map({True: "01", False: "02"}),
        lambda rare: rare.map({True: "None", False: "some"}).astype("category"),
    ],
    ids=["boolean", "integer", "nullable", "codes", "categorical"],
)
def test_predictions_are_the_users_own_labels(X_y, recode):
    X, y = X_y[0], recode(X_y[1] == "fraud")
    predicted = quick().fit(X, y).predict(X).tolist()
    assert {(type(label), label) for label in predicted} == {(type(v), v) for v in y.tolist()}
    assert np.mean(np.array(predicted) == np.array(y.tolist())) > 0.7


def test_polars_and_arrow_give_what_pandas_does(X_y):
    X, y = X_y
    expected = quick().fit(X, y).predict_proba(X)
    search = quick().fit(polars.from_pandas(X), polars.from_pandas(y))
    assert np.array_equal(search.predict_proba(pyarrow.Table.from_pandas(X)), expected)


def test_retune_gives_a_new_classifier_and_leaves_the_first(X_y):
    X, y = X_y
    search = quick().fit(X, y)
    before = search.predict(X)
    costs = pd.DataFrame([[0, 100], [1, 0]], ["fraud", "ok"], ["fraud", "ok"])
    cautious = search.retune(costs=costs)
    assert (cautious.predict(X) == "fraud").sum() > (before == "fraud").sum()
    assert (cautious.retune(metric="gmean").predict(X) == before).all()
    assert (search.predict(X) == before).all()


def test_a_temporary_run_goes_with_its_classifier_but_a_pickle_still_predicts(X_y):
    search = quick().fit(*X_y)
    folder, stored = search.run_, pickle.dumps(search)
    assert folder.is_dir()
    del search
    gc.collect()
    assert not folder.exists()
    copy = pickle.loads(stored)
    assert len(copy.predict(X_y[0])) == 300


def test_a_script_with_no_main_guard_can_define_its_own_model(data, tmp_path):
    (tmp_path / "script.py").write_text(
        f"""
import pandas
from sklearn.naive_bayes import GaussianNB
from automl_core import AutoMLClassifier, ModelSpec

class Mine(GaussianNB):
    pass

print("ran")
X = pandas.read_csv({str(data)!r})
y = X.pop("label")
plugins = [ModelSpec(name="mine", target=Mine)]
AutoMLClassifier(plugins=plugins, models=["mine"], n_trials=1, out="run").fit(X, y)
"""
    )
    assert (
        subprocess.check_output([sys.executable, "script.py"], cwd=tmp_path, text=True) == "ran\n"
    )
    (tmp_path / "script.py").unlink()
    load = "import joblib; print(joblib.load('run/pipeline.joblib'))"
    assert "none+mine" in subprocess.check_output(
        [sys.executable, "-c", load], cwd=tmp_path, text=True
    )

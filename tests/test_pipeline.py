import matplotlib
import numpy as np
import pytest
from sklearn import metrics
from sklearn.calibration import CalibrationDisplay
from sklearn.inspection import PartialDependenceDisplay, permutation_importance

from automl_core import InputError, InputWarning, Pipeline
from tests import commands, tables


@pytest.fixture(scope="module")
def pipeline(run):
    return commands.pipeline(run)


@pytest.fixture
def X():
    return tables.mixed(60, seed=1).drop(columns="label")


def test_a_row_scores_the_same_in_any_batch(pipeline, X):
    alone = np.concatenate([pipeline.predict_proba(X.iloc[[row]]) for row in range(len(X))])
    assert alone == pytest.approx(pipeline.predict_proba(X), abs=1e-6)
    many = pipeline.predict_proba(X.loc[np.tile(X.index, 600)])
    assert many[-len(X) :] == pytest.approx(alone, abs=1e-6)


def test_columns_are_matched_by_name_or_else_by_position(pipeline, X):
    expected = pipeline.predict_proba(X)
    assert np.array_equal(pipeline.predict_proba(X.iloc[:, ::-1].assign(extra=1)), expected)
    assert np.array_equal(pipeline.predict_proba(X.to_numpy()), expected)
    assert list(pipeline.feature_names_in_) == list(X)
    with pytest.raises(InputError, match="'age'"):
        pipeline.predict(X.drop(columns="age"))


@pytest.mark.parametrize("amount", [np.inf, -np.inf, 1e300, np.nan])
def test_wild_values_give_finite_probabilities(pipeline, X, amount):
    with pytest.warns(InputWarning):
        proba = pipeline.predict_proba(X.head(10).assign(amount=amount, shop="never seen"))
    assert proba.sum(axis=1) == pytest.approx(1)


def test_it_works_with_scikit_learns_inspection_tools(pipeline):
    matplotlib.use("agg")
    X = tables.mixed(200, seed=1)
    y = X.pop("label")
    found = permutation_importance(pipeline, X, y, scoring="roc_auc", n_repeats=2, random_state=0)
    assert X.columns[found.importances_mean.argmax()] == "amount"
    fraud = {"pos_label": "fraud"}
    assert metrics.RocCurveDisplay.from_estimator(pipeline, X, y, **fraud).roc_auc > 0.75
    assert (
        metrics.PrecisionRecallDisplay.from_estimator(pipeline, X, y, **fraud).average_precision
        > 0.4
    )
    assert (
        metrics.ConfusionMatrixDisplay.from_estimator(pipeline, X, y).confusion_matrix.sum() == 200
    )
    assert len(CalibrationDisplay.from_estimator(pipeline, X, y, **fraud).prob_true) > 1
    assert PartialDependenceDisplay.from_estimator(
        pipeline, X, ["amount"], grid_resolution=3
    ).pd_results


def reopened(pipeline, member=None, **changes):
    stored = pipeline.state.to_stored()
    members = [{**stored["members"][0], **(member or {})}]
    Pipeline.__new__(Pipeline).__setstate__({**stored, "members": members, **changes})


def test_a_pipeline_that_cannot_open_says_what_to_install(pipeline):
    from_plugin = {"models": [b"cautoml_qda\nModel\n."], "sources": ["automl-qda"]}
    with pytest.raises(InputError, match=r"Install automl-qda==1\.2"):
        reopened(pipeline, from_plugin, libraries={"automl-qda": "1.2"})
    with pytest.raises(InputError, match=r"Install scikit-learn==0\.1"):
        reopened(pipeline, {"models": [b"csklearn\nGone\n."]}, libraries={"scikit-learn": "0.1"})
    with pytest.raises(InputError, match="later release"):
        reopened(pipeline, format_version=99)


def test_it_names_no_path(run):
    assert str(run.parent.parent).encode() not in (run / "pipeline.joblib").read_bytes()

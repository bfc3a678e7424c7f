"""Classes that have an order, and several positive classes that count as one."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

from automl_core import AutoMLClassifier, MetricSpec, audit_rows
from automl_core.search.plan import Plan
from automl_core.task.prepare import prepare_task
from tests import tables
from tests.commands import automl, estimate, pipeline, refusal, summary, toy_options, toy_search

GRADES = ["good", "fair", "poor", "dire"]  # Sorted, they would be dire, fair, good, poor.


def patients(rows, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 3)).round(3)
    grade = np.digitize(X @ (1.0, 0.6, 0.0) + rng.logistic(size=rows), (0.3, 2.0, 3.3))
    return pd.DataFrame(X).add_prefix("x").assign(label=np.array(GRADES)[grade])


def kappa(true, predicted):
    return cohen_kappa_score(true, predicted, labels=GRADES, weights="quadratic")


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return tables.saved(patients(3000), tmp_path_factory.mktemp("grades") / "data.csv")


@pytest.fixture(scope="module")
def graded(table):
    options = ("--grades", "Good, fair,poor,dire,dead", "--metric", "kappa")
    return toy_search(table, table.with_name("run"), *options)


@pytest.fixture(scope="module")
def new():
    return patients(20_000, seed=1)


def test_kappa_follows_the_grades_and_the_rule_is_tuned_for_it(graded, new):
    saved = pipeline(graded)
    truth = kappa(new["label"], saved.predict(new))
    assert estimate(graded, "kappa")["low"] < truth < estimate(graded, "kappa")["high"]
    likeliest = saved.classes_[saved.predict_proba(new).argmax(axis=1)]
    assert truth > kappa(new["label"], likeliest) + 0.03


def test_tables_follow_the_grades_and_probabilities_stay_sorted(graded, new, tmp_path):
    saved, rows = pipeline(graded), new[:500]
    assert list(summary(graded)["per_class"]) == summary(graded)["grades"] == GRADES
    assert saved.classes_.tolist() == sorted(GRADES)
    proba = pd.DataFrame(saved.predict_proba(rows), columns=saved.classes_)
    assert proba.mean().sort_values(ascending=False).index.tolist() == GRADES

    file = tables.saved(rows, tmp_path / "new.csv")
    written = pd.read_csv(io.StringIO(automl("predict", graded, file).stdout))
    assert written.pop("prediction").tolist() == saved.predict(rows).tolist()
    assert written.to_numpy() == pytest.approx(proba[GRADES].to_numpy(), abs=1e-5)
    found = json.loads(automl("evaluate", graded, file, "--format", "json").stdout)
    assert list(found["per_class"]) == GRADES
    assert found["estimate"]["kappa"]["value"] == pytest.approx(
        kappa(rows["label"], saved.predict(rows))
    )
    assert found["estimate"]["auc"]["value"] > 0.7


def test_an_ordered_categorical_gives_a_metric_plugin_its_order(new):
    def quadratic(true, predicted):
        return cohen_kappa_score(true, predicted, weights="quadratic")

    mine = MetricSpec(name="mine", target=quadratic, takes="labels", maximize=True)
    y = pd.Series(pd.Categorical(new["label"][:600], GRADES, ordered=True), name="label")
    space = {"models": ["logistic"], "samplers": ["none"], "n_trials": 1, "plugins": [mine]}
    search = AutoMLClassifier(**space, debug=True).fit(new[:600].drop(columns="label"), y)
    scores = search.evaluate(new[600:1600], metrics=["mine", "kappa"])["estimate"]
    truth = kappa(new["label"][600:1600], search.predict(new[600:1600]))
    assert scores["mine"]["value"] == pytest.approx(truth) == scores["kappa"]["value"]
    assert search.classes_.tolist() == sorted(GRADES)
    again = AutoMLClassifier(from_run=search.run_, debug=True).fit(
        new[:600].drop(columns="label"), y.astype(str)
    )
    assert again.summary_["grades"] == list(GRADES)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--grades", "good,fair,por,dire"), "lacks the class 'poor'"),
        (("--grades", "good,fair,poor,dire,fair"), "repeats the class 'fair'"),
        (("--metric", "kappa"), "--grades"),
        ([part for grade in GRADES for part in ("--positive", grade)], "every class"),
    ],
)
def test_a_wrong_or_missing_order_is_refused(table, tmp_path, options, words):
    assert words in refusal("search", table, "--out", tmp_path / "run", *toy_options(), *options)


def test_several_positive_labels_count_as_one(graded, new, tmp_path):
    options = ("--positive", "poor", "--positive", "dire", "--min-recall", 0.8)
    automl("retune", graded, "--out", run := tmp_path / "run", *options)
    saved, worse = pipeline(run), ["poor", "dire"]
    flagged = np.isin(saved.predict(new), worse)
    assert 0.8 <= flagged[new["label"].isin(worse)].mean() < 0.87
    risk = saved.predict_proba(new)[:, np.isin(saved.classes_, worse)].sum(axis=1)
    assert np.array_equal(flagged, risk > summary(run)["threshold"])
    assert np.mean(saved.predict(new) == "dire") < 2 * np.mean(new["label"] == "dire")
    assert summary(run)["positive"] == "poor or dire"
    reasons = saved.explain(new[:3])
    assert reasons.sum(axis=1).to_numpy() + reasons.attrs["baseline"] == pytest.approx(risk[:3])


def test_an_audit_ranks_by_the_expected_loss_that_the_rule_flags_by(graded, new, tmp_path):
    automl(
        "retune", graded, "--out", run := tmp_path / "run", "--miss-cost", 50, "--review-cost", 10
    )
    listed = audit_rows(run, new[:200], top=200)
    assert listed.attrs["classes"] == ["dire"]
    assert listed["pays"].sum() == np.sum(pipeline(run).predict(new[:200]) == "dire") > 0


@pytest.mark.parametrize("graded", [True, False])
def test_ordinal_models_take_part_only_with_grades(graded):
    plan = Plan.new({"target": "label", "grades": GRADES if graded else ()})
    models = plan.suiting(prepare_task(patients(200), plan.settings)).space.models
    assert ("ordinal_lightgbm" in models) == graded
    assert "lightgbm" in models

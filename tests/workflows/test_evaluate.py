import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import special
from sklearn import metrics

from automl_core import AutoMLClassifier, InputError
from tests import tables
from tests.commands import TOYS, automl, pipeline, refusal, summary, toy_search

GRADES = ("none", "mild", "severe")


def evaluated(source, data, *options):
    return json.loads(automl("evaluate", source, data, "--format", "json", *options).stdout)


def scores(rows, risk="risk"):
    event = rows["label"] == "fraud"
    auc, ap = metrics.roc_auc_score, metrics.average_precision_score
    return {"auc": auc(event, rows[risk]), "map": ap(event, rows[risk])}


def values(figures):
    return {name: figure["value"] for name, figure in figures.items()}


@pytest.fixture(scope="module")
def new(run):
    """New rows, with the pipeline's own `risk`, and columns that it was not trained on."""
    rows = tables.mixed(600, seed=1)
    return rows.assign(
        risk=pipeline(run).predict_proba(rows)[:, 0],
        sex=np.resize(["F", "M", "f ", " m"], 600),
        seen=pd.date_range("2024-01-20", periods=600, freq="2h").strftime("%d/%m/%Y"),
        credit=-rows["amount"].where(rows.index >= 50),
    )


@pytest.fixture(scope="module")
def file(new, tmp_path_factory):
    return tables.saved(new, tmp_path_factory.mktemp("new") / "new.csv")


@pytest.fixture(scope="module")
def single(run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("single") / "run"
    automl("retune", run, "--out", folder, "--trial", 0)
    return folder


@pytest.fixture(scope="module")
def found(run, file, single):
    by = ("--by", "Sex", "--by", "age:45,55", "--by", "seen")
    against = ("--against", single, "--against", "credit")
    return evaluated(run, file, "--metrics", "auc,map", *by, *against)


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    """A search of weighted grades, of which two are sought, and new rows for it."""
    trained, new = (tables.mixed(500, GRADES, (0.6, 0.25, 0.15), seed) for seed in (0, 1))
    search = AutoMLClassifier(
        models=["centroid"], samplers=["none"], plugins=[TOYS], n_trials=1, n_jobs=1,
        weight="cost", grades=GRADES, positive=["mild", "severe"],
    )  # fmt: skip
    trained, new = (rows.assign(cost=rows["amount"]) for rows in (trained, new))
    return search.fit(trained.drop(columns="label"), trained["label"]), new


def test_calibration_and_rates_are_those_of_the_pipelines_predictions(run, new, found):
    event, flagged = new["label"] == "fraud", pipeline(run).predict(new) == "fraud"
    fit = sm.Logit(event, sm.add_constant(special.logit(new["risk"]))).fit(disp=0)
    slope = [fit.params["risk"], *fit.conf_int().loc["risk"]]
    assert list(found["calibration"]["slope"].values()) == pytest.approx(slope, abs=1e-5)
    ratio = found["calibration"]["observed_to_expected"]["value"]
    assert ratio == pytest.approx(event.sum() / new["risk"].sum())
    (npv, ppv), (specificity, recall), *_ = metrics.precision_recall_fscore_support(event, flagged)
    assert list(values(found["rates"]).values()) == pytest.approx(
        [0.15, recall, specificity, ppv, npv]
    )


def test_subgroups_are_levels_cuts_or_months(new, found):
    ages = ["under 45", "45 to under 55", "55 and over"]
    cut = pd.cut(new["age"], [0, 45, 55, 200], right=False, labels=ages)
    expected = {
        "sex": new["sex"].str.strip().str.upper(),
        "age": cut.cat.add_categories("(empty)").fillna("(empty)"),
        "seen": pd.to_datetime(new["seen"], dayfirst=True).dt.strftime("%Y-%m"),
    }
    for column, groups in expected.items():
        theirs = dict(list(new.groupby(groups, observed=True)))
        assert list(found["by"][column]) == list(theirs)
        for name, group in found["by"][column].items():
            assert group["rows"] == len(theirs[name])
            assert values(group["estimate"]) == pytest.approx(scores(theirs[name]))


def test_dates_can_be_cut_too(run, new):
    groups = pipeline(run).evaluate(new, metrics="f1", by="seen:2024-02-01")["by"]["seen"]
    rows = {name: group["rows"] for name, group in groups.items()}
    assert rows == {"before 2024-02-01": 12 * 12, "2024-02-01 and later": 600 - 12 * 12}


def test_a_difference_to_another_pipeline_is_paired(new, found, single):
    rival = found["against"][str(single)]
    theirs = scores(new.assign(risk=pipeline(single).predict_proba(new)[:, 0]))
    assert values(rival["estimate"]) == pytest.approx(theirs)
    difference, alone = rival["difference"]["auc"], found["estimate"]["auc"]
    assert difference["value"] == pytest.approx(scores(new)["auc"] - theirs["auc"])
    assert difference["high"] - difference["low"] < alone["high"] - alone["low"]


def test_a_column_is_compared_where_it_has_a_score_and_also_the_right_way_round(new, found):
    rows = new.dropna(subset="credit")
    for name, column in (("credit", "credit"), ("credit (reversed)", "amount")):
        ours, theirs = scores(rows), scores(rows, column)
        differences = {metric: ours[metric] - theirs[metric] for metric in ours}
        assert values(found["against"][name]["difference"]) == pytest.approx(differences)
    assert any(note.startswith("50 rows with no credit") for note in found["notes"])


def test_the_interval_of_a_difference_in_auc_is_near_delongs(new, found):
    rows = new.dropna(subset="credit")
    event = (rows["label"] == "fraud").to_numpy()
    ours, theirs = (
        np.sign(np.subtract.outer(each[event], each[~event])) / 2
        for each in (rows["risk"].to_numpy(), rows["amount"].to_numpy())
    )
    gain = ours - theirs
    error = np.sqrt(sum(gain.mean(axis).var(ddof=1) / gain.shape[1 - axis] for axis in (0, 1)))
    difference = found["against"]["credit (reversed)"]["difference"]["auc"]
    assert difference["high"] - difference["low"] == pytest.approx(3.92 * error, rel=0.2)


def test_a_bare_pipeline_shows_the_promise_and_says_when_it_is_broken(run, new, tmp_path):
    bare = shutil.copy(run / "pipeline.joblib", tmp_path)
    shuffled = new.assign(label=np.roll(new["label"], 1))
    text = automl("evaluate", bare, tables.saved(shuffled, tmp_path / "t.csv")).stdout
    promised = "{value:.3f} ({low:.3f} to {high:.3f})".format(**summary(run)["estimate"]["auc"])
    assert re.search(rf"^AUC .*\) +{re.escape(promised)}$", text, re.MULTILINE)
    assert re.search("Worse than the search promised.* auc", text)


def test_sound_new_rows_get_no_warning(found):
    assert not re.search("Worse|training", " ".join(found["notes"]))


def test_training_rows_are_recognised(run, data, new, tmp_path):
    trained = pd.read_csv(data)
    assert (
        "holds the training rows" in pipeline(run).evaluate(trained[::-1], metrics="f1")["notes"][0]
    )
    mixed = tables.saved(pd.concat([trained[:70], new[:130]]), tmp_path / "t.csv")
    assert "70 of these 200 rows are training rows" in evaluated(run, mixed)["notes"][0]


def test_rows_that_repeat_by_chance_are_not_taken_for_training_rows(tmp_path):
    rng = np.random.default_rng(0)
    answers = pd.DataFrame(rng.integers(3, size=(600, 5))).add_prefix("q")
    answers["label"] = answers["q0"] + rng.random(600) * 3 > 4
    run = toy_search(tables.saved(answers[:300], tmp_path / "a.csv"), tmp_path / "run")
    notes = evaluated(run, tables.saved(answers[300:], tmp_path / "b.csv"))["notes"]
    assert "training" not in " ".join(notes)


def test_the_heading_says_whether_rows_are_weighted(graded, tmp_path):
    search, new = graded
    for rows, words in ((new, "weighted by cost"), (new.drop(columns="cost"), "unweighted")):
        text = automl("evaluate", search.run_, tables.saved(rows, tmp_path / "t.csv")).stdout
        assert text.startswith(
            f"Scores on 500 rows, {words} (the positive class is mild or severe)"
        )
        assert ("cannot be compared" in text) == (words == "unweighted")


def test_a_mean_over_classes_is_called_so_beside_a_rival_too(graded, tmp_path):
    search, new = graded
    file, options = tables.saved(new, tmp_path / "t.csv"), ("--metrics", "recall")
    text = automl("evaluate", search.run_, file, *options, "--against", search.run_).stdout
    assert "mean recall" in text.partition("Against")[2]


def test_a_missing_class_is_named(graded):
    search, new = graded
    notes = search.evaluate(new[new["label"] != "severe"], metrics="auc")["notes"]
    assert re.search("No row is of the class 'severe'.* cover the other 2", " ".join(notes))


def test_each_grade_or_worse_is_scored_and_drawn(graded):
    search, new = graded
    found = search.evaluate(new.drop(columns="label"), new["label"], metrics="kappa")
    proba = pd.DataFrame(search.predict_proba(new), columns=search.classes_)
    for name, worse in (("mild or worse", ["mild", "severe"]), ("severe", ["severe"])):
        event, cut, weight = new["label"].isin(worse), found["grades"][name], new["cost"]
        auc = metrics.roc_auc_score(event, proba[worse].sum(axis=1), sample_weight=weight)
        recall = metrics.recall_score(
            event, np.isin(search.predict(new), worse), sample_weight=weight
        )
        assert cut["estimate"]["auc"]["value"] == pytest.approx(auc)
        assert cut["rates"]["recall"]["value"] == pytest.approx(recall)
        assert f">{name}, AUC 0." in (search.run_ / "report.html").read_text(encoding="utf-8")
    assert found["rates"] == found["grades"]["mild or worse"]["rates"]


def test_python_gives_what_the_command_prints(run, new, found, single):
    against = {str(single): pipeline(single), "credit": "credit"}
    options = {"metrics": ["auc", "map"], "by": ["Sex", "age:45,55", "seen"], "against": against}
    ours = pipeline(run).evaluate(new.drop(columns="label"), list(new["label"]), **options)
    assert json.loads(json.dumps(ours)) == found


def test_the_page_sets_development_rows_beside_these_and_overwrites_nothing(
    run, data, new, tmp_path
):
    older = new.assign(age=new["age"] + 10)
    pipeline(run).evaluate(older, metrics="auc", out=tmp_path / "page")
    cohorts = pd.read_csv(tmp_path / "page" / "cohorts.csv", index_col=0)
    trained = pd.read_csv(data)
    medians = [float(text.split()[0]) for text in cohorts.loc["age"].iloc[:2]]
    assert medians == pytest.approx([trained["age"].median(), older["age"].median()], abs=1)
    assert cohorts.loc["shop: web", "Development"].startswith(f"{sum(trained['shop'] == 'web')} (")
    curve = pd.read_csv(tmp_path / "page" / "decision-curve.csv")
    assert list(curve["Series"].unique()) == ["this pipeline", "treat all", "treat none"]
    assert curve["Net benefit"][0] == pytest.approx(0.15)
    assert "exists already" in refusal("evaluate", run, data, "--out", tmp_path / "page")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--by", "sexx"), "Did you mean 'sex'"),
        (("--by", "noise"), "give cuts, as in noise:LOW,HIGH"),
        (("--by", "age:old"), "Cuts need a column of numbers or dates"),
        (("--against", "sex"), "holds no number"),
        (("--against", "credits"), "Did you mean 'credit'"),
        (("--against", "runs/none"), "There is no pipeline"),
        (("--metrics", "aucc"), "Did you mean 'auc'"),
    ],
)
def test_bad_options_are_refused(run, file, options, words):
    assert words in refusal("evaluate", run, file, *options)


def test_a_pipeline_of_other_classes_is_refused(run, new, graded):
    with pytest.raises(InputError, match="with the same classes"):
        pipeline(run).evaluate(new, against=graded[0])

import json

import numpy as np
import pandas as pd
import pytest

from tests import tables
from tests.commands import automl, leaderboard, pipeline, refusal, summary, toy_search, trials

SHAPES = {
    "two": {"classes": ("ok", "rare"), "shares": (0.9, 0.1)},
    "four": {"classes": ("ok", "b", "c", "rare"), "shares": (0.5, 0.25, 0.15, 0.1)},
}


@pytest.fixture(scope="module", params=SHAPES)
def shape(request):
    return SHAPES[request.param]


@pytest.fixture(scope="module")
def base(shape, tmp_path_factory):
    folder = tmp_path_factory.mktemp("objectives")
    data = tables.saved(tables.mixed(4000, **shape), folder / "data.csv")
    return toy_search(data, folder / "run", models="centroid,prior", trials=2)


@pytest.fixture(scope="module")
def new(shape):
    return tables.mixed(20_000, **shape, seed=1)


@pytest.fixture
def retune(base, tmp_path):
    def retune(*options):
        automl("retune", base, "--out", tmp_path / "new", *options)
        return tmp_path / "new"

    return retune


def rates(run, new, label="rare"):
    flagged, actual = pipeline(run).predict(new) == label, new["label"].to_numpy() == label
    return {
        "recall": flagged[actual].mean(),
        "precision": actual[flagged].mean(),
        "flags": flagged.mean(),
    }


@pytest.mark.parametrize(
    ("option", "rate", "low", "high"),
    [
        (("--min-recall", 0.8), "recall", 0.8, 0.88),
        (("--min-precision", 0.5), "precision", 0.5, 0.62),
        (("--max-flag-rate", 0.05), "flags", 0.04, 0.053),
    ],
)
def test_a_floor_holds_on_new_rows_without_much_waste(retune, new, option, rate, low, high):
    assert low <= rates(retune(*option), new)[rate] <= high


def test_a_floor_applies_to_the_named_class(retune, new):
    assert (
        0.95 <= rates(retune("--min-recall", 0.95, "--positive", "ok"), new, "ok")["recall"] < 0.98
    )


def test_a_floor_that_cannot_hold_is_refused_with_the_best_that_can(base, tmp_path):
    line = refusal("retune", base, "--out", tmp_path / "new", "--min-precision", 0.999)
    assert not (tmp_path / "new").exists()
    automl("retune", base, "--out", tmp_path / "new", *line.split()[-2:])


def test_costs_are_lower_than_under_the_gmean_rule(base, retune, shape, new, tmp_path):
    names = list(shape["classes"])
    costs = pd.DataFrame(1 - np.eye(len(names)), names, names)
    costs.loc["ok", "rare"] = 6
    costs.iloc[::-1].to_csv(tmp_path / "costs.csv", sep=";")
    run = retune("--costs", tmp_path / "costs.csv")

    def paid(run):
        return costs.stack()[
            list(zip(new["label"], pipeline(run).predict(new), strict=True))
        ].mean()

    assert paid(run) < 0.95 * paid(base)
    assert summary(run)["estimate"]["cost"]["value"] == pytest.approx(paid(run), rel=0.1)
    costs.iloc[1:].to_csv(tmp_path / "short.csv")
    assert "each pair" in refusal(
        "retune", base, "--out", tmp_path / "x", "--costs", tmp_path / "short.csv"
    )


def test_each_metric_is_best_under_its_own_rule(base, retune, new, tmp_path):
    def scores(run):
        result = automl(
            "evaluate", run, tables.saved(new, tmp_path / "new.csv"), "--format", "json"
        )
        return {name: each["value"] for name, each in json.loads(result.stdout)["estimate"].items()}

    before = {path: path.read_bytes() for path in base.rglob("*") if path.is_file()}
    for_gmean, for_f1 = scores(base), scores(run := retune("--metric", "f1"))
    assert for_gmean["gmean"] > for_f1["gmean"]
    assert for_f1["f1"] > for_gmean["f1"]
    assert for_f1["auc"] == for_gmean["auc"]
    assert trials(run)[0]["f1"] > trials(base)[0]["f1"]
    assert before == {path: path.read_bytes() for path in before}


def test_a_metric_to_minimise_is_minimised(base, retune):
    tuned = leaderboard(retune("--metric", "error_rate"))[0]["error_rate"]
    assert (
        tuned
        < leaderboard(base, "--metrics", "error_rate", "--by", "model")[0]["error_rate"] + 1e-9
    )


def test_any_complete_trial_becomes_a_pipeline(base, retune, new, tmp_path):
    assert np.ptp(pipeline(retune("--trial", 1)).predict_proba(new), axis=0).max() < 1e-9
    assert "not complete" in refusal("retune", base, "--out", tmp_path / "x", "--trial", 99)

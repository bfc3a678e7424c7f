"""Under --order, what is printed and saved is for the period after the table."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import average_precision_score

from automl_core.components.registry import Registry
from automl_core.runs.folder import Run
from automl_core.runs.outcome import goal_of, replayed
from tests import tables
from tests.commands import automl, estimate, pipeline, summary, toy_search

# How the log-odds and the first column move over the table's span of time.
DRIFTS = {"rising": (1.5, 0.0), "falling": (-1.5, 0.0), "seen in a column": (0.0, 1.3)}


def events(drift, rows=9000, start=0.0, span=1.0):
    rng = np.random.default_rng(rows)
    when, (odds, column) = start + span * np.sort(rng.random(rows)), DRIFTS[drift]
    X = rng.normal(size=(rows, 2)) + np.outer(when - 0.5, (column, 0))
    label = rng.random(rows) < expit(-3.2 + odds * (when - 0.5) + X @ (1.3, 0.8))
    day = pd.Timestamp("2024-01-01") + pd.to_timedelta((360 * when).astype(int), "D")
    return pd.DataFrame(X.round(3)).add_prefix("x").assign(day=day, label=1 * label)


def search(table, folder, *options, model="centroid"):
    data = tables.saved(table, folder / "data.csv")
    return toy_search(data, folder / "run", "--order", "day", *options, models=model)


@pytest.fixture(scope="module", params=DRIFTS)
def drifted(request, tmp_path_factory):
    run = search(events(request.param), tmp_path_factory.mktemp("drift"), model="logistic")
    return run, events(request.param, 40_000, start=1, span=1 / 6)


def test_the_estimate_and_the_probabilities_are_the_next_periods(drifted):
    run, later = drifted
    proba, printed = pipeline(run).predict_proba(later)[:, 1], estimate(run, "map")
    truth = average_precision_score(later["label"], proba)
    assert printed["low"] < truth < printed["high"]
    assert printed["value"] == pytest.approx(truth, abs=0.06)
    assert proba.mean() == pytest.approx(later["label"].mean(), rel=0.2)


@pytest.mark.parametrize(("option", "floor"), [("--max-flag-rate", 0.02), ("--min-precision", 0.3)])
def test_floors_and_caps_hold_in_the_next_period(drifted, tmp_path, option, floor):
    run, later = drifted
    automl("retune", run, "--out", new := tmp_path / "new", option, floor)
    flagged = pipeline(new).predict(later) == 1
    if option == "--max-flag-rate":
        assert floor / 3 < flagged.mean() <= floor
        assert estimate(new, "flag_rate")["value"] <= floor
    else:
        assert floor <= later["label"][flagged].mean() < 0.7
        assert estimate(new, "positive_precision")["value"] >= floor


def test_the_summary_gives_dates_threshold_and_seed(drifted):
    run, later = drifted
    found = summary(run)
    period = found["period"]
    assert (period["column"], period["first"], period["last"]) == (
        "day",
        "2024-01-01",
        "2024-12-25",
    )
    assert "2024-04" < period["scored_from"] < "2024-06"
    assert (found["seed"], len(found["data_hash"])) == (0, 64)
    above = pipeline(run).predict_proba(later)[:, 1] > found["threshold"]
    assert np.array_equal(above, pipeline(run).predict(later))
    assert found["flag_rate"] == pytest.approx(above.mean(), rel=0.2)


def test_a_cap_holds_when_the_scores_spread_as_time_goes_on(tmp_path):
    table = events("rising")
    table[["x0", "x1"]] *= np.linspace(0.6, 1.6, len(table))[:, None]
    run = search(table, tmp_path, "--max-flag-rate", 0.01)
    assert 0.002 < estimate(run, "flag_rate")["value"] <= 0.01


def test_an_interval_allows_for_how_periods_differ(tmp_path):
    table = events("seen in a column")
    widths = []
    for name, strengths in {"steady": [1], "seasons": [1, 1, 1, 0, 1, 0]}.items():
        kept = np.repeat(strengths, len(table) // len(strengths))
        (tmp_path / name).mkdir()
        auc = estimate(search(table.assign(x0=table["x0"] * kept), tmp_path / name), "auc")
        widths.append(auc["high"] - auc["low"])
    assert widths[1] > 4 * widths[0]


def test_no_label_reaches_a_block_before_its_gap_has_passed(tmp_path):
    def replay(table, name):
        (tmp_path / name).mkdir()
        run = Run.open(search(table, tmp_path / name, "--gap", "20d"))
        return run, replayed(run, goal_of(run, Registry.discover(run.local_plugins)))

    table = events("rising", 3000)
    run, before = replay(table, "as it is")
    last = run.held.block[run.held.scored] == run.held.block.max()
    starts = table["day"][run.held.row[run.held.scored][last]].min()
    unknown = table["day"] >= starts - pd.Timedelta(days=20)
    _, after = replay(table.assign(label=table["label"] ^ unknown), "flipped")
    assert after.proba == pytest.approx(before.proba, abs=2e-3)
    assert np.mean(after.decided == before.decided) > 0.995


def test_a_class_that_only_the_saved_model_has_seen_is_not_predicted_everywhere(tmp_path):
    table = events("rising", 1500)
    table.loc[(table.index > 1350) & (table["x1"] > 0.5), "label"] = 2
    proba = pipeline(search(table, tmp_path)).predict_proba(table)
    assert proba[:, 2].mean() < 0.3
    assert proba[table["label"] == 2, 2].mean() > 1.5 * proba[:, 2].mean()

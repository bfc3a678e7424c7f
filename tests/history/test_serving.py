"""A search with --entity, and every way to apply it."""

import io
import json
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score

from automl_core import AutoMLClassifier, FeatureSpec, Finding, InputError, Int, audit_rows
from tests import tables
from tests.commands import automl, pipeline, refusal, summary
from tests.events import HISTORY, payments

TABLE = payments()
OLD, NEW = TABLE[:3000], TABLE[3000:].reset_index(drop=True)
FRAUD = NEW["label"] == "fraud"


@pytest.fixture(scope="module")
def search(tmp_path_factory):
    out = tmp_path_factory.mktemp("events") / "run"
    space = {"models": "lightgbm", "n_trials": 1, "folds": 3, "debug": True}
    return AutoMLClassifier(out=out, **space, **HISTORY).fit(OLD.iloc[:, :-1], OLD["label"])


@pytest.fixture(scope="module")
def proba(search):
    return search.predict_proba(NEW)[:, 0]


@pytest.fixture(scope="module")
def priced(search):
    return search.retune(out=search.run_.with_name("priced"), miss_cost="amount", review_cost=10)


def test_history_finds_what_no_single_row_shows_and_the_estimate_holds(search, proba):
    later, printed = average_precision_score(FRAUD, proba), search.summary_["estimate"]["map"]
    assert later > 0.7
    assert printed["low"] < later < printed["high"]
    assert set(search.explain(NEW[:3]).columns) == set(NEW.columns) - {"label"}


def test_events_one_at_a_time_with_labels_as_they_ripen_give_the_files_probabilities(search, proba):
    bare = pipeline(search.run_)
    past, waiting, served = bare.history(OLD), NEW[:0], []
    for row in range(120):
        event = NEW[row : row + 1]
        ripe = waiting["when"] + pd.Timedelta("2D") < event["when"].item()
        past.add(waiting[ripe])
        served.append(bare.predict_proba(event.drop(columns="label"), history=past)[0, 0])
        past.add(event.drop(columns="label"))
        waiting = pd.concat([waiting[~ripe], event])
    np.testing.assert_allclose(served, proba[:120], rtol=1e-9)
    assert len(past) == len(pickle.loads(pickle.dumps(past))) == 3120


def test_the_commands_take_history_from_files_in_any_order(search, proba, tmp_path):
    shuffled = NEW.sample(frac=1, random_state=0)
    new = tables.saved(shuffled, tmp_path / "new.csv")
    first = tables.saved(OLD[:2000][::-1], tmp_path / "first.csv")
    second = tables.saved(TABLE[1500:3100], tmp_path / "second.csv")
    files = (search.run_ / "pipeline.joblib", new, "--history", second, "--history", first)
    for source in ((search.run_, new), files):
        result = automl("predict", *source)
        assert not result.stderr
        found = pd.read_csv(io.StringIO(result.stdout))["p_fraud"]
        np.testing.assert_allclose(found, proba[shuffled.index])
    later = json.loads(automl("evaluate", *files, "--format", "json").stdout)["estimate"]["map"]
    assert later["value"] == pytest.approx(average_precision_score(FRAUD, proba))
    beside = search.evaluate(NEW.drop(columns="label"), NEW["label"])["estimate"]["map"]
    assert beside["value"] == pytest.approx(later["value"])


def test_a_history_that_is_absent_or_of_other_columns_is_refused(search, run, data, tmp_path):
    new, bare = tables.saved(NEW, tmp_path / "new.csv"), search.run_ / "pipeline.joblib"
    assert "holds none itself" in refusal("predict", bare, new)
    assert "lacks the columns" in refusal("predict", bare, new, "--history", data)
    assert "without --entity" in refusal("predict", run, data, "--history", data)
    assert b"s17" not in bare.read_bytes()


@pytest.mark.parametrize(
    ("history", "problem"),
    [
        (OLD[:2500], "ends early"),
        (OLD[-20:], "far shorter"),
        (OLD.drop(columns="label"), "lacks ripe labels"),
    ],
)
def test_a_poor_history_gets_a_warning_and_an_answer(search, history, problem):
    with pytest.warns(UserWarning, match=problem):
        assert np.isfinite(search.pipeline_.predict_proba(NEW[:1], history=history)).all()


def test_an_audit_gives_each_days_list_with_reasons_that_are_true(search, proba):
    listed = audit_rows(search.run_, NEW, per="day", top=2)
    ranked = pd.Series(proba).groupby(NEW["when"].dt.strftime("%Y-%m-%d")).nlargest(2)
    assert listed["day"].tolist() == ranked.index.get_level_values(0).tolist()
    np.testing.assert_allclose(listed["probability"], ranked)

    words = listed.set_index("row")["reason_1"]
    usual = words.str.extract(r"^amount [\d.,]+, against this card's usual ([\d.]+)$").dropna()
    assert len(usual) >= 3
    for row, (said,) in usual.iterrows():
        earlier = TABLE[: 3000 + row - 1].query(f"card == {NEW['card'][row - 1]}")["amount"]
        assert float(said) == pytest.approx(np.exp(np.log(earlier).mean()), rel=0.1)
    assert words[listed["column_1"].to_numpy() == "shop"].str.contains("'fraud'").mean() > 0.8


def test_the_money_options_flag_and_rank_by_expected_loss(search, priced, proba):
    loss = proba * NEW["amount"]
    flagged = priced.predict(NEW) == "fraud"
    assert flagged.tolist() == (loss > 10).tolist()
    cost, printed = priced.evaluate(NEW)["estimate"]["cost"], priced.summary_["estimate"]["cost"]
    assert cost["value"] == pytest.approx(np.where(flagged, 10, NEW["amount"] * FRAUD).mean())
    assert cost["low"] < cost["value"] < cost["high"]
    assert printed["low"] < cost["value"] < printed["high"]
    assert (
        cost["value"] < np.where(search.predict(NEW) == "fraud", 10, NEW["amount"] * FRAUD).mean()
    )
    listed = audit_rows(priced.run_, NEW, top=5)
    np.testing.assert_allclose(listed["expected_loss"], loss.nlargest(5))
    assert audit_rows(priced.run_, NEW[:60], top=60)["pays"].sum() == flagged[:60].sum() > 0
    with pytest.raises(InputError, match="the rows too"):
        priced.pipeline_.decide(priced.predict_proba(NEW))


def test_drift_counts_the_flags_that_expected_loss_gives(priced):
    flag_rate = priced.drift(NEW)["scores"]["flag_rate"]["new"]
    assert flag_rate == pytest.approx((priced.predict(NEW) == "fraud").mean())


def test_a_cap_keeps_the_money_options_and_one_number_makes_a_threshold(priced, proba, tmp_path):
    automl("retune", priced.run_, "--out", tmp_path / "capped", "--max-flag-rate", 0.05)
    with warnings.catch_warnings(action="error"):
        flagged = pipeline(tmp_path / "capped").predict(NEW, history=OLD) == "fraud"
    loss = proba * NEW["amount"]
    assert 0.01 < flagged.mean() <= 0.05
    assert loss[flagged].min() > loss[~flagged].max()
    automl("retune", priced.run_, "--out", tmp_path / "flat", "--miss-cost", 40)
    assert summary(tmp_path / "flat")["threshold"] == 0.25


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--miss-cost", "amount"), "Give both"),
        (("--miss-cost", "channel", "--review-cost", 1), "a column of amounts"),
        (("--miss-cost", "amout", "--review-cost", 1), "Did you mean 'amount'"),
        (("--miss-cost", 0, "--review-cost", 1), "a number above 0"),
        (("--miss-cost", 5, "--review-cost", -1), "from 0 up"),
        (("--miss-cost", 5, "--review-cost", 1, "--min-recall", 0.5), "only one of"),
    ],
)
def test_bad_money_options_are_refused(search, tmp_path, options, cause):
    assert cause in refusal("retune", search.run_, "--out", tmp_path / "new", *options)


def test_a_stand_in_for_no_amount_is_a_gap_in_a_column_that_only_gives_the_cost():
    X = tables.mixed().assign(claim=lambda rows: np.where(rows.index % 4, 50.0, 99_999.0))
    y, money = X.pop("label"), {"miss_cost": "claim", "review_cost": 10}
    options = {"ignore": ["claim"], "missing": {"claim": 99_999}, "models": "logistic"}
    search = AutoMLClassifier(n_trials=1, **money, **options).fit(X, y)
    assert search.predict(X).tolist() == search.predict(X.assign(claim=50.0)).tolist()


class RecentRows:
    def __init__(self, days):
        self.days = days

    def fit(self, past):
        return self

    def findings(self, past):
        card = past.outline.entities[0]
        yield Finding(
            f"rows in {self.days} days", card, past.of(card).count(self.days * 86_400), str
        )


def test_a_history_plugin_takes_its_parameters_from_the_space():
    spec = FeatureSpec(name="recent", target=RecentRows, needs="history", space={"days": Int(1, 9)})
    options = {"plugins": [spec], "space": {"features": {"recent": {"days": 7}}}, "folds": 2}
    search = AutoMLClassifier(models="logistic", n_trials=1, **options, **HISTORY)
    search.fit(OLD.iloc[:, :-1], OLD["label"])
    assert "rows in 7 days" in search.pipeline_.schema.names

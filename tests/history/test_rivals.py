"""Where history meets the other commands: rivals, encodings, damage and tables of few columns."""

import json
import shutil

import pytest

from automl_core import AutoMLClassifier, InputError, audit_rows
from tests import tables
from tests.commands import automl, refusal
from tests.events import HISTORY, payments

TABLE = payments(1500)
OLD, NEW = TABLE[:1100], TABLE[1100:]
QUICK = {"models": "logistic", "samplers": "none", "n_trials": 1, "folds": 2, "debug": True}


@pytest.fixture(scope="module")
def recalling():
    return AutoMLClassifier(**QUICK, **HISTORY).fit(OLD.iloc[:, :-1], OLD["label"])


@pytest.fixture(scope="module")
def plain():
    search = AutoMLClassifier(**QUICK, order="when", ignore=["when", "card"], features="none")
    return search.fit(OLD.iloc[:, :-1], OLD["label"].rename("outcome"))


def test_a_rival_has_its_history_and_the_ripe_labels_of_these_rows(plain, recalling):
    X, y = NEW.iloc[:, :-1], NEW["label"]
    alone = recalling.evaluate(X, y, metrics="auc")["estimate"]
    for rival, history in ((recalling, None), (recalling.pipeline_, OLD)):
        found = plain.evaluate(X, y, metrics="auc", against={"it": rival}, history=history)
        assert found["against"]["it"]["estimate"] == alone
    with pytest.raises(InputError, match="without `entity`"):
        plain.evaluate(X, y, history=OLD)


@pytest.mark.parametrize("command", ["evaluate", "drift"])
def test_history_files_are_read_in_the_named_encoding(command, recalling, tmp_path):
    def result(encoding):
        files = (tmp_path / "new.csv", tmp_path / "old.csv")
        for rows, file in zip((NEW, OLD), files, strict=True):
            rows.to_csv(file, index=False, encoding=encoding)
        source = (recalling.run_ / "pipeline.joblib", files[0], "--history", files[1])
        shown = automl(command, *source, "--encoding", encoding, "--format", "json")
        return json.loads(shown.stdout)

    assert result("cp500") == result("utf-8")  # EBCDIC, which is never guessed.


def test_an_order_date_that_is_no_feature_still_gives_an_audits_periods(plain, tmp_path):
    listed = audit_rows(plain.run_, tables.saved(NEW, tmp_path / "new.csv"), per="month", top=1)
    assert listed["month"].tolist() == sorted(set(NEW["when"].dt.strftime("%Y-%m")))
    assert "when" not in plain.summary_["columns_used"]


def test_a_table_of_nothing_but_who_and_when_serves_evaluate_and_drift():
    X, y = TABLE[["shop"]].assign(step=TABLE.index), TABLE["label"]
    search = AutoMLClassifier(**QUICK, order="step", gap=5, entity="shop").fit(X[:1100], y[:1100])
    found = search.evaluate(X[1100:], y[1100:])
    assert found["estimate"]["auc"]["value"] > 0.6
    assert not any("training rows" in note for note in found["notes"])
    drift = search.drift(X[1100:].assign(label=y))
    assert (drift["columns_checked"], drift["notes"]) == (0, [])


def test_a_damaged_training_table_is_named(recalling, tmp_path):
    run = shutil.copytree(recalling.run_, tmp_path / "run")
    (run / "table.parquet").write_bytes(b"PAR1")
    new = tables.saved(NEW, tmp_path / "new.csv")
    assert "table.parquet is damaged" in refusal("predict", run, new)


def test_a_bare_pipeline_scores_with_the_history_that_it_is_given(recalling):
    expected = (recalling.predict(NEW) == NEW["label"]).mean()
    assert recalling.pipeline_.score(NEW, NEW["label"], history=OLD) == expected

"""`evaluate` and `drift` where some pipelines use history, and others do not."""

import json

import pytest

from automl_core import AutoMLClassifier, InputError, audit_rows
from tests import tables
from tests.commands import automl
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

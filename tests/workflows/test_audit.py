import io

import numpy as np
import pandas as pd
import pytest

from automl_core import audit_rows
from benchmarks.audit_check import naming
from benchmarks.purchases import PLANTED, TARGET, make_purchases
from tests import tables
from tests.commands import automl, pipeline, refusal, toy_search


def audited(*arguments, folder):
    out = folder / "audit.csv"
    automl("audit", *arguments, "--out", out)
    return pd.read_csv(out, dtype={"id": str})


def test_errors_that_are_wrong_only_in_combination_are_traced_to_their_column(tmp_path):
    history = tables.saved(make_purchases(6000, 0).drop(columns=PLANTED), tmp_path / "old.csv")
    space = ("--models", "lightgbm", "--samplers", "none", "--trials", 2, "--folds", 3)
    automl("search", history, "--target", TARGET, "--out", tmp_path / "run", *space)
    records = make_purchases(2000, 1)
    found = naming(audit_rows(tmp_path / "run", records.drop(columns=[TARGET, PLANTED])), records)
    assert found["wrong"] >= 35
    assert found["first_two"] >= 0.8


def test_the_list_agrees_with_predict_and_explain_and_quotes_the_file(run, tmp_path):
    table = tables.mixed(seed=2).drop(columns="label")
    table.insert(0, "id", [f"{number:05d}" for number in range(len(table))])
    new = tables.saved(table.rename(columns={"amount": "Amount"}), tmp_path / "new.csv")
    listed = audited(run / "pipeline.joblib", new, "--top", 12, "--keep", "id", folder=tmp_path)

    predicted = pd.read_csv(io.StringIO(automl("predict", run, new).stdout))["p_fraud"].nlargest(12)
    assert listed["row"].tolist() == (predicted.index + 1).tolist()
    np.testing.assert_allclose(listed["probability"], predicted)
    assert listed["id"].tolist() == table["id"][predicted.index].tolist()
    explained = pipeline(run).explain(table.loc[predicted.index])
    assert listed["column_1"].str.lower().tolist() == explained.idxmax(axis=1).tolist()
    np.testing.assert_allclose(listed["contribution_1"], explained.max(axis=1), atol=1e-5)
    amounts = listed[listed["column_1"] == "Amount"]
    assert len(amounts)
    assert amounts["value_1"].astype(float).tolist() == table["amount"][amounts["row"] - 1].tolist()


def test_a_file_of_many_batches_gives_the_list_of_the_whole(run, tmp_path):
    table = tables.mixed(rows=13_000, seed=3).drop(columns="label")
    # Wide files are read in short batches.
    padding = pd.DataFrame(np.zeros((len(table), 995), np.int8)).add_prefix("unused")
    table.join(padding).to_parquet(tmp_path / "new.parquet")
    streamed = audit_rows(run, tmp_path / "new.parquet", top=30)
    assert streamed["row"].min() < 4000 < 9000 < streamed["row"].max()
    pd.testing.assert_frame_equal(streamed, audit_rows(run, table, top=30))


def test_training_rows_are_ranked_by_models_that_never_saw_them(tmp_path):
    table = tables.noise(rows=300, positives=60).assign(id=[f"r{n}" for n in range(300)])
    table["label"] = table["label"].astype(str).mask(table.index % 7 == 0)
    data = tables.saved(table, tmp_path / "noise.csv")
    options = ("--repeats", 2, "--ignore", "id")
    run = toy_search(data, tmp_path / "run", *options, models="parrot")
    listed = audited(run, "--top", 1000, "--keep", "id", folder=tmp_path)
    assert sorted(listed["row"]) == (table["label"].dropna().index + 1).tolist()
    assert listed["id"].tolist() == table["id"][listed["row"] - 1].tolist()
    assert listed["label"].tolist() == table["label"][listed["row"] - 1].astype(int).tolist()
    assert listed["probability"].is_monotonic_decreasing
    # A parrot that had seen these rows would put all the positives first.
    assert listed["label"].head(40).mean() < 0.5
    assert set(audited(run, "--unmarked", "--keep", "id", folder=tmp_path)["label"]) == {0}


def test_with_many_classes_all_but_the_commonest_are_sought_and_the_oldest_rows_left_out(tmp_path):
    table = tables.mixed(classes=("ok", "slip", "=fraud"), shares=(0.7, 0.2, 0.1))
    table = table.assign(week=np.arange(len(table)) // 10).rename(columns={"amount": "[bold]\x1b"})
    run = toy_search(tables.saved(table, tmp_path / "t.csv"), tmp_path / "run", "--order", "week")
    listed = audited(run, "--top", 1000, folder=tmp_path)
    assert set(listed["class"]) == {"slip", "'=fraud"}
    assert 1 < listed["row"].min() == len(table) - len(listed) + 1
    assert set(audit_rows(run, positive="slip")["class"]) == {"slip"}
    shown = automl("audit", run, "--top", 5).stdout
    assert "[bold]  = " in shown
    assert f"The earliest {len(table) - len(listed)} rows" in shown


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--top", 0), "--top must be"),
        (("--keep", "amout"), "Did you mean 'amount'"),
        (("--positive", "frod"), "Did you mean 'fraud'"),
        (("--unmarked",), "Leave out DATA"),
    ],
)
def test_bad_options_are_refused(run, data, options, cause):
    assert cause in refusal("audit", run, data, *options)


def test_a_pipeline_alone_has_no_rows_to_rank(run):
    assert "Give DATA" in refusal("audit", run / "pipeline.joblib")


def test_the_help_says_what_it_needs():
    shown = " ".join(automl("audit", "--help").stdout.split())
    assert "labelled history" in shown
    assert "--unlabelled-as" in shown

"""Files that a release wrote must open in every later one. Never regenerate them."""

import shutil
from pathlib import Path

import joblib
import pandas as pd
import pytest

from tests.commands import automl, pipeline, summary, trials

STORED = Path(__file__).with_name("stored") / "format-1"


def check_predictions(loaded, recorded):
    rows, expected = pd.read_csv(STORED / "rows.csv"), pd.read_csv(STORED / recorded)
    assert loaded.predict(rows).tolist() == expected.pop("prediction").tolist()
    assert loaded.predict_proba(rows) == pytest.approx(expected.to_numpy(), abs=1e-5)


def test_a_pipeline_of_every_built_in_model_gives_its_recorded_predictions():
    loaded = joblib.load(STORED / "every-model.joblib")
    assert len({member.model for member in loaded.state.members}) == 16
    check_predictions(loaded, "every-model.csv")


def test_a_run_folder_serves_every_command(tmp_path):
    shutil.unpack_archive(STORED / "run.zip", run := tmp_path / "run", "zip")
    check_predictions(pipeline(run), "run.csv")
    automl("retune", run, "--out", tmp_path / "same")
    # The same members, but finished as today's pipelines are.
    assert summary(tmp_path / "same")["blend"] == summary(run)["blend"]
    assert summary(tmp_path / "same")["estimate"]["auc"]["value"] == pytest.approx(
        summary(run)["estimate"]["auc"]["value"], abs=0.01
    )
    automl("report", run)
    rows = pd.read_parquet(run / "table.parquet")
    rows.to_csv(tmp_path / "trained.csv", index=False)
    text = automl("evaluate", run, tmp_path / "trained.csv").stdout
    assert "The search promised" in text
    assert "are training rows" in text
    assert automl("audit", run, "--top", 3).stdout
    before = len(trials(run))
    automl("resume", run, "--trials", 1)
    assert len(trials(run)) == before + 1


@pytest.mark.parametrize("name", ["features", "history", "student"])
def test_a_run_of_format_2_predicts_as_recorded_and_can_be_retuned(name, tmp_path):
    stored = STORED.with_name("format-2")
    shutil.unpack_archive(stored / f"{name}.zip", run := tmp_path / "run", "zip")
    automl("predict", run, stored / "rows.csv", "--out", tmp_path / "now.csv")
    now, recorded = pd.read_csv(tmp_path / "now.csv"), pd.read_csv(stored / f"{name}.csv")
    pd.testing.assert_frame_equal(now, recorded, atol=1e-4)
    automl("retune", run, "--out", tmp_path / "f1", "--metric", "f1")
    automl("report", run)

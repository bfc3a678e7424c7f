"""A damaged file is named in one line, or costs only what it held."""

import shutil
from pathlib import Path

import joblib
import pytest
from click.testing import CliRunner

from automl_core import InputError
from automl_core.cli import automl as command
from automl_core.runs.folder import Run
from tests.commands import automl, pipeline, refusal, summary, toy_search, trials

DAMAGES = {
    "cut": lambda content: content[: len(content) // 2],
    "changed": lambda content: content[:-9] + bytes([content[-9] ^ 1]) + content[-8:],
}
# Each file, with a command that needs it.
NEEDED = {
    "task/task.json": "leaderboard",
    "task/X.npy": "report",
    "task/y.npy": "leaderboard",
    "encoders.pickle": "audit",
    "scored.npy": "leaderboard --by model",
    "table.parquet": "audit",
    "summary.json": "leaderboard",
    "predictions.npz": "report",
    "pipeline.joblib": "report",
}


@pytest.fixture
def copy(run, tmp_path):
    return Path(shutil.copytree(run, tmp_path / "run"))


def spoil(path, damage="cut"):
    path.write_bytes(DAMAGES[damage](path.read_bytes()))


@pytest.mark.parametrize("damage", DAMAGES)
@pytest.mark.parametrize("name", NEEDED)
def test_a_damaged_file_is_named(copy, name, damage):
    spoil(copy / name, damage)
    first, *options = NEEDED[name].split()
    line = refusal(first, copy, *options)
    assert str(copy / name) in line
    assert "damaged" in line


def test_a_missing_array_and_a_cut_manifest_are_named(copy):
    (copy / "task/unit.npy").unlink()
    assert "unit.npy is missing" in refusal("leaderboard", copy)
    spoil(copy / "run.json")
    assert "run.json is damaged" in refusal("resume", copy)


def test_damage_to_the_list_of_checksums_is_blamed_on_no_other_file(copy, run):
    lines = (copy / ".checksums").read_text().splitlines(keepends=True)
    (copy / ".checksums").write_text("".join(f"0000{line[4:]}" for line in lines))
    assert trials(copy) == trials(run)


def test_resume_writes_damaged_outputs_again(copy, run):
    for name in ("summary.json", "predictions.npz", "pipeline.joblib"):
        spoil(copy / name)
    automl("resume", copy)
    assert summary(copy)["estimate"] == summary(run)["estimate"]
    assert repr(pipeline(copy)) == repr(pipeline(run))


@pytest.mark.parametrize("suffix", ["json", "npy", "models"])
def test_a_damaged_trial_costs_only_itself(copy, run, suffix, caplog, tmp_path):
    lost = summary(copy)["blend"][0]["trial"]
    spoil(path := copy / "trials" / f"{lost:04d}.{suffix}", "changed")
    for arguments in (["leaderboard"], ["report"], ["audit", "--top", "1"]):
        result = CliRunner().invoke(command, [*arguments, str(copy)], catch_exceptions=False)
        assert result.exit_code == 0 or str(path.with_suffix("")) in result.stderr
    automl("retune", copy, "--out", tmp_path / "new")
    assert f"{path} is damaged" in caplog.text
    assert lost not in [member["trial"] for member in summary(tmp_path / "new")["blend"]]
    if suffix == "json":
        automl("resume", copy, "--debug")
        assert [row["auc"] for row in trials(copy)] == [row["auc"] for row in trials(run)]


def test_cut_files_of_format_1_are_noticed_without_checksums(tmp_path, caplog):
    stored = Path(__file__).parent.parent / "stored/format-1/run.zip"
    shutil.unpack_archive(stored, run := tmp_path / "run", "zip")
    for name in ("0001.json", "0002.npy", "0003.models"):
        spoil(run / "trials" / name)
    automl("retune", run, "--out", tmp_path / "new")
    assert [member["trial"] for member in summary(tmp_path / "new")["blend"]] == [0]
    assert caplog.text.count("is damaged") >= 3
    spoil(run / "task/X.npy")
    assert "X.npy is damaged" in refusal("leaderboard", run)


def test_no_changed_byte_of_a_pipeline_gives_other_predictions(copy):
    content = (copy / "pipeline.joblib").read_bytes()
    for place in range(200, len(content) - 50, len(content) // 50):
        changed = content[:place] + bytes([content[place] ^ 4]) + content[place + 1 :]
        (copy / "pipeline.joblib").write_bytes(changed)
        with pytest.raises(InputError, match="damaged"):
            joblib.load(copy / "pipeline.joblib")


def test_a_folder_left_before_its_manifest_is_used_again(data, tmp_path, monkeypatch):
    def killed(run, manifest):
        raise SystemExit(9)

    run = tmp_path / "run"
    with monkeypatch.context() as patch:
        patch.setattr(Run, "save_manifest", killed)
        toy_search(data, run, status=9)
    assert "Repeat the command" in refusal("resume", run)
    (run / "notes.txt").write_text("mine")
    assert "not empty" in refusal("search", data, "--target", "label", "--out", run)
    (run / "notes.txt").unlink()
    assert summary(toy_search(data, run, "--debug"))["trials"]["complete"] == 1
    (run / "run.json").unlink()
    assert "not empty" in refusal("search", data, "--target", "label", "--out", run)

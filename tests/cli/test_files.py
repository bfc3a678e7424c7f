"""Files in and out, through the commands."""

import csv
import io
import json
import os
import signal
import subprocess
import sys

import pandas as pd
import pytest

from automl_core import AutoMLClassifier
from automl_core.cli.output import print_json
from automl_core.system.shell import quoted
from tests.commands import AUTOML, TOYS, automl, pipeline, refusal, summary, toy_options, toy_search

ROWS = [(n % 7, "女" if n % 4 else "男", "no" if n % 4 else "yes") for n in range(40)]


@pytest.fixture(scope="module")
def chinese(tmp_path_factory):
    path = tmp_path_factory.mktemp("chinese") / "table.csv"
    frame = pd.DataFrame(ROWS, columns=["n", "sex", "label"])
    frame.loc[:2, "label"] = "yes"
    frame.to_csv(path, index=False, encoding="gb18030")
    return path


@pytest.fixture(scope="module")
def trained(chinese):
    return toy_search(chinese, chinese.with_name("run"))


def saved(path, text, encoding="utf-8"):
    path.write_bytes(text.encode(encoding))
    return path


def test_one_row_in_the_encoding_of_training_is_predicted_as_in_python(trained, tmp_path):
    assert summary(trained)["encoding"] == "gb18030"
    expected = pipeline(trained).predict_proba(pd.DataFrame({"n": [1], "sex": ["女"]}))[0, 1]
    for encoding in ("gb18030", "utf-8"):
        path = saved(tmp_path / "new.csv", "n,sex\n1,女\n", encoding)
        result = automl("predict", trained, path)
        assert pd.read_csv(io.StringIO(result.stdout))["p_yes"][0] == pytest.approx(expected)
        assert not result.stderr
        assert pipeline(trained).read(path)["sex"].tolist() == ["女"]


@pytest.mark.parametrize("command", ["predict", "evaluate", "audit"])
def test_every_command_takes_an_encoding(trained, chinese, command):
    assert "is not all utf-8 text" in refusal(command, trained, chinese, "--encoding", "utf-8")


def test_python_searches_a_file_in_a_named_encoding(chinese):
    quick = {"plugins": [TOYS], "models": "centroid", "samplers": "none", "n_trials": 1}
    search = AutoMLClassifier(encoding="GBK", n_jobs=1, **quick).fit(chinese, "label")
    assert search.summary_["encoding"] == "gbk"
    assert search.feature_names_in_.tolist() == ["n", "sex"]


def test_predict_names_the_rows_that_it_skips(trained, tmp_path):
    result = automl("predict", trained, saved(tmp_path / "new.csv", "n,sex\n1,女\n,\n2,男\n"))
    assert len(result.stdout.splitlines()) == 3
    assert "row 2 (empty)" in result.stderr


def test_kept_cells_stay_text(trained, tmp_path):
    notes = ["x\r=6+6", "\x1b[2Jgone", "\r=1+1"]
    pd.DataFrame({"n": 1, "sex": "女", "note": notes}).to_parquet(tmp_path / "new.parquet")
    written = automl("predict", trained, tmp_path / "new.parquet", "--keep", "note").stdout_bytes
    rows = list(csv.reader(io.StringIO(written.decode(), newline="")))
    assert [row[0] for row in rows] == ["note", "x\n=6+6", r"\x1b[2Jgone", "'\n=1+1"]


def test_a_replaced_file_keeps_its_mode(trained, chinese, tmp_path):
    out = tmp_path / "out.csv"
    out.touch(0o600)
    automl("predict", trained, chinese, "--out", out)
    assert out.stat().st_size
    assert out.stat().st_mode & 0o777 == 0o600


def test_sigterm_while_writing_leaves_nothing(tmp_path):
    script = """
import os, pathlib, signal, sys
from automl_core.cli.streams import prepare_process
from automl_core.system.files import atomic_file
prepare_process()
with atomic_file(pathlib.Path(sys.argv[1])):
    os.kill(os.getpid(), signal.SIGTERM)
    signal.pause()
"""
    ended = subprocess.run([sys.executable, "-c", script, tmp_path / "out.csv"], timeout=60)
    assert ended.returncode == 128 + signal.SIGTERM
    assert not list(tmp_path.iterdir())


def test_a_search_whose_reader_has_gone_saves_its_pipeline(chinese, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    options = (*toy_options(), "--trials", "1", "--jobs", "1", "--out", tmp_path / "run")
    subprocess.run([AUTOML, "search", chinese, *options], stdout=writer, stderr=writer)
    os.close(writer)
    assert summary(tmp_path / "run")["trials"]["complete"] == 1
    assert (tmp_path / "run" / "pipeline.joblib").is_file()


def test_json_is_valid_under_a_windows_console(monkeypatch):
    console = io.TextIOWrapper(io.BytesIO(), "cp1252", "backslashreplace")
    monkeypatch.setattr(sys, "stdout", console)
    print_json({"Zürich": "女😀"})
    assert json.loads(console.buffer.getvalue().decode()) == {"Zürich": "女😀"}


def test_a_suggested_path_is_quoted_for_the_shell_in_use(monkeypatch):
    assert quoted("my runs/a") == "'my runs/a'"
    monkeypatch.setattr(sys, "platform", "win32")
    assert [quoted(r"runs\a"), quoted(r"C:\R&D\my run")] == [r"runs\a", r'"C:\R&D\my run"']

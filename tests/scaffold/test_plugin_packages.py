"""`plugins new` and `plugins check`, and the example packages, as their authors would use them."""

import csv
import os
import subprocess
import sys
import zipfile
from importlib.util import find_spec
from pathlib import Path

import pytest
from click.testing import CliRunner
from hatchling.builders.wheel import WheelBuilder

from automl_core.cli import automl

pytestmark = pytest.mark.workers

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Unpacks a package's wheel onto the path of this process and of those it starts."""

    def run(folder):
        (wheel,) = WheelBuilder(str(Path(folder).resolve())).build(
            directory=str(tmp_path / "dist"), versions=["standard"]
        )
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(tmp_path / "site")
        monkeypatch.syspath_prepend(tmp_path / "site")
        monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"), prepend=os.pathsep)

    return run


def command(*arguments):
    return CliRunner().invoke(automl, [str(each) for each in arguments])


def own_tests_pass(folder):
    pytest_run = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
    result = subprocess.run(pytest_run, cwd=folder, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout


def leaderboard(*options):
    data = (EXAMPLES / "pima.csv", "--target", "Class")
    result = command("search", *data, "--out", "run", "--trials", 2, "--jobs", 1, *options)
    assert result.exit_code == 0, result.output
    with Path("run/leaderboard.csv").open(encoding="utf-8-sig") as file:
        return [row for row in csv.DictReader(file) if row["status"] == "complete"]


@pytest.mark.parametrize(
    ("kind", "name", "options"),
    [
        ("feature", "my_feature", ["--models", "logistic", "--features"]),
        ("sampler", "my-sampler", ["--models", "logistic", "--samplers"]),
        ("model", "MyModel", ["--models"]),
        ("metric", "my_metric", ["--models", "logistic", "--metric"]),
    ],
)
def test_a_new_package_needs_no_edit(install, kind, name, options):
    assert command("plugins", "new", name, "--kind", kind).exit_code == 0
    own_tests_pass(name)
    install(name)
    checked = command("plugins", "check", name)
    assert checked.exit_code == 0, checked.output
    assert checked.stdout.startswith(f"{kind} {name}\n  ok")
    rows = leaderboard(*options, name)
    column = {"feature": "features"}.get(kind, kind)
    assert float(rows[0][name]) > 0.6 if kind == "metric" else name in [r[column] for r in rows]


def test_the_partition_example(install):
    own_tests_pass(EXAMPLES / "plugins/automl-partition")
    install(EXAMPLES / "plugins/automl-partition")
    rows = leaderboard("--models", "logistic", "--samplers", "partition")
    assert "partition" in [row["sampler"] for row in rows]


@pytest.mark.skipif(not find_spec("catboost"), reason="CatBoost is not a dependency")
def test_the_catboost_example(install):
    own_tests_pass(EXAMPLES / "plugins/automl-catboost")
    install(EXAMPLES / "plugins/automl-catboost")
    assert "catboost" in [row["model"] for row in leaderboard("--models", "catboost")]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["full"], "full is in use"),
        (["fresh", "--out", "full/notes.txt"], "notes.txt is in use"),
        (["fresh", "--out", "full/notes.txt/below"], "Cannot write"),
        (["two words"], "cannot name a package"),
        (["SVM"], "taken by imbalanced-automl"),
        (["core"], "automl_core is installed already"),
    ],
)
def test_new_refuses_in_one_line_and_writes_nothing(tmp_path, arguments, message):
    Path("full").mkdir()
    Path("full/notes.txt").write_text("mine")
    result = command("plugins", "new", "--kind", "model", *arguments)
    assert (result.exit_code, result.output.count("\n")) == (2, 1)
    assert message in result.output
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["full", "notes.txt"]
    assert Path("full/notes.txt").read_text() == "mine"


def test_check_exits_1_and_says_what_to_change():
    Path("upside_down.py").write_text(
        "from automl_core import MetricSpec, hookimpl\n"
        "@hookimpl\n"
        "def automl_metrics():\n"
        "    return [MetricSpec(name='hits', target='numpy:trace', takes='confusion',\n"
        "                       maximize=False)]\n"
    )
    for name in ("hits", "upside_down.py"):
        result = command("plugins", "check", name, "--plugin", "upside_down.py")
        assert result.exit_code == 1
        assert "Set maximize=True" in result.stdout


def test_check_suggests_the_nearest_name():
    result = command("plugins", "check", "cascde")
    assert result.exit_code == 2
    assert "Did you mean 'cascade'" in result.output

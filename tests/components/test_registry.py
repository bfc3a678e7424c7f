import json
import subprocess
import sys

import pytest

from tests.commands import automl, refusal, toy_search, trials

HEADER = "from automl_core import Float, ModelSpec, hookimpl\n"
QDA = """
@hookimpl
def automl_models():
    target = "sklearn.discriminant_analysis:QuadraticDiscriminantAnalysis"
    return [ModelSpec(name="{name}", target=target, space={{"reg_param": Float({low}, 1.0)}})]
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Makes a distribution with an entry point, as pip would leave it."""
    monkeypatch.syspath_prepend(tmp_path)

    def install(module, code):
        (tmp_path / f"{module}.py").write_text(HEADER + code)
        info = tmp_path / f"{module}-1.0.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Name: {module}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[automl]\nplugin = {module}\n")
        monkeypatch.delitem(sys.modules, module, raising=False)

    return install


def test_an_installed_plugin_takes_part_and_is_pinned(install, data, tmp_path):
    install("automl_qda", QDA.format(name="qda", low=0.01))
    listed = json.loads(automl("plugins", "list", "--format", "json").stdout)
    assert {"kind": "model", "name": "qda", "source": "automl_qda", "summary": ""} in listed
    run = toy_search(data, tmp_path / "run", models="qda")
    assert [(row["model"], row["status"]) for row in trials(run)] == [("qda", "complete")]
    assert "automl_qda==1.0" in (run / "requirements.txt").read_text().split()


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("import no_such_library", "no_such_library"),
        ("@hookimpl\ndef automl_model(): return []", "Did you mean 'automl_models'"),
        ("def automl_models(): return []", "@hookimpl"),
        ("@hookimpl\ndef automl_models(): return ['x']", "list of ModelSpec"),
        (QDA.format(name="logistic", low=0.01), "taken by imbalanced-automl"),
        (QDA.format(name="qda", low=2), "low to high"),
    ],
)
def test_a_broken_plugin_is_named_and_the_rest_load(install, code, cause):
    install("automl_broken", code)
    result = automl("plugins", "list", "--format", "json")
    assert "automl_broken" in result.stderr
    assert cause in result.stderr
    sources = {row["name"]: row["source"] for row in json.loads(result.stdout)}
    assert sources["logistic"] == "imbalanced-automl"


def test_a_broken_plugin_file_is_refused(data, tmp_path):
    (tmp_path / "mine.py").write_text("1 / 0")
    line = refusal("search", data, "--target", "label", "--plugin", tmp_path / "mine.py")
    assert "mine.py" in line
    assert "ZeroDivisionError" in line


@pytest.mark.parametrize("arguments", [["--help"], ["search", "--help"], ["plugins", "list"]])
def test_help_and_listing_import_no_learning_library(arguments):
    script = (
        "import sys; from automl_core.cli import automl;"
        f"automl({arguments}, standalone_mode=False); print(*sys.modules)"
    )
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    modules = set(output.splitlines()[-1].split())
    assert "click" in modules
    assert not modules & {"numpy", "pandas", "sklearn", "torch", "lightgbm", "xgboost", "optuna"}

import re
import signal

import joblib
import nbclient
import nbformat
import pytest

from automl_core import AutoMLClassifier
from tests import tables
from tests.commands import ROOT, TOYS

CELLS = [
    """
import pickle
import pandas as pd
from automl_core import AutoMLClassifier

X = pd.read_csv({data!r})
y = X.pop("label").map(lambda label: f"<b>{{label}}")
options = dict(plugins=[{toys!r}], models=["centroid"], samplers=["planted"], n_jobs=1)
first = AutoMLClassifier(n_trials=2, **options).fit(X, y)
""",
    "second = AutoMLClassifier(time_budget=100, out='second', **options)\nsecond.fit(X, y)",
    "second",
    "bool((pickle.loads(pickle.dumps(second)).predict(X) == second.predict(X)).all())",
    "AutoMLClassifier(n_trials=1, verbose=False, **options).fit(X, y);",
    "AutoMLClassifier(metric='f1')",
]


class Watcher(nbclient.NotebookClient):
    """Keeps each cell's progress, and presses the stop button in the second once it has a trial."""

    def process_message(self, msg, cell, cell_index):
        if msg["msg_type"] == "update_display_data":
            seen = self.progress.setdefault(cell_index, [])
            text = msg["content"]["data"]["text/plain"]
            if cell_index == 1 and "best" in text and not any("best" in each for each in seen):
                self.interrupt()
            seen.append(text)
        return super().process_message(msg, cell, cell_index)

    def interrupt(self):
        self.km.provisioner.process.send_signal(signal.SIGINT)


def test_a_notebook_shows_progress_takes_an_interrupt_displays_and_pickles(data, tmp_path):
    sources = [each.format(data=str(data), toys=str(TOYS)) for each in CELLS]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    client = Watcher(notebook, allow_errors=True, resources={"metadata": {"path": tmp_path}})
    client.progress = {}
    client.execute()
    outputs = [cell.outputs for cell in notebook.cells]
    errors = [[each.ename for each in cell if "ename" in each] for cell in outputs]
    assert errors == [[], ["KeyboardInterrupt"], [], [], [], []]
    assert any(re.match(r"2 trials, best gmean 0\.\d+", text) for text in client.progress[0])
    shown = outputs[2][0].data
    for title in ("What to expect", "Leaderboard", "centroid"):
        assert title in shown["text/html"]
        assert title in shown["text/plain"]
    assert "&lt;b&gt;" in shown["text/html"]
    assert "<b>" not in shown["text/html"]
    assert "{" not in shown["text/html"]  # No cell is a raw dictionary.
    assert outputs[3][0].data["text/plain"] == "True"
    assert outputs[4] == []
    assert outputs[5][0].data["text/plain"] == "AutoMLClassifier(metric='f1')"


@pytest.mark.parametrize(("verbose", "lines"), [(None, 0), (True, 2)])
def test_a_log_gets_a_line_for_each_trial_only_when_asked(capsys, verbose, lines):
    X = tables.mixed()
    options = {"plugins": [TOYS], "models": ["centroid"], "samplers": ["planted"], "n_jobs": 1}
    AutoMLClassifier(n_trials=2, verbose=verbose, **options).fit(X, X.pop("label"))
    assert len(re.findall(r"^trial \d planted\+centroid", capsys.readouterr().err, re.M)) == lines


def test_a_search_that_the_first_release_pickled_is_displayed():
    search = joblib.load(ROOT / "tests/stored/format-1/classifier.joblib")
    assert f"{search.summary_['estimate']['auc']['value']:.3f}" in search._repr_html_()
    assert "Leaderboard" in search._repr_mimebundle_()["text/plain"]

import numpy as np
import onnx
import pandas as pd
import pytest

from automl_core import SearchError
from automl_plugins.students.network import SmallNetwork
from automl_plugins.students.trees import SmallTrees
from tests import commands
from tests.distilling.students import orders, run_graph


def awkward_rows():
    """Gaps everywhere, unseen and restyled levels, extreme numbers and the calendar's edges."""
    rows, rng = orders(1500, seed=5).drop(columns="grade"), np.random.default_rng(0)
    rows = rows.astype({"age": float, "abroad": object})
    rows.loc[:99, "shop"] = rng.choice(["Shop Z", "SHOP A", "shop é"], 100)
    rows.loc[100:199, "price"] = rng.choice([0, -5, 1e25, np.inf], 100)
    rows.loc[200:299, "budget"] = 0
    edges = [
        "2000-02-29 23:59:59",
        "1900-03-01 00:00:00",
        "1969-12-31 23:59:59",
        "2100-02-28 12:00:00",
    ]
    rows.loc[300:303, "placed"] = pd.to_datetime(edges)
    return rows.mask(rng.random(rows.shape) < 0.05)


@pytest.mark.filterwarnings("ignore::automl_core.InputWarning")
@pytest.mark.parametrize(
    ("trial", "aim"),
    [(0, {"positive": "high", "min_recall": 0.5}), (1, {"miss_cost": "price", "review_cost": 0.3})],
)
def test_the_graph_agrees_with_the_student_on_new_rows(student, tmp_path, trial, aim):
    model, rows = student.retune(trial=trial, **aim), awkward_rows()
    assert len(model.pipeline_.state.steps) == 2  # It shares the teacher's crosses and arithmetic.
    path = model.export(tmp_path / "model.onnx")
    proba, labels = run_graph(path, rows)
    np.testing.assert_allclose(proba, model.predict_proba(rows), atol=1e-4)
    assert labels.tolist() == model.predict(rows).tolist()
    assert len(set(labels)) > 1
    assert {each.domain for each in onnx.load(path).opset_import} == {"", "ai.onnx.ml"}


def test_a_blend_is_told_to_distil_first(teacher, tmp_path):
    assert "automl distil" in commands.refusal("export", teacher.run_, "--out", tmp_path / "m.onnx")


def test_only_an_earlier_export_is_replaced(student, tmp_path):
    path = student.export(tmp_path / "model.onnx")
    assert "level" in commands.automl("export", student.run_, "--out", path).stdout
    path.write_text("my notes")
    assert "holds something else" in commands.refusal("export", student.run_, "--out", path)
    assert path.read_text() == "my notes"


def test_a_graph_that_disagrees_is_not_written(student, tmp_path, monkeypatch):
    for kind in (SmallNetwork, SmallTrees):
        monkeypatch.setattr(
            kind,
            "draw",
            lambda self, graph, X, right=kind.draw: graph.op("Sqrt", right(self, graph, X)),
        )
    with pytest.raises(SearchError, match="disagrees"):
        student.export(tmp_path / "model.onnx")
    assert not list(tmp_path.iterdir())

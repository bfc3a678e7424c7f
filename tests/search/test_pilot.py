import pytest

from automl_core import AutoMLClassifier
from automl_core.search import pilot
from tests import tables
from tests.commands import TOYS

pytestmark = pytest.mark.workers


@pytest.mark.parametrize(("before", "noted"), [(["raises"], False), (["raises", "dies"], True)])
def test_a_failed_pilot_gets_another_try_and_then_a_note(monkeypatch, before, noted):
    monkeypatch.setattr(pilot, "_SCORED_ROWS", 0)
    X = tables.mixed(4_000, shares=(0.97, 0.03))
    models = [*before, "centroid"]
    space = {"models": {name: {"starts": [{"priority": n}]} for n, name in enumerate(models)}}
    search = AutoMLClassifier(
        plugins=[TOYS], models=models, samplers=["none"], space=space, n_trials=3, n_jobs=1
    ).fit(X.drop(columns="label"), X["label"])
    notes = " ".join(search.summary_["notes"])
    assert "Scores rest on" in notes
    assert ("An even sample" in notes and "no convergence" in notes) == noted

import tomllib

import pytest

from automl_core import Context, parse_component
from automl_core.space import nearest_point
from automl_plugins.builtin import automl_models, automl_samplers
from automl_search_spaces import named_spaces

MODELS = {spec.name: spec for spec in automl_models()}
SAMPLERS = {spec.name: spec for spec in automl_samplers()}


@pytest.mark.parametrize("name", ["mlp", "resnet", "tabnet", "llt", "auditor"])
def test_the_first_start_is_the_learners_defaults(name):
    spec = MODELS[name]
    assert spec.load()(**nearest_point(spec.space, spec.starts[0].params)) == spec.load()()


@pytest.mark.parametrize("name", ["llt", "resnet", "auditor"])
def test_a_papers_space_overrides_real_parameters_and_trains(name, folds):
    paper = tomllib.loads(named_spaces()[f"{name}-paper"].read_text())
    assert paper["use"]["models"] == [name]
    for section, specs in (("models", MODELS), ("samplers", SAMPLERS)):
        for component, table in paper.get(section, {}).items():
            assert parse_component(table)["space"].keys() <= specs[component].space.keys()

    space = {**MODELS[name].space, **parse_component(paper["models"][name])["space"]}
    learner = MODELS[name].load()(**{**nearest_point(space, {}), "epochs": 3})
    predictor, _ = learner.fit_folds(folds, Context(n_classes=2))
    assert predictor.curves[-1, 1] < predictor.curves[0, 1]

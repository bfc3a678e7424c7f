import pytest

from automl_core import InputError
from automl_core.search.plan import Plan


def planned(section, name, table):
    return Plan.new({"target": "y", "space": {section: {name: table}}}).space


@pytest.mark.parametrize(
    ("model", "alias", "own"),
    [
        ("lightgbm", "n_estimators", "rounds"),
        ("lightgbm", "subsample", "bagging_fraction"),
        ("lightgbm", "eta", "learning_rate"),
        ("lightgbm", "reg_alpha", "lambda_l1"),
        ("xgboost", "n_estimators", "rounds"),
        ("xgboost", "eta", "learning_rate"),
        ("xgboost", "monotone_constraints", "monotone_constraints"),
        ("gbdt", "n_estimators", "max_iter"),
        ("random_forest", "max_depth", "max_depth"),
        ("logistic", "tol", "tol"),
    ],
)
def test_an_alias_sets_the_parameter_that_it_stands_for(model, alias, own):
    space = planned("models", model, {alias: 1}).models[model].space
    assert space[own].nearest(None) == 1
    assert alias == own or alias not in space


def test_conditions_and_starts_may_use_an_alias_too():
    table = {
        "boosting_type": {"choice": ["gbdt", "dart"]},
        "drop_rate": {"float": [0.1, 0.3], "when": {"boosting_type": ["dart"]}},
        "starts": [{"params": {"boosting_type": "dart"}}],
    }
    spec = planned("models", "lightgbm", table).models["lightgbm"]
    assert spec.starts[0].params == {"boosting": "dart"}
    assert list(spec.space["drop_rate"].when) == ["boosting"]


@pytest.mark.parametrize(
    ("section", "name", "table", "message"),
    [
        ("models", "lightgbm", {"monotone_constrants": 1}, "Did you mean 'monotone_constraints'"),
        ("models", "lightgbm", {"early_stopping_rounds": 5}, "early_stopping_rounds"),
        ("models", "lightgbm", {"eta": 0.1, "learning_rate": 0.2}, "Keep one"),
        ("models", "xgboost", {"num_leaves": 5}, "'xgboost' .* 'num_leaves'"),
        ("models", "gbdt", {"categorical_features": [0]}, "categorical_features"),
        ("models", "knn", {"neighbors": 3}, "Did you mean 'n_neighbors'"),
        ("samplers", "smote", {"k_neighbors": 3}, "Did you mean 'neighbours'"),
    ],
)
def test_a_name_that_would_do_nothing_is_refused_before_the_search(section, name, table, message):
    with pytest.raises(InputError, match=message):
        planned(section, name, table)

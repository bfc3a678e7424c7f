"""Every built-in passes the published checks, and each check catches the fault it is for."""

import threading
from dataclasses import dataclass, replace

import numpy as np
import pytest
from imblearn import FunctionSampler
from sklearn.metrics import f1_score
from sklearn.naive_bayes import GaussianNB

from automl_core import (
    Choice,
    ClassifierLearner,
    Fixed,
    Float,
    Fold,
    Int,
    MetricSpec,
    ModelSpec,
    SamplerSpec,
    SkipTrial,
)
from automl_core.testing import CheckFailed, checks_for, parametrize_with_checks
from automl_plugins import builtin


@parametrize_with_checks(
    [
        *(spec for spec in builtin.automl_features() if spec.by_default),
        *builtin.automl_samplers(),
        *builtin.automl_models(),
        *builtin.automl_metrics(),
    ]
)
def test_built_in(check):
    check()


def failures(spec):
    found = {}
    for check in checks_for(spec):
        try:
            check()
        except CheckFailed as failure:
            found[check.name] = str(failure)
    return found


@dataclass
class Altered:
    predictor: object
    alter: object
    extra: object = None

    def predict_proba(self, X):
        return self.alter(self.predictor.predict_proba(X))


class Forgetful(Altered):
    def __getstate__(self):
        return {**vars(self), "alter": lambda proba: proba[:, ::-1]}


def model(alter=lambda proba: proba, before=lambda folds: None, kind=Altered, extra=None):
    """A sound model, but for one fault."""

    class Faulty:
        def fit_folds(self, folds, context):
            before(folds)
            fitted = ClassifierLearner(GaussianNB(var_smoothing=0.1)).fit_folds(folds, context)
            return [kind(each, alter, extra) for each in fitted]

    return ModelSpec(name="faulty", target=Faulty)


def sampler(change):
    class Faulty:
        def wrap(self, learner):
            self.learner = learner
            return self

        def fit_folds(self, folds, context):
            return self.learner.fit_folds([change(fold) for fold in folds], context)

    return SamplerSpec(name="faulty", target=Faulty)


def metric(function, takes="confusion", maximize=True):
    return MetricSpec(name="faulty", target=function, takes=takes, maximize=maximize)


def skip_awkward(folds):
    if folds[0].train.weight is not None:
        raise SkipTrial("it takes no weights")


def skip_all(folds):
    raise SkipTrial("it is shy")


def normalised(proba):
    return proba / proba.sum(axis=1, keepdims=True)


def zero_diagonal(confusion):
    right = confusion.trace()
    np.fill_diagonal(confusion, 0)
    return right


def drops_third_class(X, y):
    return X[y < 2], y[y < 2]


unseeded = np.random.default_rng(0)


@pytest.mark.parametrize(
    "spec",
    [
        model(),
        model(before=skip_awkward),
        sampler(lambda fold: fold),
        metric(f1_score, "labels"),
        ModelSpec(name="prior", target="sklearn.dummy:DummyClassifier"),
        ModelSpec(
            name="qda",
            target="sklearn.discriminant_analysis:QuadraticDiscriminantAnalysis",
            space={"reg_param": Float(0.01, 1.0)},
        ),
        SamplerSpec(
            name="smote",
            target="imblearn.over_sampling:SMOTE",
            space={"k_neighbors": Int(1, 500, cap="neighbours")},
        ),
    ],
)
def test_sound_components_pass(spec):
    assert failures(spec) == {}


@pytest.mark.parametrize(
    ("spec", "check", "advice"),
    [
        (ModelSpec(name="m", target="no_such_module:Model"), "target_loads", "'module:name'"),
        (ModelSpec(name="m", target="math:pi"), "target_loads", "a class or a function"),
        (ModelSpec(name="m", target=dict), "a_seed_repeats", "It raised AttributeError"),
        (model(before=skip_all), "probabilities_are_valid", "was skipped: it is shy"),
        (model(before=list.pop), "probabilities_are_valid", "one predictor for each fold"),
        (model(lambda p: p[:, 1]), "probabilities_are_valid", "array of shape"),
        (model(lambda p: p * np.nan), "probabilities_are_valid", "NaN or infinity"),
        (model(lambda p: 2 * p), "probabilities_are_valid", "sum to 1"),
        (model(lambda p: p[:, ::-1]), "columns_follow_the_classes", "Column 0 is lower"),
        (
            model(lambda p: p[:, np.argsort(~p.any(axis=0), kind="stable")]),
            "columns_follow_the_classes",
            "no training rows",
        ),
        (model(lambda p: normalised(p + p.mean(axis=0))), "a_row_ignores_its_batch", "alone"),
        (
            model(before=lambda folds: folds[0].train.X.dense.fill(0)),
            "inputs_are_unchanged",
            "fold.train.X.dense",
        ),
        (model(extra=threading.Lock()), "survives_saving", "cannot be saved"),
        (model(kind=Forgetful), "survives_saving", "all of its state"),
        (
            sampler(lambda f: Fold(f.train.take(unseeded.random(len(f.train)) < 0.8), f.watch)),
            "a_seed_repeats",
            "context.seed",
        ),
        (sampler(lambda f: Fold(f.train.take(f.train.y < 2))), "keeps_every_class", "lost all"),
        (
            SamplerSpec(name="s", target=FunctionSampler, space={"func": Fixed(drops_third_class)}),
            "keeps_every_class",
            "lost all",
        ),
        (sampler(lambda f: Fold(replace(f.train, weight=None))), "passes_on_the_weights", "take"),
        (sampler(lambda f: Fold(f.watch or f.train)), "never_trains_on_watch", "only fold.train"),
        (metric(np.trace, maximize=False), "prefers_perfect_predictions", "maximize=True"),
        (metric(np.sum), "prefers_perfect_predictions", "both score 160"),
        (metric(f1_score), "prefers_perfect_predictions", "f(matrix)"),
        (metric(lambda c: c.trace() + unseeded.random()), "a_value_repeats", "seed"),
        (metric(zero_diagonal), "inputs_are_unchanged", "Work on a copy"),
    ],
)
def test_a_fault_fails_its_check_with_advice(spec, check, advice):
    assert advice in failures(spec).get(check, "")


@pytest.mark.parametrize(
    ("space", "culprit"),
    [
        ({"C": Float(0.0, 1.0)}, "'C': 0.0"),
        ({"solver": Choice(["lbfgs", "newton-cg", "magic"])}, "'solver': 'magic'"),
        (
            {
                "solver": Choice(["lbfgs", "saga"]),
                "l1_ratio": Float(0.0, 2.0, when={"solver": ["saga"]}),
            },
            "'l1_ratio': 2.0",
        ),
    ],
)
def test_the_point_of_the_space_that_fails_is_named(space, culprit):
    spec = ModelSpec(name="m", target="sklearn.linear_model:LogisticRegression", space=space)
    found = failures(spec)
    assert list(found) == ["fits_across_its_space"]
    assert culprit in found["fits_across_its_space"]

import optuna
import pytest

from automl_core import AutoMLClassifier, InputError
from tests import tables
from tests.commands import TOYS


def fit(sampler, n_trials=10, **options):
    X = tables.mixed(120)
    options = {"models": ["prior", "centroid"], "samplers": ["none", "planted"], **options}
    options |= {"features": "none", "debug": True}
    return AutoMLClassifier(
        plugins=[TOYS], optuna_sampler=sampler, n_trials=n_trials, folds=2, n_jobs=1, **options
    ).fit(X.drop(columns="label"), X["label"])


def test_a_given_sampler_proposes_every_trial_after_the_portfolio_and_hears_its_score():
    heard = []

    class Stubborn(optuna.samplers.RandomSampler):
        def sample_independent(self, study, trial, name, distribution):
            wanted = {"sampler": "planted", "model": "centroid", "sampler.planted.dial": 0.25}
            drawn = super().sample_independent(study, trial, name, distribution)
            return wanted.get(name, drawn)

        def after_trial(self, study, trial, state, values):
            heard.append(values[0])

    proposed = fit(Stubborn(), metric="auc").study_.trials[3:]
    assert [trial.params["sampler.planted.dial"] for trial in proposed] == [0.25] * 7
    assert heard == [trial.value for trial in proposed[:-1]]


def test_one_seeded_sampler_gives_the_same_search_twice():
    sampler = optuna.samplers.TPESampler(n_startup_trials=3, seed=0)
    first, second = ([t.params for t in fit(sampler).study_.trials] for _ in range(2))
    assert first == second


@pytest.mark.filterwarnings("ignore::optuna.exceptions.ExperimentalWarning")
@pytest.mark.parametrize("name", ["BruteForceSampler", "NSGAIISampler"])
def test_samplers_that_stop_their_study_or_cannot_be_copied_work_too(name):
    sampler = getattr(optuna.samplers, name)(seed=0)
    assert len(fit(sampler, 6, models=["prior"], samplers=["none"]).study_.trials) == 6


def test_what_is_not_a_sampler_is_refused():
    with pytest.raises(InputError, match="optuna_sampler must be"):
        fit("tpe")

"""Our parameters and records, in Optuna's terms."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.trial import FrozenTrial, TrialState

from automl_core.recipe.goal import Goal
from automl_core.search.joint import JointSpace
from automl_core.space import Choice, Float, Int, Parameter
from automl_core.trials.record import Record

# A trial's parameters by Optuna's names, which tell one model's `depth` from another's.
type Point = dict[str, Any]


def build_study(records: Iterable[Record], space: JointSpace, goal: Goal) -> optuna.Study:
    """The run as an Optuna study whose values are the lead metric's, for Optuna's own tools."""
    with quiet():
        study = optuna.create_study(direction="maximize" if goal.lead.sign > 0 else "minimize")
        for record in records:
            unscored = TrialState.PRUNED if record.status == "skipped" else TrialState.FAIL
            study.add_trial(
                frozen_trial(record, space, record.scores.get(goal.lead.name), unscored)
            )
    return study


def _key(part: str, name: str, sampler: str, model: str) -> str:
    owner = {"sampler": f"sampler.{sampler}", "model": f"model.{model}"}.get(part, part)
    return f"{owner}.{name}"


def _distribution(parameter: Parameter) -> BaseDistribution | None:
    if isinstance(parameter, Int):
        return IntDistribution(int(parameter.low), int(parameter.high), log=parameter.log)
    if isinstance(parameter, Float):
        return FloatDistribution(parameter.low, parameter.high, log=parameter.log)
    return CategoricalDistribution(parameter.values) if isinstance(parameter, Choice) else None


def _suggest(trial: optuna.Trial, key: str, parameter: Parameter) -> Any:
    if isinstance(parameter, Int):
        return trial.suggest_int(key, int(parameter.low), int(parameter.high), log=parameter.log)
    if isinstance(parameter, Float):
        return trial.suggest_float(key, parameter.low, parameter.high, log=parameter.log)
    if isinstance(parameter, Choice):
        return trial.suggest_categorical(key, parameter.values)
    return parameter.nearest(None)


def suggest_point(
    trial: optuna.Trial, space: JointSpace, sampler: str, model: str
) -> dict[str, Any]:
    """Ask the trial for each parameter that applies. The result has a record's names."""

    def pick(part: str, name: str, parameter: Parameter) -> Any:
        return _suggest(trial, _key(part, name, sampler, model), parameter)

    return space.configure(sampler, model, pick)


def nearest_point(space: JointSpace, sampler: str, model: str, wanted: Point) -> Point:
    """The parameters that apply, as close to `wanted` as their ranges allow."""
    point: Point = {}

    def pick(part: str, name: str, parameter: Parameter) -> Any:
        key = _key(part, name, sampler, model)
        return point.setdefault(key, parameter.nearest(wanted.get(key)))

    space.configure(sampler, model, pick)
    return point


def frozen_trial(
    record: Record, space: JointSpace, value: float | None, unscored: TrialState
) -> FrozenTrial:
    params: Point = {"sampler": record.sampler, "model": record.model}
    distributions: dict[str, BaseDistribution] = {
        "sampler": CategoricalDistribution(list(space.samplers)),
        "model": CategoricalDistribution(list(space.models)),
    }

    def note(part: str, name: str, parameter: Parameter) -> Any:
        # Nearest, since a plugin's space may have changed since the record was made.
        chosen = parameter.nearest(record.params.get(f"{part}.{name}"))
        if distribution := _distribution(parameter):
            key = _key(part, name, record.sampler, record.model)
            params[key], distributions[key] = chosen, distribution
        return chosen

    space.configure(record.sampler, record.model, note)
    return optuna.trial.create_trial(
        state=unscored if value is None else TrialState.COMPLETE,
        value=value,
        params=params,
        distributions=distributions,
        user_attrs={"trial": record.trial, "reason": record.reason, **record.scores},
    )


@contextmanager
def quiet() -> Iterator[None]:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        with warnings.catch_warnings(
            action="ignore", category=optuna.exceptions.ExperimentalWarning
        ):
            yield
    finally:
        optuna.logging.set_verbosity(verbosity)

"""Proposing the next trial from those before it, through Optuna's ask and tell."""

from collections.abc import Collection
from contextlib import suppress
from copy import deepcopy
from typing import Any

import optuna
from optuna.samplers import BaseSampler, RandomSampler
from optuna.trial import TrialState

from automl_core.recipe.goal import Goal
from automl_core.search.joint import JointSpace
from automl_core.search.portfolio import Candidate, identity, typical_cost
from automl_core.search.rank_sampler import RankSampler
from automl_core.search.study import frozen_trial, quiet, suggest_point
from automl_core.trials.record import Record


def choose_sampler(
    given: BaseSampler | None, space: JointSpace, seed: int, withheld: Collection[str], grid: bool
) -> BaseSampler:
    """A `given` one is copied, so that the same parameters give the same search again."""
    if given is not None:
        with suppress(TypeError):  # Some hold a lock, and can only be used as they are.
            return deepcopy(given)
        return given
    if space.random:
        return RandomSampler(seed)
    with quiet():
        # A grid compares pairs, so none may start from another's best trial.
        return RankSampler(space, seed, withheld, parents=not grid)


class Proposer:
    """One Optuna study over the joint space. It learns from every trial, whoever proposed it."""

    def __init__(self, space: JointSpace, goal: Goal, sampler: BaseSampler) -> None:
        self._space, self._goal = space, goal
        self._awaited: dict[str, list[optuna.Trial]] = {}
        with quiet():
            self._study = optuna.create_study(direction="maximize", sampler=sampler)
        # An exhaustive sampler calls this after its last point, and it raises outside `optimize`.
        self._study.stop = lambda: None  # type: ignore[method-assign]

    def ask(self) -> Candidate:
        space = self._space
        with quiet():
            trial = self._study.ask()
            sampler = trial.suggest_categorical("sampler", [*space.samplers])
            model = trial.suggest_categorical("model", [*space.models])
            params = suggest_point(trial, space, sampler, model)
        candidate = Candidate("search", sampler, model, params, typical_cost(space, sampler, model))
        self._awaited.setdefault(identity(candidate), []).append(trial)
        return candidate

    def parameters(self, sampler: str, model: str) -> dict[str, Any] | None:
        """A proposal for this pair."""
        with quiet():
            self._study.enqueue_trial({"sampler": sampler, "model": model})
        return self.ask().params

    def withdraw(self, candidate: Candidate) -> None:
        """A proposal that will not run as it is, and so says nothing of its point."""
        if awaited := self._awaited.get(identity(candidate)):
            with quiet():
                self._study.tell(awaited.pop(), state=TrialState.FAIL)

    def tell(self, record: Record) -> None:
        """A trial that gave no score counts as pruned, which TPE ranks below all others."""
        value = self._steering_value(record) if record.complete else None
        frozen = frozen_trial(record, self._space, value, TrialState.PRUNED)
        with quiet():
            if awaited := self._awaited.get(identity(record)):
                self._study.tell(awaited.pop(0), value, frozen.state)
            else:
                self._study.add_trial(frozen)

    def _steering_value(self, record: Record) -> float | None:
        """Log loss stands in for a metric of decisions, which jumps with each rare row.

        The rule turns better probabilities into better decisions, whatever that metric is.
        """
        lead = self._goal.lead
        if lead.spec.takes != "proba":
            return -record.loss
        return lead.sign * record.scores[lead.name] if lead.name in record.scores else None

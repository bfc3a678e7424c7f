"""Proposing the next trial from those before it, through Optuna's ask and tell."""

import math
from bisect import insort
from collections.abc import Collection, Sequence
from typing import Any, TypeVar

import numpy as np
import optuna
from optuna.trial import TrialState

from automl_core.recipe.goal import Goal
from automl_core.search.joint import JointSpace
from automl_core.search.study import frozen_trial, parameter_key, quiet, suggest
from automl_core.trials.record import Record

# Each place down a ranking is drawn this much less often. A blend gains from several good models,
# but seldom from several samplers.
_MODEL_FALLOFF, _SAMPLER_FALLOFF, _PARENT_FALLOFF = 0.6, 0.3, 0.4
_SHARE_CHANGED = 0.3

Item = TypeVar("Item")


class Proposer:
    """Learns from every recorded trial, whoever proposed it.

    A sampler and a model are drawn by the rank of their best trials: one TPE over all would spend
    most trials on weak components, since it favours the choices that it has tried least. TPE then
    proposes parameters from that model's own trials. With so few it is nearly random, so only some
    of them are taken, and the others come from one of the model's best trials.

    `withheld` models cannot be saved, so they rank last.
    """

    def __init__(
        self, space: JointSpace, goal: Goal, seed: int, withheld: Collection[str] = ()
    ) -> None:
        self._space, self._goal, self._withheld = space, goal, withheld
        self._rng = np.random.default_rng(seed)
        self._ranked: list[tuple[float, Record]] = []
        with quiet():
            self._studies = {model: self._new_study() for model in space.models}

    def ask(self) -> tuple[str, str, dict[str, Any]]:
        """A sampler, a model and their parameters."""
        space = self._space
        if space.random:
            sampler, model = self._draw([*space.samplers], 1), self._draw([*space.models], 1)
            return sampler, model, self.parameters(sampler, model)
        records = [record for _, record in self._ranked]
        samplers = [*dict.fromkeys([*(record.sampler for record in records), *space.samplers])]
        models = [*dict.fromkeys([*(record.model for record in records), *space.models])]
        costs = [max(1.0, space.samplers[name].starts[0].cost) for name in samplers]
        sampler = self._draw(samplers, _SAMPLER_FALLOFF, costs)
        model = self._draw(models, _MODEL_FALLOFF)
        params = self.parameters(sampler, model)
        if parents := [record for record in records if record.model == model]:
            params = self._near(self._draw(parents, _PARENT_FALLOFF), sampler, params)
        return sampler, model, params

    def parameters(self, sampler: str, model: str) -> dict[str, Any]:
        """Optuna's own proposal for this pair."""
        with quiet():
            trial = self._studies[model].ask()
            params = self._space.configure(
                sampler,
                model,
                lambda part, name, each: suggest(
                    trial, parameter_key(part, name, sampler, model), each
                ),
            )
            # The result comes back through `tell`, as a record, like those from before a resume.
            self._studies[model].tell(trial, state=TrialState.FAIL)
        return params

    def tell(self, record: Record) -> None:
        """A trial that gave no score counts as pruned, which TPE ranks below all others."""
        value = self._steering_value(record) if record.complete else None
        if value is not None and record.model not in self._withheld:
            insort(self._ranked, (value, record), key=lambda entry: -entry[0])
        with quiet():
            frozen = frozen_trial(record, self._space, value, TrialState.PRUNED)
            self._studies[record.model].add_trial(frozen)

    def _new_study(self) -> optuna.Study:
        seed = int(self._rng.integers(2**32))
        sampler = (
            optuna.samplers.RandomSampler(seed)
            if self._space.random
            # Without `group`, TPE models each parameter of a conditional space on its own.
            else optuna.samplers.TPESampler(
                seed=seed, multivariate=True, group=True, n_startup_trials=1
            )
        )
        return optuna.create_study(direction="maximize", sampler=sampler)

    def _draw(
        self, ranked: Sequence[Item], falloff: float, costs: Sequence[float] | float = 1.0
    ) -> Item:
        chances = falloff ** np.arange(len(ranked)) / np.asarray(costs)
        return ranked[self._rng.choice(len(ranked), p=chances / chances.sum())]

    def _near(self, parent: Record, sampler: str, proposal: dict[str, Any]) -> dict[str, Any]:
        """The parent's parameters, with a few changed as the proposal has them."""
        differing = [
            key
            for key, value in proposal.items()
            if parent.params.get(key, value) != value
            and (sampler == parent.sampler or not key.startswith("sampler."))
        ]
        kept = self._rng.permutation(differing)[math.ceil(_SHARE_CHANGED * len(differing)) :]
        wanted = proposal | {key: parent.params[key] for key in kept.tolist()}
        return self._space.nearest(sampler, parent.model, wanted)

    def _steering_value(self, record: Record) -> float | None:
        """Log loss stands in for a metric of decisions, which jumps with each rare row.

        The rule turns better probabilities into better decisions, whatever that metric is.
        """
        lead = self._goal.lead
        if lead.spec.takes != "proba":
            return -record.loss
        return lead.sign * record.scores[lead.name] if lead.name in record.scores else None

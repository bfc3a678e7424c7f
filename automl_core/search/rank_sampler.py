"""The search's own Optuna sampler."""

import math
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import optuna
from optuna.distributions import BaseDistribution
from optuna.trial import FrozenTrial, TrialState

from automl_core.search.joint import JointSpace
from automl_core.search.study import Point, nearest_point, suggest_point

# Each place down a ranking is drawn this much less often. A blend gains from several good models,
# but seldom from several samplers.
_MODEL_FALLOFF, _SAMPLER_FALLOFF, _PARENT_FALLOFF = 0.6, 0.3, 0.4
_SHARE_CHANGED = 0.3  # Of a parent's parameters: most of what made it good should stay.


class RankSampler(optuna.samplers.BaseSampler):
    """Proposes points of the joint space, for a study that maximises.

    A sampler and a model are drawn by the rank of their best trials: one TPE over all would spend
    most trials on weak components, since it favours the choices that it has tried least. TPE then
    proposes parameters from that model's own trials. With so few it is nearly random, so only some
    of them are taken, and the others come from a parent: one of the model's best trials.

    `withheld` models cannot be saved, so they rank last. Without `parents`, TPE's proposal is
    taken whole.
    """

    def __init__(
        self, space: JointSpace, seed: int, withheld: Collection[str] = (), parents: bool = True
    ) -> None:
        self._space, self._withheld, self._parents = space, withheld, parents
        self._rng = np.random.default_rng(seed)
        self._studies = {model: self._new_study() for model in space.models}
        self._learnt: dict[int, FrozenTrial] = {}
        self._points: dict[int, Point] = {}

    def infer_relative_search_space(
        self, study: optuna.Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        """Empty, since which parameters a trial has depends on what is drawn for it."""
        return {}

    def sample_relative(
        self, study: optuna.Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> Point:
        return {}

    def sample_independent(
        self,
        study: optuna.Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        """A trial's whole point is drawn when its first parameter is asked for."""
        if trial.number not in self._points:
            self._learn(study)
            self._points[trial.number] = self._propose(trial.params)
        return self._points[trial.number][param_name]

    def _learn(self, study: optuna.Study) -> None:
        for trial in study.get_trials(False, (TrialState.COMPLETE, TrialState.PRUNED)):
            if trial.number not in self._learnt:
                self._learnt[trial.number] = trial
                self._studies[trial.params["model"]].add_trial(trial)

    def _ranked(self) -> list[Point]:
        scored = [t for t in self._learnt.values() if t.state == TrialState.COMPLETE]
        scored.sort(key=lambda trial: -trial.values[0])
        return [trial.params for trial in scored if trial.params["model"] not in self._withheld]

    def _propose(self, fixed: Point) -> Point:
        space, ranked = self._space, self._ranked()
        samplers = [*dict.fromkeys([*(point["sampler"] for point in ranked), *space.samplers])]
        models = [*dict.fromkeys([*(point["model"] for point in ranked), *space.models])]
        costs = [max(1.0, space.samplers[name].starts[0].cost) for name in samplers]
        sampler = fixed.get("sampler", self._draw(samplers, _SAMPLER_FALLOFF, costs))
        model = fixed.get("model", self._draw(models, _MODEL_FALLOFF))
        point = self._from_tpe(sampler, model)
        if self._parents and (parents := [each for each in ranked if each["model"] == model]):
            wanted = self._near(self._draw(parents, _PARENT_FALLOFF), point)
            point = nearest_point(space, sampler, model, wanted)
        return {"sampler": sampler, "model": model, **point}

    def _from_tpe(self, sampler: str, model: str) -> Point:
        study = self._studies[model]
        trial = study.ask()
        suggest_point(trial, self._space, sampler, model)
        # What is run in the end differs from this, and comes back through `_learn`.
        study.tell(trial, state=TrialState.FAIL)
        return trial.params

    def _near(self, parent: Point, proposal: Point) -> Point:
        """The parent's parameters, with a few changed as the proposal has them."""
        differing = [key for key, value in proposal.items() if parent.get(key, value) != value]
        changed = math.ceil(_SHARE_CHANGED * len(differing))
        taken = self._rng.permutation(differing)[:changed].tolist()
        return proposal | parent | {key: proposal[key] for key in taken}

    def _draw[Item](
        self, ranked: Sequence[Item], falloff: float, costs: Sequence[float] | float = 1.0
    ) -> Item:
        chances = falloff ** np.arange(len(ranked)) / np.asarray(costs)
        return ranked[self._rng.choice(len(ranked), p=chances / chances.sum())]

    def _new_study(self) -> optuna.Study:
        seed = int(self._rng.integers(2**32))
        # Without `group`, TPE models each parameter of a conditional space on its own.
        tpe = optuna.samplers.TPESampler(
            seed=seed, multivariate=True, group=True, n_startup_trials=1
        )
        return optuna.create_study(direction="maximize", sampler=tpe)

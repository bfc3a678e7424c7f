"""What a search tries before, or instead of, asking Optuna."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from automl_core.errors import InputError
from automl_core.runs.manifest import Inherited
from automl_core.search.joint import JointSpace
from automl_core.settings import Settings
from automl_core.space import Start


@dataclass(frozen=True)
class Candidate:
    """A pair to try. With no `params`, Optuna picks them.

    `origin` stays the same when a run is resumed, which is how `resume` knows what is done.
    `essential` marks a component's first appearance, and what an earlier run found best.
    """

    origin: str
    sampler: str
    model: str
    params: dict[str, Any] | None
    cost: float
    essential: bool = False


def portfolio(
    space: JointSpace, settings: Settings, inherited: Sequence[Inherited]
) -> list[Candidate]:
    if settings.grid:
        return list(_grid(space, settings.n_trials))
    candidates = [*_inherited(space, inherited), *_starts(space)]
    if settings.seconds is None:  # Few trials go furthest when no component has a second turn.
        candidates.sort(key=lambda candidate: not candidate.essential)
    distinct: dict[str, Candidate] = {}
    for each in candidates:
        distinct.setdefault(repr((each.sampler, each.model, each.params)), each)
    return list(distinct.values())


def typical_cost(space: JointSpace, sampler: str, model: str) -> float:
    costs = sorted(start.cost for start in space.models[model].starts)
    return space.samplers[sampler].starts[0].cost * costs[len(costs) // 2]


def _pair(space: JointSpace, sampler: str, model: str, i: int = 0, j: int = 0) -> Candidate:
    """The `i`th start of a sampler with the `j`th of a model."""
    starts: dict[str, Start] = {
        "sampler": space.samplers[sampler].starts[i],
        "model": space.models[model].starts[j],
    }
    wanted = {f"{part}.{k}": v for part, start in starts.items() for k, v in start.params.items()}
    return Candidate(
        origin=f"{sampler}/{i}+{model}/{j}",
        sampler=sampler,
        model=model,
        params=space.nearest(sampler, model, wanted),
        cost=starts["sampler"].cost * starts["model"].cost,
        essential=i == j == 0,
    )


def _starts(space: JointSpace) -> list[Candidate]:
    """Each model's starts under the first sampler, and each sampler's around the first model."""
    first_sampler, first_model = next(iter(space.samplers)), next(iter(space.models))
    queue = [
        (start.priority, _pair(space, first_sampler, name, j=j))
        for name, spec in space.models.items()
        for j, start in enumerate(spec.starts)
    ] + [
        (start.priority, _pair(space, name, first_model, i=i))
        for name, spec in space.samplers.items()
        for i, start in enumerate(spec.starts)
    ]
    return [candidate for _, candidate in sorted(queue, key=lambda entry: entry[0])]


def _inherited(space: JointSpace, best: Sequence[Inherited]) -> Iterator[Candidate]:
    for place, earlier in enumerate(best):
        sampler, model = earlier.sampler, earlier.model
        params = space.nearest(sampler, model, earlier.params)
        cost = earlier.cost
        yield Candidate(f"inherited/{place}", sampler, model, params, cost, essential=True)


def _grid(space: JointSpace, n_trials: int | None) -> Iterator[Candidate]:
    pairs = [
        _pair(space, sampler, model) for model, sampler in product(space.models, space.samplers)
    ]
    if n_trials is not None and n_trials < len(pairs):
        raise InputError(
            f"The grid has {len(pairs)} pairs, so --trials must be at least that, or left out."
        )
    yield from pairs
    for turn, pair in product(range(1, (n_trials or 0) // len(pairs)), pairs):
        yield Candidate(f"{pair.origin}#{turn}", pair.sampler, pair.model, None, pair.cost)

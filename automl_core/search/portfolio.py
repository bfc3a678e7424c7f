"""What a search tries before, or instead of, asking Optuna."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from automl_core.errors import InputError
from automl_core.runs.manifest import Inherited
from automl_core.search.joint import JointSpace
from automl_core.settings import Settings
from automl_core.space import Start
from automl_core.trials.record import Record

_PROBE = "feature "


@dataclass(frozen=True)
class Candidate:
    """A pair to try. With no `params`, Optuna picks them.

    `origin` stays the same when a run is resumed, which is how `resume` knows what is done.
    `essential` marks a component's first appearance, and what an earlier run found best.
    One that `follows` also takes the features that have proved useful by the time it runs.
    """

    origin: str
    sampler: str
    model: str
    params: dict[str, Any] | None
    cost: float
    essential: bool = False
    follows: bool = False

    def record(self, trial: int = 0, rows: int = 0) -> Record:
        """The record of a trial of this candidate that has not run yet."""
        return Record(
            trial=trial,
            sampler=self.sampler,
            model=self.model,
            params=self.params or {},
            origin=self.origin,
            rows=rows,
        )


def identity(trial: Candidate | Record) -> str:
    """The same for two trials that would train the same thing."""
    return repr((trial.sampler, trial.model, trial.params))


def is_probe(trial: Candidate | Record) -> bool:
    """Whether it adds a feature to the first sampler and model, to see if that helps."""
    return trial.origin.startswith(_PROBE)


def portfolio(
    space: JointSpace, settings: Settings, inherited: Sequence[Inherited]
) -> list[Candidate]:
    """`params` holds only what each start asks for. `within` makes whole points of them."""
    if settings.grid:
        return list(_grid(space, settings.n_trials))
    candidates = [*_inherited(inherited), *_starts(space)]
    if settings.seconds is None:  # Few trials go furthest when no component has a second turn.
        candidates.sort(key=lambda each: (not each.essential, each.essential and is_probe(each)))
    return list({each.origin: each for each in candidates}.values())


def within(space: JointSpace, candidates: Sequence[Candidate]) -> list[Candidate]:
    """The candidates as whole points of a table's space, less those that are then the same."""
    distinct: dict[str, Candidate] = {}
    for each in candidates:
        if each.params is None:
            distinct[each.origin] = each
        else:
            each = replace(each, params=space.nearest(each.sampler, each.model, each.params))
            distinct.setdefault(identity(each), each)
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
        params=wanted | space.features.first_params,
        cost=starts["sampler"].cost * starts["model"].cost,
        essential=i == j == 0,
        follows=True,
    )


def _starts(space: JointSpace) -> list[Candidate]:
    """Each model's starts under the first sampler, and all others' with the first model."""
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
    plain = _pair(space, first_sampler, first_model)
    first = min(priority for priority, _ in queue)  # No probe comes before what it is judged by.
    for name, spec in space.features.specs.items():
        for k, start in enumerate(spec.starts):
            if k or not space.features.from_the_start(name):
                params = {**(plain.params or {}), **space.features.start(name, k)}
                probe = replace(plain, origin=f"{_PROBE}{name}/{k}", params=params, essential=not k)
                queue.append((max(first, start.priority), probe))
    return [candidate for _, candidate in sorted(queue, key=lambda entry: entry[0])]


def _inherited(best: Sequence[Inherited]) -> Iterator[Candidate]:
    for place, each in enumerate(best):
        origin = f"inherited/{place}"
        yield Candidate(origin, each.sampler, each.model, each.params, each.cost, essential=True)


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

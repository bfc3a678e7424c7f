"""What the checks try a component on: a small table, and the corners of its space."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from automl_core.features import Features
from automl_core.learning import Fold, Rows
from automl_core.space import Choice, Float, Parameter, Space, configure, nearest_point, table_caps
from automl_core.specs import TunableSpec

LEVELS = (0, 0, 0, 3)
_CANDIDATES = 200


def plain_folds() -> list[Fold]:
    """Two classes, with no weights or periods. The last fold has nothing to watch."""
    return [_fold([90, 30], seed=0), Fold(_fold([80, 25], seed=1).train)]


def awkward_folds() -> list[Fold]:
    """Three classes, weights and periods. The last fold's training rows lack class 1."""
    whole, other = (_fold([80, 40, 25], seed, extras=True) for seed in (2, 3))
    return [whole, Fold(other.train.take(other.train.y != 1), other.watch)]


def _fold(sizes: Sequence[int], seed: int, extras: bool = False) -> Fold:
    """Overlapping classes in three numbers and a category, with gaps in the last two columns."""
    rng = np.random.default_rng(seed)
    half = sum(sizes)
    y = np.tile(rng.permutation(np.repeat(np.arange(len(sizes)), sizes)), 2)
    numbers = rng.normal(size=(len(y), 3)) + 1.8 * np.eye(3)[y]
    native = np.column_stack([numbers, rng.integers(3, size=len(y))]).astype(np.float32)
    native[:, 2:][rng.random((len(y), 2)) < 0.15] = np.nan
    X = Features.fit(native[:half], LEVELS).like(native)
    weight, period = rng.uniform(0.5, 1.5, len(y)), np.arange(len(y)) // 50
    rows = Rows(X, y, weight, period) if extras else Rows(X, y)
    return Fold(rows.take(np.arange(half)), rows.take(np.arange(half, len(y))))


def points_of(spec: TunableSpec, **table: int) -> list[dict[str, Any]]:
    """The starts, then the corners of the space, within the caps of a table of that size."""
    space = {name: each.capped(table_caps(**table)) for name, each in spec.space.items()}
    return [nearest_point(space, start.params) for start in spec.starts] + _corners(space)


def _corners(space: Space) -> list[dict[str, Any]]:
    """A few points that between them hold both ends of every range, and every choice."""
    rng = np.random.default_rng(0)

    def pick(name: str, parameter: Parameter) -> Any:
        if isinstance(parameter, Choice):
            return parameter.values[int(rng.integers(len(parameter.values)))]
        if isinstance(parameter, Float):
            return parameter.nearest(parameter.low if rng.random() < 0.5 else parameter.high)
        return parameter.nearest(None)

    def unseen(point: dict[str, Any]) -> set[str]:
        return set(map(repr, point.items())) - seen

    candidates = [configure(space, pick) for _ in range(_CANDIDATES)]
    chosen: list[dict[str, Any]] = []
    seen: set[str] = set()
    while news := unseen(best := max(candidates, key=lambda point: len(unseen(point)))):
        chosen.append(best)
        seen |= news
    return chosen

"""The user's objective, resolved against a task's classes and the installed metrics."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Self

import numpy as np

from automl_core.components.registry import Registry
from automl_core.components.scoring import Metric
from automl_core.errors import InputError, describe
from automl_core.recipe.money import MoneyCost
from automl_core.settings import Objective
from automl_core.specs import MetricSpec

if TYPE_CHECKING:  # Workers import this module, and start sooner without pandas.
    from automl_core.table import Labels

LEADERBOARD_METRICS = ("gmean", "f1", "auc", "map")
RATES = ("recall", "precision", "specificity")
_LEAD_OF_AIM = {
    "min_precision": "positive_recall",
    "min_recall": "positive_precision",
    "max_flag_rate": "positive_recall",
    "costs": "cost",
}


@dataclass(frozen=True, eq=False)
class Goal:
    """
    Attributes:
        positives: The classes of interest, which count as one. `positive` is the rarest of them.
        graded: Whether the user gave the classes an order, which their codes follow.
        has_order: Whether their order means something: they are grades, numbers, or only two.
        metrics: What every trial is scored by.
        reported: Those and the `RATES`, for the estimate of a pipeline.
        lead: Ranks the trials.
        tuned: What the rule is tuned for, unless the objective has an aim.
    """

    objective: Objective
    positives: list[int]
    positive: int
    graded: bool
    has_order: bool
    costs: np.ndarray | None
    metrics: dict[str, Metric]
    reported: dict[str, Metric]
    lead: Metric
    tuned: Metric

    @classmethod
    def resolve(
        cls, objective: Objective, registry: Registry, class_counts: np.ndarray, labels: Labels
    ) -> Self:
        n_classes = len(class_counts)
        named = sorted(set(map(labels.code_of, objective.positives)))
        if len(named) == n_classes:
            raise InputError("--positive names every class. Leave out at least one.")
        positive = min(reversed(named or range(n_classes)), key=class_counts.__getitem__)
        positives = named or [positive]
        has_order = labels.graded or n_classes == 2 or labels.classes.dtype.kind in "iuf"
        load = partial(load_metric, registry, positive=positive, has_order=has_order)
        chosen = load(objective.metric)
        names = (*LEADERBOARD_METRICS, *(["kappa"] if labels.graded else []))
        metrics = {name: load(name) for name in names} | {chosen.name: chosen}
        costs = None
        if objective.costs is not None:
            costs = _cost_matrix(objective.costs, n_classes, labels.code_of)
            metrics["cost"] = _aim_metric("cost", partial(_mean_cost, costs), maximize=False)
        lead = _LEAD_OF_AIM[objective.aims[0]] if objective.aims else chosen.name
        if objective.review_cost is not None:
            lead = "cost"
            metrics[lead] = MoneyCost.of(positives, objective.review_cost)
        if (lead != chosen.name and costs is None) or len(positives) > 1:
            for function in (_positive_recall, _positive_precision):
                name = function.__name__.lstrip("_")
                metrics[name] = _aim_metric(name, partial(function, positives), maximize=True)
            metrics["flag_rate"] = flag_rate(positives)
        return cls(
            objective=objective,
            positives=positives,
            positive=positive,
            graded=labels.graded,
            has_order=has_order,
            costs=costs,
            metrics=metrics,
            reported=metrics | {name: load(name) for name in RATES},
            lead=metrics[lead],
            tuned=metrics["gmean"] if chosen.spec.takes == "proba" else chosen,
        )

    @property
    def floor(self) -> float:
        """The value of the objective's floor or cap, for a goal that has one."""
        return getattr(self.objective, self.objective.aims[0])

    def pick(self, registry: Registry, names: Sequence[str]) -> list[Metric]:
        """This goal's metrics, or any that are installed, by name."""
        load = partial(load_metric, registry, positive=self.positive, has_order=self.has_order)
        return [self.metrics.get(name) or load(name) for name in names]


def load_metric(registry: Registry, name: str, positive: int, has_order: bool = True) -> Metric:
    spec = registry.get(MetricSpec, name)
    if spec.needs_grades and not has_order:
        raise InputError(
            f"The metric {spec.name!r} needs the order of the classes. "
            "Search with --grades, from the lowest to the highest."
        )
    try:
        spec.load()
    except Exception as error:
        raise InputError(f"The metric {spec.name!r} cannot be loaded. {describe(error)}") from None
    return Metric(spec, positive)


def flag_rate(positives: list[int]) -> Metric:
    """Each flagged row takes someone's time, whatever its weight."""
    metric = _aim_metric("flag_rate", partial(_flag_rate, positives), maximize=False)
    return replace(metric, counts_rows=True)


def _cost_matrix(
    costs: Mapping[str, Mapping[str, float]], n_classes: int, code_of: Callable[[str], int]
) -> np.ndarray:
    matrix = np.full((n_classes, n_classes), np.nan)
    for true, row in costs.items():
        for predicted, cost in row.items():
            matrix[code_of(true), code_of(predicted)] = cost
    if not np.isfinite(matrix).all():
        raise InputError(
            f"The costs need a number for each pair of the {n_classes} classes: "
            "a row per true class and a column per predicted class."
        )
    return matrix


def _aim_metric(name: str, function: Callable[[np.ndarray], float], maximize: bool) -> Metric:
    # These functions know the positive class, so the matrix must reach them unflipped.
    return Metric(MetricSpec(name=name, target=function, takes="confusion", maximize=maximize))


def _mean_cost(costs: np.ndarray, confusion: np.ndarray) -> float:
    return (confusion * costs).sum() / confusion.sum()


def _positive_recall(positives: list[int], confusion: np.ndarray) -> float:
    return confusion[np.ix_(positives, positives)].sum() / confusion[positives].sum()


def _positive_precision(positives: list[int], confusion: np.ndarray) -> float:
    return _positive_recall(positives, confusion.T)


def _flag_rate(positives: list[int], confusion: np.ndarray) -> float:
    return confusion[:, positives].sum() / confusion.sum()

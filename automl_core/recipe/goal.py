"""The user's objective, resolved against a task's classes and the installed metrics."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from automl_core.components.registry import Registry
from automl_core.components.scoring import Metric
from automl_core.errors import InputError, describe
from automl_core.settings import Objective
from automl_core.specs import MetricSpec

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
        metrics: What every trial is scored by.
        reported: Those and the `RATES`, for the estimate of a pipeline.
        lead: Ranks the trials.
        tuned: What the rule is tuned for, unless the objective has an aim.
    """

    objective: Objective
    positive: int
    costs: np.ndarray | None
    metrics: dict[str, Metric]
    reported: dict[str, Metric]
    lead: Metric
    tuned: Metric

    @classmethod
    def resolve(
        cls,
        objective: Objective,
        registry: Registry,
        class_counts: np.ndarray,
        code_of: Callable[[str], int],
    ) -> Self:
        rarest = len(class_counts) - 1 - int(class_counts[::-1].argmin())
        positive = rarest if objective.positive is None else code_of(objective.positive)
        chosen = load_metric(registry, objective.metric, positive)
        metrics = {name: load_metric(registry, name, positive) for name in LEADERBOARD_METRICS}
        metrics[chosen.name] = chosen
        costs = None
        if objective.costs is not None:
            costs = _cost_matrix(objective.costs, len(class_counts), code_of)
            metrics["cost"] = _aim_metric("cost", partial(_mean_cost, costs), maximize=False)
        elif objective.aims:
            for function in (_positive_recall, _positive_precision):
                name = function.__name__.lstrip("_")
                metrics[name] = _aim_metric(name, partial(function, positive), maximize=True)
            metrics["flag_rate"] = flag_rate(positive)
        rates = {name: load_metric(registry, name, positive) for name in RATES}
        lead = metrics[_LEAD_OF_AIM[objective.aims[0]]] if objective.aims else chosen
        tuned = metrics["gmean"] if chosen.spec.takes == "proba" else chosen
        return cls(objective, positive, costs, metrics, metrics | rates, lead, tuned)

    @property
    def floor(self) -> float:
        """The value of the objective's floor or cap, for a goal that has one."""
        return getattr(self.objective, self.objective.aims[0])

    def pick(self, registry: Registry, names: Sequence[str]) -> list[Metric]:
        """This goal's metrics, or any that are installed, by name."""
        return [self.metrics.get(n) or load_metric(registry, n, self.positive) for n in names]


def load_metric(registry: Registry, name: str, positive: int) -> Metric:
    spec = registry.get(MetricSpec, name)
    try:
        spec.load()
    except Exception as error:
        raise InputError(f"The metric {spec.name!r} cannot be loaded. {describe(error)}") from None
    return Metric(spec, positive)


def flag_rate(positive: int) -> Metric:
    """Each flagged row takes someone's time, whatever its weight."""
    metric = _aim_metric("flag_rate", partial(_flag_rate, positive), maximize=False)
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


def _positive_recall(positive: int, confusion: np.ndarray) -> float:
    return confusion[positive, positive] / confusion[positive].sum()


def _positive_precision(positive: int, confusion: np.ndarray) -> float:
    return confusion[positive, positive] / confusion[:, positive].sum()


def _flag_rate(positive: int, confusion: np.ndarray) -> float:
    return confusion[:, positive].sum() / confusion.sum()

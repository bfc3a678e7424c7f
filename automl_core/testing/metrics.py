"""The checks of metrics. One that suits only two classes may raise an error for more."""

import copy
from collections.abc import Iterator
from dataclasses import replace
from functools import wraps
from typing import Any

import numpy as np

from automl_core.components.scoring import Metric, Predictions, score
from automl_core.specs import MetricSpec
from automl_core.testing.failure import CheckFailed, require

_SIGNATURES = {"labels": "f(y_true, y_pred)", "confusion": "f(matrix)", "proba": "f(y_true, proba)"}


def _predictions(n_classes: int, perfect: bool) -> Predictions:
    rng = np.random.default_rng(0)
    y = np.repeat(np.arange(n_classes), [120, 40, 20][:n_classes])
    chance = rng.dirichlet(np.ones(n_classes), len(y))
    proba = 0.999 * np.eye(n_classes)[y] + 0.001 * chance if perfect else chance
    return Predictions(y, proba, proba.argmax(axis=1), np.ones(len(y)))


def _values(spec: MetricSpec) -> Iterator[tuple[float, float]]:
    """The metric of perfect and of random predictions, for each number of classes it takes."""
    for n_classes in (2, 3):
        scores = [score([Metric(spec)], _predictions(n_classes, each)) for each in (True, False)]
        reasons = [reason for each in scores for reason in each.reasons.values()]
        if not reasons:
            yield scores[0].values[spec.name], scores[1].values[spec.name]
        elif n_classes == 2:
            raise CheckFailed(
                f"It has no value for two classes: {reasons[0].rstrip('.')}. With "
                f"takes={spec.takes!r} it must be {_SIGNATURES[spec.takes]} and return one number."
            )


def prefers_perfect_predictions(spec: MetricSpec) -> None:
    for perfect, random in _values(spec):
        require(
            perfect != random,
            f"Perfect and random predictions both score {perfect:.3g}. It must tell them apart.",
        )
        require(
            (perfect > random) == spec.maximize,
            f"Perfect predictions score {perfect:.3g} and random ones {random:.3g}. "
            f"Set maximize={not spec.maximize}, or correct the function.",
        )


def a_value_repeats(spec: MetricSpec) -> None:
    require(
        list(_values(spec)) == list(_values(spec)),
        "The same predictions got two scores. Fix the seed of any random numbers.",
    )


def inputs_are_unchanged(spec: MetricSpec) -> None:
    function = spec.load()
    intact: list[bool] = []

    @wraps(function)
    def watched(*args: np.ndarray, **options: np.ndarray) -> Any:
        arrays = [*args, *options.values()]
        before = copy.deepcopy(arrays)
        value = function(*args, **options)
        intact.extend(map(np.array_equal, arrays, before, strict=True))
        return value

    list(_values(replace(spec, target=watched)))
    require(all(intact), "It changed an argument, which other metrics share. Work on a copy.")


METRIC_CHECKS = (prefers_perfect_predictions, a_value_repeats, inputs_are_unchanged)

"""Labelled rows with a pipeline's predictions, and the figures that they give."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from automl_core.components.scoring import Metric, Predictions
from automl_core.components.sweep import Sweep
from automl_core.recipe.estimate import Bootstrap
from automl_core.validation.calibration import calibration
from automl_core.validation.sample import Figure, Sample


@dataclass(frozen=True, eq=False)
class Cases:
    """`unit` is each row's group, and `positive` the code of the class of interest."""

    predictions: Predictions
    unit: np.ndarray
    positive: int

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, predictions=self.predictions.take(rows), unit=self.unit[rows])

    @cached_property
    def sample(self) -> Sample:
        return Sample(self.predictions.weight, self.unit)

    @property
    def bootstrap(self) -> Bootstrap:
        return Bootstrap(self.unit, np.ones(len(self.unit)))

    @property
    def event(self) -> np.ndarray:
        return self.predictions.y == self.positive

    @property
    def risk(self) -> np.ndarray:
        return self.predictions.proba[:, self.positive]

    @property
    def mixed(self) -> bool:
        """Whether there are rows both in and out of the class, as a curve needs."""
        weight = self.predictions.weight
        return bool(weight[self.event].any() and weight[~self.event].any())

    @cached_property
    def sweep(self) -> Sweep:
        return Sweep.of(self.risk, self.event, self.predictions.weight)

    def of_class(self, code: int) -> Self:
        return replace(self, positive=code)

    def ranked_by(self, score: np.ndarray) -> Self:
        """Two classes, the positive one and the rest, with `score` as the probability."""
        rows = self.predictions
        decided = (rows.decided == self.positive).astype(np.intp)
        two = replace(
            rows, y=self.event.astype(np.intp), proba=np.c_[-score, score], decided=decided
        )
        return type(self)(two, self.unit, 1)

    def figures(self, metrics: Sequence[Metric]) -> dict[str, Any]:
        """What is given for all the rows, and again for each subgroup."""
        return {
            "rows": len(self.unit),
            "positive_rows": int(self.event.sum()),
            "estimate": self.bootstrap.estimate(metrics, self.predictions),
            "rates": self.rates(),
            "calibration": self.calibration(),
        }

    def calibration(self) -> dict[str, Figure]:
        return calibration(self.event, self.risk, self.sample)

    def rates(self) -> dict[str, Figure]:
        """Of the positive class against the rest."""
        event, flagged = self.event, self.predictions.decided == self.positive
        share = self.sample.share
        return {
            "prevalence": share(event, np.ones_like(event)),
            "recall": share(flagged, event),
            "specificity": share(~flagged, ~event),
            "precision": share(event, flagged),
            "negative_predictive_value": share(~event, ~flagged),
        }

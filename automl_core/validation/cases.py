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
    """`unit` is each row's group, and `positives` are the classes of interest, counted as one."""

    predictions: Predictions
    unit: np.ndarray
    positives: Sequence[int]

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, predictions=self.predictions.take(rows), unit=self.unit[rows])

    @cached_property
    def sample(self) -> Sample:
        return Sample(self.predictions.weight, self.unit)

    @property
    def bootstrap(self) -> Bootstrap:
        return Bootstrap(self.unit, np.ones(len(self.unit)))

    @cached_property
    def event(self) -> np.ndarray:
        return np.isin(self.predictions.y, self.positives)

    @cached_property
    def flagged(self) -> np.ndarray:
        return np.isin(self.predictions.decided, self.positives)

    @cached_property
    def risk(self) -> np.ndarray:
        return self.predictions.proba[:, self.positives].sum(axis=1)

    @property
    def mixed(self) -> bool:
        """Whether there are rows both in and out of the class, as a curve needs."""
        weight = self.predictions.weight
        return bool(weight[self.event].any() and weight[~self.event].any())

    @cached_property
    def sweep(self) -> Sweep:
        return Sweep.of(self.risk, self.event, self.predictions.weight)

    def of_class(self, code: int) -> Self:
        return replace(self, positives=[code])

    def grade_cuts(self, grades: Sequence[str]) -> dict[str, Self]:
        """Each grade but the lowest, together with those above it."""
        top = len(grades) - 1
        return {
            grades[code] + " or worse" * (code < top): replace(self, positives=range(code, top + 1))
            for code in range(1, top + 1)
        }

    def ranked_by(self, score: np.ndarray) -> Self:
        """Two classes, the positive one and the rest, with `score` as the probability."""
        y, decided = self.event.astype(np.intp), self.flagged.astype(np.intp)
        two = replace(self.predictions, y=y, proba=np.c_[-score, score], decided=decided)
        return type(self)(two, self.unit, [1])

    def figures(self, metrics: Sequence[Metric]) -> dict[str, Any]:
        """What is given for all the rows, and again for each subgroup."""
        return {
            "rows": len(self.unit),
            "positive_rows": int(self.event.sum()),
            "estimate": self.bootstrap.estimate(metrics, self.predictions) if metrics else {},
            "rates": self.rates(),
            "calibration": self.calibration(),
        }

    def calibration(self) -> dict[str, Figure]:
        return calibration(self.event, self.risk, self.sample)

    def rates(self) -> dict[str, Figure]:
        """Of the positive class against the rest."""
        event, flagged = self.event, self.flagged
        share = self.sample.share
        return {
            "prevalence": share(event, np.ones_like(event)),
            "recall": share(flagged, event),
            "specificity": share(~flagged, ~event),
            "precision": share(event, flagged),
            "negative_predictive_value": share(~event, ~flagged),
        }

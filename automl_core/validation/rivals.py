"""What `--against` compares a pipeline with: another pipeline, or a column of scores."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from automl_core.components.scoring import Metric, Predictions, score
from automl_core.errors import InputError
from automl_core.pipeline import Pipeline
from automl_core.table import Labels
from automl_core.table.names import listed
from automl_core.table.numbers import to_numbers
from automl_core.validation.cases import Cases
from automl_core.validation.sample import Figure, no_figure


@dataclass(frozen=True, eq=False)
class Rival:
    """`ours` and `theirs` are the same rows, so their differences are paired."""

    kind: Literal["pipeline", "column"]
    ours: Cases
    theirs: Cases
    metrics: Sequence[Metric]

    @cached_property
    def estimate(self) -> dict[str, Figure]:
        return self.theirs.bootstrap.estimate(self.metrics, self.theirs.predictions)

    def figures(self) -> dict[str, Any]:
        """Its own `estimate`, and the `difference`: the pipeline's score less the rival's."""
        return {
            "kind": self.kind,
            "rows": len(self.ours.unit),
            "estimate": self.estimate,
            "difference": {metric.name: self._difference(metric) for metric in self.metrics},
        }

    def _difference(self, metric: Metric) -> Figure:
        sides = (self.ours.predictions, self.theirs.predictions)
        for side in sides:
            if reason := score([metric], side).reasons.get(metric.name):
                return no_figure(reason)
        return self.ours.bootstrap.difference(metric, *sides)


def pipeline_rival(
    name: str,
    other: Pipeline,
    predicted: Predictions,
    labels: Labels,
    ours: Cases,
    metrics: Sequence[Metric],
) -> Rival:
    """`predicted` is by the `other` pipeline, whose classes may be spelt or sorted differently."""
    try:
        codes = np.array([labels.code_of(label) for label in other.labels.names])
    except InputError:
        codes = np.array([])
    if sorted(codes) != list(range(len(labels.names))):
        raise InputError(
            f"{name} predicts {listed(other.labels.names)}, not {listed(labels.names)}. "
            "Give --against a pipeline with the same classes."
        )
    theirs = replace(
        ours.predictions,
        proba=predicted.proba[:, np.argsort(codes)],
        decided=codes[predicted.decided],
    )
    return Rival("pipeline", ours, replace(ours, predictions=theirs), metrics)


def column_rivals(cells: pd.Series, ours: Cases, metrics: Sequence[Metric]) -> dict[str, Rival]:
    """On the rows that have a number. `metrics` starts with the AUC.

    Where low numbers clearly mean the positive class, as in a credit score, beating the column as
    it stands would prove nothing. So it is then compared the other way round too.
    """
    scores = to_numbers(cells).astype(float)
    rows = np.flatnonzero(np.isfinite(scores))
    if not len(rows):
        raise InputError(
            f"Column {cells.name!r} holds no number. Give --against a column of scores, a run or "
            "a pipeline."
        )
    both = ours.take(rows)
    rival = Rival("column", both.ranked_by(both.risk), both.ranked_by(scores[rows]), metrics)
    rivals = {str(cells.name): rival}
    if (high := rival.estimate[metrics[0].name]["high"]) is not None and high < 0.5:
        rivals[f"{cells.name} (reversed)"] = replace(rival, theirs=both.ranked_by(-scores[rows]))
    return rivals

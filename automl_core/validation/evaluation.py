"""All that `evaluate` finds, as plain data."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from automl_core.components.scoring import Metric
from automl_core.pipeline import Pipeline
from automl_core.prediction.promise import Promise
from automl_core.runs.folder import Run
from automl_core.runs.summary import per_class
from automl_core.validation.cases import Cases
from automl_core.validation.notes import class_notes, fell_short, training_rows_note
from automl_core.validation.rivals import Rival


@dataclass(frozen=True, kw_only=True, eq=False)
class Evaluation:
    """
    Attributes:
        run: The pipeline's run, if it is at hand.
        table, native: The labelled rows, as given and as coded, in the order of `cases`.
        weighted_by, grouped_by: The columns that `cases` has its weights and units from.
        ranking_metrics: The AUC and the mAP, of two classes.
        groups: Per `--by` column and group, the places of its rows.
    """

    pipeline: Pipeline
    run: Run | None
    table: pd.DataFrame
    native: np.ndarray
    unlabelled_rows: int
    cases: Cases
    weighted_by: str | None
    grouped_by: str | None
    metrics: Sequence[Metric]
    ranking_metrics: Sequence[Metric]
    groups: Mapping[str, Mapping[str, np.ndarray]]
    rivals: Mapping[str, Rival]

    @cached_property
    def result(self) -> dict[str, Any]:
        """What `--format json` prints."""
        cases, names = self.cases, self.pipeline.labels.names
        result = {
            **cases.figures(self.metrics),
            "unlabelled_rows": self.unlabelled_rows,
            "positive": " or ".join(names[code] for code in cases.positives),
            "weighted_by": self.weighted_by,
            "grouped_by": self.grouped_by,
            **per_class(cases.predictions.confusion, names),
            "promised": self._promised(),
            "grades": {
                name: cut.figures([]) | {"estimate": self._ranking(cut)}
                for name, cut in self.grade_cuts.items()
            },
            "by": {
                column: {name: cases.take(rows).figures(self.metrics) for name, rows in of.items()}
                for column, of in self.groups.items()
            },
            "against": {name: rival.figures() for name, rival in self.rivals.items()},
        }
        for code, name in enumerate(names):
            one = cases.of_class(code)
            result["per_class"][name] |= {"rates": one.rates(), "calibration": one.calibration()}
        return result | {"notes": list(self._notes(result))}

    @cached_property
    def promise(self) -> Promise | None:
        """A pipeline of format 1 carries none, but its run's summary has the same."""
        return self.pipeline.state.promise or (Promise.of(self.run.summary) if self.run else None)

    @cached_property
    def grade_cuts(self) -> dict[str, Cases]:
        labels = self.pipeline.labels
        return self.cases.grade_cuts(labels.names) if labels.graded and labels.names[2:] else {}

    def _ranking(self, cases: Cases) -> dict[str, Any]:
        two = cases.ranked_by(cases.risk)
        return two.bootstrap.estimate(self.ranking_metrics, two.predictions)

    def _promised(self) -> dict[str, Any] | None:
        if self.promise is None:
            return None
        return {
            "estimate": self.promise.estimate,
            "class_counts": self.promise.class_counts,
            "weighted_by": self.pipeline.state.roles.weight,
        }

    def _notes(self, result: Mapping[str, Any]) -> Iterator[str]:
        pipeline, y = self.pipeline, self.cases.predictions.y
        training = self.run.task.columns(pipeline.schema.names) if self.run else None
        if note := training_rows_note(self.native, y, pipeline.schema, self.promise, training):
            yield note
        if self.unlabelled_rows:
            yield f"{self.unlabelled_rows:,} rows with no label were left out."
        yield from class_notes(
            y, pipeline.labels.names, result["positive"], result["positive_rows"]
        )
        if (weight := pipeline.state.roles.weight) and not self.weighted_by:
            yield (
                f"The search weighted rows by {weight!r}, which this table lacks, so these scores "
                "cannot be compared with those that it promised."
            )
        elif self.promise:
            signs = {metric.name: metric.sign for metric in self.metrics}
            if short := fell_short(result["estimate"], self.promise.estimate, signs):
                yield f"Worse than the search promised, beyond chance: {', '.join(short)}."
        for name, rival in self.rivals.items():
            if gaps := len(y) - len(rival.ours.unit):
                yield f"{gaps:,} rows with no {name} are left out of the comparison with it."

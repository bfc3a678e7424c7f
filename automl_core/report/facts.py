"""What the sections of a report are computed from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from automl_core.components.scoring import Predictions
from automl_core.recipe.goal import Goal
from automl_core.runs.folder import Run
from automl_core.runs.leaderboard import BLEND, Row
from automl_core.runs.outcome import load_predictions
from automl_core.trials.record import Record
from automl_core.validation.cases import Cases

_METRIC_TITLES = {
    "gmean": "G-mean",
    "gmean_ovr": "G-mean, one against rest",
    "f1": "F1",
    "auc": "AUC",
    "map": "mAP",
    "mcc": "MCC",
    "kappa": "Kappa",
}
RATE_TITLES = {
    "prevalence": "Prevalence",
    "recall": "Sensitivity (recall)",
    "specificity": "Specificity",
    "precision": "PPV (precision)",
    "negative_predictive_value": "NPV",
}


def metric_title(name: str) -> str:
    return _METRIC_TITLES.get(name, name.replace("_", " "))


def time_text(time: str | float) -> str:
    """A date is text already. A number, such as a year, takes no decimals or separators."""
    return time if isinstance(time, str) else f"{time:.15g}"


def largest_classes(counts: np.ndarray, positives: Sequence[int], most: int) -> list[int]:
    """Class codes in order: all, or the positive ones and as many of the largest as fit."""
    by_size = np.argsort(-counts, kind="stable").tolist()
    return sorted([*dict.fromkeys([*positives, *by_size])][:most])


@dataclass(frozen=True, eq=False)
class Facts:
    """A finished run. `leaderboard` has a row per trial, best first."""

    run: Run
    goal: Goal
    leaderboard: Sequence[Row]

    @cached_property
    def summary(self) -> dict:
        return self.run.summary

    @cached_property
    def predictions(self) -> Predictions:
        """The pipeline's, on held-out rows."""
        return load_predictions(self.run)

    @cached_property
    def cases(self) -> Cases:
        held = self.run.held
        return Cases(self.predictions, held.unit[held.scored], self.goal.positives)

    @cached_property
    def ranked(self) -> list[Record]:
        """The complete trials, best first."""
        records = (self.run.records[r["trial"]] for r in self.leaderboard if r["trial"] != BLEND)
        return [record for record in records if record.complete]

    def best_of_each(self, *fields: str) -> list[Record]:
        """The best trial of each "model", "sampler", or pair of them, best first."""
        best: dict[tuple[str, ...], Record] = {}
        for record in self.ranked:
            best.setdefault(tuple(getattr(record, field) for field in fields), record)
        return list(best.values())

    @property
    def class_names(self) -> list[str]:
        return self.run.task.class_names

    @property
    def positive(self) -> str:
        """Several classes of interest count as one, as in "fair or poor"."""
        return self.summary["positive"]

    def classes(self, most: int) -> list[int]:
        return largest_classes(self.run.task.class_counts, self.goal.positives, most)

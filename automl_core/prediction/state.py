"""All that a saved pipeline knows. It is stored as plain data, so these classes may change."""

from dataclasses import asdict, dataclass, field
from typing import Any, Self

import numpy as np

from automl_core.features import Encoder
from automl_core.history.recall import Recall
from automl_core.prediction.explain import Background
from automl_core.prediction.promise import Promise
from automl_core.prediction.scores import Scores
from automl_core.recipe.calibrate import Calibration
from automl_core.settings import Objective
from automl_core.system.formats import Stored, stamped, upgraded
from automl_core.table import Labels, Schema
from automl_core.task.stakes import Stakes


@dataclass(frozen=True, kw_only=True)
class Member:
    """One trial of the blend.

    Attributes:
        sources: The distributions, or local plugins, that its components came from.
        python: The version that pickled `models`.
        models: A pickled predictor for each fold.
        steps: For each fold, the keys of its feature steps in the state's `steps`, if it has any.
    """

    trial: int
    sampler: str
    model: str
    params: dict[str, Any]
    weight: float
    calibration: Calibration
    sources: list[str]
    python: str
    models: list[bytes]
    steps: list[list[str]] = field(default_factory=list)

    @property
    def name(self) -> str:
        return f"{self.sampler}+{self.model}"

    def steps_of(self, fold: int) -> list[str]:
        return self.steps[fold] if self.steps else []

    @classmethod
    def from_stored(cls, stored: Stored) -> Self:
        return cls(**{**stored, "calibration": Calibration(**stored["calibration"])})


@dataclass(frozen=True, kw_only=True)
class Roles:
    """The columns that steered the search, by the names that the user gave."""

    target: str
    group: str | None = None
    weight: str | None = None
    order: str | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class PipelineState:
    """
    Attributes:
        libraries: The version of each distribution that it was made with.
        encoders: One for each fold, as every member has a model for each fold.
        rule: The matrix of the decision rule.
        background: What explanations start from.
        audited: The classes that an audit looks for.
        objective: The run's, with `positive` always named.
        promise: What the search expected. A pipeline of format 1 has none.
        scores: How the held-out rows scored, for `drift`. Nor has format 1 these.
        steps: The members' pickled feature steps, each held once.
        conventions: How the training files were written. See `table.trained.Conventions`.
        final: Calibrates the blend, where it has several members or aims at the next period.
        stakes, least_loss: Under `--miss-cost`, how it is read. See `Rule` for the second.
        recall: Under `--entity`, how history's columns are made.
        averages_first: Format 1 averaged the folds' raw probabilities, and then calibrated them.
        teachers_columns: For a student that reads only a few, the `columns` of its teacher.
    """

    libraries: dict[str, str]
    schema: Schema
    labels: Labels
    encoders: list[Encoder]
    members: list[Member]
    rule: np.ndarray
    background: Background
    audited: list[int]
    objective: Objective
    roles: Roles
    promise: Promise | None = None
    scores: Scores | None = None
    steps: dict[str, bytes] = field(default_factory=dict)
    final: Calibration | None = None
    averages_first: bool = True
    recall: Recall | None = None
    stakes: Stakes | None = None
    least_loss: float | None = None
    conventions: str | None = None
    teachers_columns: list[str] = field(default_factory=list)

    @property
    def columns(self) -> list[str]:
        """Those that new rows are given with."""
        steering = {self.roles.group, self.roles.weight}
        return [column.name for column in self.schema.columns if column.name not in steering]

    def to_stored(self) -> Stored:
        plain = {
            "schema": self.schema.to_state(),
            "labels": self.labels.to_state(),
            "encoders": [asdict(encoder) for encoder in self.encoders],
            "members": [asdict(member) for member in self.members],
            "background": asdict(self.background),
            "objective": asdict(self.objective),
            "roles": asdict(self.roles),
            "promise": self.promise and asdict(self.promise),
            "stakes": self.stakes and self.stakes.to_state(),
            "scores": self.scores and asdict(self.scores),
            "recall": self.recall and self.recall.to_state(),
            "final": self.final and asdict(self.final),
        }
        return stamped(vars(self) | plain)

    @classmethod
    def from_stored(cls, stored: Stored) -> Self:
        plain = upgraded("pipeline", stored)
        typed: Stored = {
            "schema": Schema.from_state(plain["schema"]),
            "labels": Labels.from_state(plain["labels"]),
            "encoders": [Encoder(**encoder) for encoder in plain["encoders"]],
            "members": [Member.from_stored(member) for member in plain["members"]],
            "background": Background(**plain["background"]),
            "objective": Objective(**plain["objective"]),
            "roles": Roles(**plain["roles"]),
            "promise": plain.get("promise") and Promise(**plain["promise"]),
            "stakes": Stakes.from_state(plain["stakes"]) if plain.get("stakes") else None,
            "scores": plain.get("scores") and Scores(**plain["scores"]),
            "recall": Recall.from_state(plain["recall"]) if plain.get("recall") else None,
            "final": Calibration(**plain["final"]) if plain.get("final") else None,
        }
        return cls(**(plain | typed))

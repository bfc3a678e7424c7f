"""What the user asked for, as plain data that a run folder stores."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

from automl_core.errors import InputError, unknown_name
from automl_core.system.cores import cores_meant

DEFAULT_SECONDS = 60.0
_THOROUGH_SECONDS = 120.0
DEVICES = ("auto", "cpu", "cuda")
_FLOORS = ("min_precision", "min_recall", "max_flag_rate")


def option_name(name: str) -> str:
    return "--" + name.replace("_", "-")


@dataclass(frozen=True, kw_only=True)
class Objective:
    """What the decision rule aims for. `costs[true][predicted]` is keyed by class name."""

    metric: str = "gmean"
    positive: str | Sequence[str] | None = None
    min_precision: float | None = None
    min_recall: float | None = None
    max_flag_rate: float | None = None
    costs: Mapping[str, Mapping[str, float]] | None = None
    miss_cost: str | float | None = None
    review_cost: float | None = None

    def __post_init__(self) -> None:
        self._check_money()
        if len(self.aims) > 1:
            raise InputError(f"Give only one of {' and '.join(map(option_name, self.aims))}.")
        for name in _FLOORS:
            value = getattr(self, name)
            if value is not None and not 0 < value <= 1:
                raise InputError(f"{option_name(name)} is a share such as 0.8, not {value}.")

    def _check_money(self) -> None:
        if (self.miss_cost is None) != (self.review_cost is None):
            raise InputError(
                "Give both --miss-cost and --review-cost: each is set against the other."
            )
        if self.miss_cost is not None and (others := set(self.aims) - {"max_flag_rate"}):
            raise InputError(f"Give only one of --miss-cost and {option_name(min(others))}.")
        if not isinstance(self.miss_cost, str | None) and not 0 < self.miss_cost < math.inf:
            raise InputError(f"--miss-cost is a column or a number above 0, not {self.miss_cost}.")
        cost = self.review_cost
        if cost is not None and not (isinstance(cost, int | float) and 0 <= cost < math.inf):
            raise InputError(f"--review-cost is a number from 0 up, not {cost!r}.")

    @property
    def positives(self) -> list[str]:
        """The labels that were named as positive. Several count as one."""
        return [self.positive] if isinstance(self.positive, str) else list(self.positive or ())

    @property
    def aims(self) -> list[str]:
        """The names of the floors or costs that are set. They overrule the metric's own rule."""
        return [name for name in (*_FLOORS, "costs") if getattr(self, name) is not None]


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The options of one search.

    `space` holds the parsed TOML of `--space`. `given_folds` says that `cv` made the folds.
    """

    target: str
    objective: Objective = field(default_factory=Objective)
    time_budget: float | None = None
    n_trials: int | None = None
    grid: bool = False
    random_state: int = 0

    features: Sequence[str] | None = None
    models: Sequence[str] = ()
    samplers: Sequence[str] = ()
    space: Mapping[str, Any] = field(default_factory=dict)
    blend: bool = True

    sheet: str | None = None
    encoding: str | None = None
    ignore: Sequence[str] = ()
    categorical: Sequence[str] = ()
    text: Sequence[str] = ()
    missing: Mapping[str, Sequence[str]] = field(default_factory=dict)
    unlabelled_as: str | None = None
    min_class_rows: int | None = None
    grades: Sequence[str] = ()

    folds: int | None = None
    repeats: int = 1
    fold_column: str | None = None
    given_folds: bool = False
    group: str | None = None
    order: str | None = None
    gap: str | None = None
    entity: Sequence[str] = ()
    shuffle: bool = False
    weight: str | None = None

    n_jobs: int | None = None
    device: str = "auto"

    def __post_init__(self) -> None:
        minimums = (
            ("--trials", self.n_trials, 1),
            ("--seed", self.random_state, 0),
            ("--min-class-rows", self.min_class_rows, 1),
            ("--folds", self.folds, 2),
            ("--repeats", self.repeats, 1),
        )
        for option, value, least in minimums:
            if value is not None and not (isinstance(value, int) and value >= least):
                raise InputError(f"{option} must be a whole number from {least} up, not {value}.")
        if self.n_jobs is not None and not (isinstance(self.n_jobs, int) and self.n_jobs):
            raise InputError(
                "--jobs must be a whole number from 1 up, or -1 for all cores, -2 for all but one "
                f"and so on, not {self.n_jobs}."
            )
        self._check_own_folds()
        if self.time_budget is not None and not 0 < self.time_budget < math.inf:
            raise InputError(f"--time must be a number of seconds above 0, not {self.time_budget}.")
        if self.order and self.repeats > 1:
            raise InputError(
                "Folds that follow --order cannot be reshuffled. Leave out --repeats, or give "
                "--shuffle in place of the order."
            )
        if self.entity and (not self.order or self.gap is None):
            raise InputError(
                "--entity needs --order, the column of each row's time, and --gap, how long a "
                "label takes to be known. The gap may be 0."
            )
        if self.shuffle and self.order:
            raise InputError("Give only one of --order and --shuffle.")
        if self.gap is not None and not self.order:
            raise InputError("--gap needs --order, to name the column of each row's time.")
        if self.device not in DEVICES:
            raise unknown_name("device", self.device, DEVICES)

    def _check_own_folds(self) -> None:
        if not (self.given_folds or self.fold_column):
            return
        makers = {
            "--cv": self.given_folds,
            "--fold-column": self.fold_column,
            "--folds": self.folds,
            "--repeats": self.repeats > 1,
            "--order": self.order and not self.given_folds,  # Splits can be checked against it.
        }
        if len(given := [name for name, value in makers.items() if value]) > 1:
            raise InputError(f"Both {given[0]} and {given[1]} make the folds. Give only one.")

    def workers(self, cores: int) -> int:
        """How many trials run at once."""
        return cores_meant(self.n_jobs or -1, cores)

    @property
    def seconds(self) -> float | None:
        """The time limit. There is none when only `n_trials` or `grid` bounds the search."""
        if self.time_budget is None and self.n_trials is None and not self.grid:
            return DEFAULT_SECONDS
        return self.time_budget

    @property
    def thorough(self) -> bool:
        """Whether the budget is so long that more folds and members gain more than more trials."""
        return not self.grid and (self.seconds or 0) >= _THOROUGH_SECONDS

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        return cls(**{**state, "objective": Objective(**state["objective"])})

    def updated(self, options: Mapping[str, Any]) -> Self:
        """A copy with flat `options` applied. A new floor, costs or metric replaces the old aim."""
        names = {each.name for each in fields(Objective)}
        aim = {name: value for name, value in options.items() if name in names}
        rest = {name: value for name, value in options.items() if name not in names}
        # The money options and a cap on flags make one aim, whose parts can change one at a time.
        money = ("miss_cost", "review_cost", "max_flag_rate") if self.objective.miss_cost else ()
        if aim.keys() - {"positive", *money}:
            aim = dict.fromkeys([*self.objective.aims, *money]) | aim
        if rest.keys() & {"given_folds", "fold_column"}:
            rest = {"folds": None, "repeats": 1} | rest
        if rest.keys() & {"given_folds", "fold_column", "folds", "repeats", "order", "shuffle"}:
            rest = {"given_folds": False, "fold_column": None} | rest  # The new way replaces them.
        if rest.get("shuffle"):
            rest = {"order": None, "gap": None, "entity": ()} | rest
        elif rest.get("order"):
            rest = {"shuffle": False} | rest
        return replace(self, objective=replace(self.objective, **aim), **rest)

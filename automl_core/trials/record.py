"""What a run remembers of one trial. The records are the truth that all else is rebuilt from."""

from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True, kw_only=True)
class Record:
    """Plain data, stored as JSON.

    Attributes:
        params: Keyed `sampler.NAME`, `model.NAME` and `selection.keep`. `features.NAME` says
            whether a feature is used, and `features.NAME.PARAMETER` how.
        origin: The entry of the plan that proposed it, or "search".
        seconds: Its own running time, without imports.
        feature_seconds: The part of that spent on new columns, which later trials get for free.
        finished_at: Seconds of search until it ended, counted on through every resume.
        rows: The most training rows that a fold had, before any sampler.
        sampled: The class totals that reached the model in its last fit.
        steps: Per fold, the names under which the run stores its fitted feature steps.
        added: How many columns those add to a fold, at most.
        columns: For a student under `--max-columns`, the only ones that its last model reads.
        cost: About the microseconds that its models take for a row, by `ModelSpec.cost_of`.
        recalls: Per class, under the trial's own decision rule.
        missing: Why a metric has no entry in `scores`.
        calibrations, losses, merits: Per `HeldOut.splits`: its calibration; its log loss and its
            signed lead metric on the rows that the split is fitted on.
    """

    trial: int
    sampler: str
    model: str
    params: dict[str, Any]
    origin: str
    status: Literal["complete", "failed", "skipped"] = "failed"
    reason: str = ""
    seconds: float = 0.0
    scoring_seconds: float = 0.0
    feature_seconds: float = 0.0
    finished_at: float = 0.0
    rows: int = 0
    sampled: list[float] = field(default_factory=list)
    steps: list[list[str]] = field(default_factory=list)
    added: int = 0
    columns: list[str] = field(default_factory=list)
    cost: float = 0.0
    panels: list[dict[str, Any]] = field(default_factory=list)
    scores: dict[str, float] = field(default_factory=dict)
    recalls: list[float | None] = field(default_factory=list)
    missing: dict[str, str] = field(default_factory=dict)
    calibrations: list[dict[str, Any]] = field(default_factory=list)
    losses: list[float] = field(default_factory=list)
    merits: list[float | None] = field(default_factory=list)

    @property
    def complete(self) -> bool:
        return self.status == "complete"

    @property
    def loss(self) -> float:
        return self.losses[-1]


def features_of(params: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """The features that a trial uses, each with its own parameters."""
    used = (
        name for name, value in section(params, "features").items() if "." not in name and value
    )
    return {name: section(params, f"features.{name}") for name in used}


def kept_share(params: dict[str, Any]) -> float:
    """The share of the table's columns that a trial trains on."""
    return params.get("selection.keep", 1.0)


def section(params: dict[str, Any], name: str) -> dict[str, Any]:
    """The parameters of one part, such as "sampler" or "model", without their prefix."""
    prefix = f"{name}."
    return {key.removeprefix(prefix): v for key, v in params.items() if key.startswith(prefix)}

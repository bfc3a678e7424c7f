"""The content of `run.json`: what a search was asked to do, and with which components."""

from dataclasses import asdict, dataclass, field
from typing import Any, Self

from automl_core.components.registry import Entry
from automl_core.settings import Settings
from automl_core.system.formats import Stored, stamped, upgraded


@dataclass(frozen=True, kw_only=True)
class Component:
    """A component that takes part. `source` and `version` are its plugin's."""

    kind: str
    name: str
    source: str
    version: str | None
    memorises: bool

    @classmethod
    def of(cls, entry: Entry) -> Self:
        return cls(
            kind=entry.spec.kind,
            name=entry.spec.name,
            source=entry.source,
            version=entry.version,
            memorises=getattr(entry.spec, "memorises", False),
        )


@dataclass(frozen=True, kw_only=True)
class Inherited:
    """One of an earlier run's best trials, which `--from` tries first."""

    sampler: str
    model: str
    params: dict[str, Any]
    cost: float


@dataclass(frozen=True, kw_only=True)
class Manifest:
    """`only_trial` is set in a run that `retune --trial` reduced to one trial.

    `teacher` is set in a distilled run, to the `estimate` and `blend` of the run that taught it.
    """

    settings: Settings
    plugins: list[Component]
    inherited: list[Inherited]
    data_hash: str
    only_trial: int | None = None
    teacher: dict[str, Any] | None = None
    notes: list[str] = field(default_factory=list)  # For the user, on how the search went.

    @property
    def withheld_models(self) -> set[str]:
        """Models that hold training rows are ranked, but saved only if the user named them."""
        named = {name.casefold() for name in self.settings.models}
        return {p.name for p in self.plugins if p.memorises and p.name.casefold() not in named}

    def to_stored(self) -> Stored:
        return stamped(asdict(self))

    @classmethod
    def from_stored(cls, stored: Stored) -> Self:
        plain = upgraded("run", stored)
        typed: Stored = {
            "settings": Settings.from_state(plain["settings"]),
            "plugins": [Component(**each) for each in plain["plugins"]],
            "inherited": [Inherited(**each) for each in plain["inherited"]],
        }
        return cls(**(plain | typed))

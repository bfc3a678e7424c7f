"""The features that take part in a search, as one more part of the joint space."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Self

from automl_core.errors import InputError
from automl_core.interfaces.texts import TextUse
from automl_core.space import Choice, Fixed, Parameter, Space
from automl_core.specs import FeatureSpec
from automl_core.task.task import Task

_LACKS = {
    "text": "a column of text. Name one with --text",
    "numbers": "a number and one more column",
    "history": "--entity, --order and --gap",
}


@dataclass(frozen=True)
class FeatureSpace:
    """Features that the user `named` are used from the first trial on. Under `grid`, in all."""

    specs: dict[str, FeatureSpec] = field(default_factory=dict)
    named: bool = False
    grid: bool = False

    @property
    def space(self) -> Space:
        """Whether each feature is used, as `NAME`, and then its own `NAME.PARAMETER`s."""
        space: dict[str, Parameter] = {}
        for name, spec in self.specs.items():
            optional = spec.optional and not self.grid
            space[name] = Choice([self.named, not self.named]) if optional else Fixed(True)
            for key, parameter in spec.space.items():
                when = {f"{name}.{other}": values for other, values in parameter.when.items()}
                space[f"{name}.{key}"] = replace(parameter, when={name: [True], **when})
        return space

    def from_the_start(self, name: str) -> bool:
        return self.named or not self.specs[name].optional

    def start(self, name: str, place: int = 0) -> dict[str, Any]:
        """The parameters of a trial that uses one of this feature's starts."""
        own = self.specs[name].starts[place].params
        return {f"features.{name}": True} | {f"features.{name}.{k}": v for k, v in own.items()}

    @property
    def first_params(self) -> dict[str, Any]:
        starts = (self.start(name) for name in self.specs if self.from_the_start(name))
        return {key: value for start in starts for key, value in start.items()}

    @property
    def text_use(self) -> TextUse:
        readers = [spec for spec in self.specs.values() if spec.reads_text]
        if any(not spec.optional for spec in readers):
            return TextUse.EVERY_TRIAL
        return TextUse.SOME_TRIALS if readers else TextUse.NONE

    def suiting(self, task: Task) -> Self:
        """Without the features that the table does not suit. One that was named is refused."""
        has = {None, "text" if task.texts else None}
        if 0 in task.levels and len(task.levels) > 1:
            has.add("numbers")
        needs = {name: "text" if s.reads_text else s.needs for name, s in self.specs.items()}
        for name, need in needs.items():
            if self.named and need not in has:
                raise lacking(name, str(need))
        specs = [spec for name, spec in self.specs.items() if needs[name] in has]
        if task.recall is not None and not self.named:
            # History has the rates of pairings and numbers against the usual, and trials on its
            # many columns are dear. Only the time since another date is still to be found.
            dates = task.order_day is not None
            specs = [s for s in specs if not s.optional or (dates and s.needs == "numbers")]
        return self.with_specs(specs)

    def with_specs(self, specs: Iterable[FeatureSpec]) -> Self:
        return replace(self, specs={spec.name: spec for spec in specs})


def lacking(name: str, need: str) -> InputError:
    return InputError(f"The feature {name!r} needs {_LACKS[need]}, or leave it out of --features.")

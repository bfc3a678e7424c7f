"""The joint space of features, samplers, models and parameters, after the user's overrides."""

import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

from automl_core.components.registry import Registry
from automl_core.errors import InputError, unknown_name
from automl_core.search.feature_space import FeatureSpace, lacking
from automl_core.settings import Settings
from automl_core.space import (
    Choice,
    Parameter,
    Space,
    configure,
    parse_component,
)
from automl_core.specs import FeatureSpec, ModelSpec, SamplerSpec, TunableSpec
from automl_core.trials.record import Record, features_of, section
from automl_core.trials.steps import Step
from automl_core.trials.trial import Trial
from automl_search_spaces import named_spaces

_SECTIONS = ("use", "features", "samplers", "models", "selection")
_USE = ("features", "samplers", "models", "search")
_SHARES = (1.0, 0.5, 0.2, 0.05)
_SELECTION: Space = {"keep": Choice(_SHARES)}
# Columns that a selection must leave: to be worth a trial, and to be made for speed alone.
_LEAST_SELECTED, _LEAST_NARROWED = 6, 200

# With so many classes, a model whose time grows with a higher power of them is slow, and as a rule
# weak too: each class's trees see few of its rows. Its starts then wait behind the quick models'.
_MANY_CLASSES, _STEEP_EXPONENT, _PRIORITY_LOST = 30, 0.5, 15


def read_space(name_or_path: str | Path) -> dict[str, Any]:
    """The content of `--space`."""
    path = named_spaces().get(str(name_or_path), Path(name_or_path))
    if not path.is_file():
        raise unknown_name("space file or named space", name_or_path, named_spaces())
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path.name} is not valid UTF-8 TOML: {error}.") from None


@dataclass(frozen=True)
class JointSpace:
    """Components are in the order of their first start's priority.

    `column_gains` guides selection. It comes from the first installed model that declares one.
    """

    samplers: dict[str, SamplerSpec]
    models: dict[str, ModelSpec]
    selection: Space
    random: bool = False
    column_gains: str | None = None
    features: FeatureSpace = field(default_factory=FeatureSpace)

    @classmethod
    def resolve(cls, settings: Settings, registry: Registry) -> Self:
        overrides = settings.space
        use = _table(overrides, "use")
        for keys, known in ((overrides, _SECTIONS), (use, _USE)):
            for key in keys:
                if key not in known:
                    raise unknown_name("entry in a space file called", key, known)
        if (search := use.get("search", "tpe")) not in ("tpe", "random"):
            raise unknown_name("search", search, ("tpe", "random"))
        selection = {**_SELECTION, **parse_component(_table(overrides, "selection"))["space"]}
        if extra := selection.keys() - _SELECTION.keys():
            raise unknown_name("selection parameter", extra.pop(), _SELECTION)
        samplers = settings.samplers or use.get("samplers")
        models = settings.models or use.get("models")
        installed = sorted(registry.all(ModelSpec).values(), key=_priority)
        if settings.grid and not (models or settings.grades):  # Its size is checked at once.
            models = [spec.name for spec in installed if not spec.needs_grades]
        return cls(
            _components(SamplerSpec, registry, samplers, _table(overrides, "samplers")),
            _components(ModelSpec, registry, models, _table(overrides, "models")),
            selection,
            random=search == "random",
            column_gains=next(filter(None, (spec.column_gains for spec in installed)), None),
            features=_features(settings, registry),
        )

    def capped(self, caps: Mapping[str, int]) -> Self:
        def cap[Tunable: TunableSpec](spec: Tunable) -> Tunable:
            return replace(spec, space={k: each.capped(caps) for k, each in spec.space.items()})

        samplers = {name: cap(spec) for name, spec in self.samplers.items()}
        models = {name: cap(spec) for name, spec in self.models.items()}
        selection = self.selection
        if selection == _SELECTION:
            useful = [s for s in _SHARES if s == 1 or s * caps["columns"] >= _LEAST_SELECTED]
            selection = {"keep": Choice(useful)}
        features = self.features.with_specs(map(cap, self.features.specs.values()))
        return replace(
            self, samplers=samplers, models=models, selection=selection, features=features
        )

    def for_classes(self, n_classes: int) -> Self:
        def delayed(spec: ModelSpec) -> ModelSpec:
            if n_classes < _MANY_CLASSES or spec.class_exponent <= _STEEP_EXPONENT:
                return spec
            starts = [replace(s, priority=s.priority + _PRIORITY_LOST) for s in spec.starts]
            return replace(spec, starts=starts)

        models = sorted(map(delayed, self.models.values()), key=_priority)
        return replace(self, models={spec.name: spec for spec in models})

    def narrower(self, share: float, columns: int) -> list[float]:
        """The smaller shares of a wide table's columns that a slow trial may fall back on."""
        allowed = {self.selection["keep"].nearest(each) for each in _SHARES}
        smaller = (s for s in allowed if s < share and s * columns >= _LEAST_NARROWED)
        return sorted(smaller, reverse=True)

    def configure(
        self, sampler: str, model: str, pick: Callable[[str, str, Parameter], Any]
    ) -> dict[str, Any]:
        """A trial's parameters, from `pick(section, name, parameter)` for each that applies."""
        spaces = {
            "sampler": self.samplers[sampler].space,
            "model": self.models[model].space,
            "selection": self.selection,
            "features": self.features.space,
        }
        return {
            f"{part}.{name}": value
            for part, space in spaces.items()
            for name, value in configure(space, partial(pick, part)).items()
        }

    def nearest(self, sampler: str, model: str, wanted: dict[str, Any]) -> dict[str, Any]:
        """The point of the space that is closest to `wanted`, with defaults for the rest."""
        return self.configure(
            sampler, model, lambda part, name, each: each.nearest(section(wanted, part).get(name))
        )

    def trial(self, record: Record, all_rows: int, feature_rows: Mapping[str, int]) -> Trial:
        """The job that runs a proposal, on a table whose folds have up to `all_rows` rows."""
        max_rows = record.rows if record.rows < all_rows else None
        sampler, model = self.samplers[record.sampler], self.models[record.model]
        steps = [
            Step(self.features.specs[name], params, min(all_rows, feature_rows[name]))
            for name, params in features_of(record.params).items()
        ]
        return Trial(record, sampler, model, max_rows, self.column_gains, steps)


def installed_features(settings: Settings, registry: Registry) -> dict[str, FeatureSpec]:
    """Each with the space that `--space` gives it."""
    return _components(FeatureSpec, registry, None, _table(settings.space, "features"))


def _features(settings: Settings, registry: Registry) -> FeatureSpace:
    """Those that make a table's history are left out: their columns are the task's own."""
    names = settings.features
    if names is None:
        names = _table(settings.space, "use").get("features", [] if settings.grid else None)
    names = [names] if isinstance(names, str) else names
    chosen = installed_features(settings, registry)
    if names is None:
        specs = [spec for spec in chosen.values() if spec.by_default]
    elif [name.casefold() for name in names] == ["none"]:
        specs = []
    else:
        named = {registry.get(FeatureSpec, name).name for name in names}
        specs = [spec for spec in chosen.values() if spec.name in named]
    for spec in specs:
        if spec.needs == "history" and names and not settings.entity:
            raise lacking(spec.name, spec.needs)
    space = FeatureSpace(named=names is not None, grid=settings.grid)
    return space.with_specs(spec for spec in specs if spec.needs != "history")


def _table(parent: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    table = parent.get(key, {})
    if not isinstance(table, Mapping):
        raise InputError(f"In a space file, {key!r} must be a [table], not {table!r}.")
    return table


def _components[Tunable: TunableSpec](
    kind: type[Tunable],
    registry: Registry,
    names: Sequence[str] | None,
    overrides: Mapping[str, Any],
) -> dict[str, Tunable]:
    changed = {}
    for name in overrides:
        spec = registry.get(kind, name)
        try:
            parsed = parse_component(_table(overrides, name))
            parsed["space"] = {**spec.space, **parsed["space"]}
            changed[spec.name] = replace(spec, **parsed)
        except InputError as error:
            raise InputError(f"In the space for {name!r}: {error}") from None
    names = [names] if isinstance(names, str) else names
    specs = [registry.get(kind, name) for name in names or registry.all(kind)]
    specs = [changed.get(spec.name, spec) for spec in specs]
    return {spec.name: spec for spec in sorted(specs, key=_priority)}


def _priority(spec: TunableSpec) -> float:
    return spec.starts[0].priority

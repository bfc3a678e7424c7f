"""The plugin host: finds features, samplers, models and metrics, and says where each came from."""

import importlib.util
import os
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any, Self

import pluggy

from automl_core import hooks
from automl_core.errors import InputError, describe, describe_with_place, unknown_name
from automl_core.specs import FeatureSpec, MetricSpec, ModelSpec, SamplerSpec, Spec
from automl_core.system.pickling import PLUGIN_PREFIX

DISTRIBUTION = "imbalanced-automl"
_HOOKS = {
    "automl_features": FeatureSpec,
    "automl_samplers": SamplerSpec,
    "automl_models": ModelSpec,
    "automl_metrics": MetricSpec,
}

type LocalPlugin = str | os.PathLike[str] | ModuleType | Spec


@dataclass(frozen=True)
class Entry:
    """`source` is a distribution's name. A plugin with no packaging has no `version`."""

    spec: Spec
    source: str
    version: str | None = None


@dataclass
class Registry:
    """Every usable component. `problems` has a line for each installed plugin that is not."""

    entries: dict[tuple[str, str], Entry] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)

    @classmethod
    def discover(cls, local: Iterable[LocalPlugin | Entry] = ()) -> Self:
        """Load the installed plugins, then `local` ones: files, modules or specs."""
        registry = cls()
        points = [
            (p, p.dist.name, p.dist.version) for p in entry_points(group=hooks.PROJECT) if p.dist
        ]
        # Built-ins go first, so a clash of names never displaces one.
        for point, source, version in sorted(points, key=lambda p: (p[1] != DISTRIBUTION, p[1])):
            try:
                registry._add([Entry(spec, source, version) for spec in _specs_of(point.load())])
            except (Exception, SystemExit) as error:
                registry.problems.append(
                    f"The plugin {source} was left out. {describe_with_place(error)}"
                )
        for plugin in local:
            registry._add(_local_entries(plugin))
        return registry

    def with_metrics_of(self, plugins: Iterable[LocalPlugin]) -> Self:
        """Add metrics to a finished run's components. Those that it was scored with stay."""
        for entry in (entry for plugin in plugins for entry in _local_entries(plugin)):
            if not isinstance(entry.spec, MetricSpec):
                continue
            own = self.entries.get((entry.spec.kind, entry.spec.name))
            if own is None or own.source != entry.source:
                self._add([entry])
            else:
                self.problems.append(
                    f"The run's own copy of the metric {entry.spec.name!r} is used. "
                    "If you have changed it, give it a new name."
                )
        return self

    def _add(self, entries: list[Entry]) -> None:
        added: dict[tuple[str, str], Entry] = {}
        for entry in entries:
            key = (entry.spec.kind, entry.spec.name)
            if owner := self.entries.get(key) or added.get(key):
                raise InputError(
                    f"The {key[0]} name {key[1]!r} is taken by {owner.source}. Choose another."
                )
            added[key] = entry
        self.entries |= added

    def all[AnySpec: Spec](self, kind: type[AnySpec]) -> dict[str, AnySpec]:
        specs = (entry.spec for entry in self.entries.values())
        return {spec.name: spec for spec in specs if isinstance(spec, kind)}

    def get[AnySpec: Spec](self, kind: type[AnySpec], name: str) -> AnySpec:
        specs = self.all(kind)
        for known, spec in specs.items():
            if known == name or (name not in specs and known.casefold() == name.casefold()):
                return spec
        raise unknown_name(kind.kind, name, specs)

    def entry(self, spec: Spec) -> Entry:
        return self.entries[spec.kind, spec.name]

    @property
    def local_entries(self) -> list[Entry]:
        return [entry for entry in self.entries.values() if entry.version is None]


def _specs_of(plugin: object) -> Iterator[Spec]:
    manager = pluggy.PluginManager(hooks.PROJECT)
    manager.add_hookspecs(hooks)
    manager.register(plugin)
    implemented = [caller.name for caller in manager.get_hookcallers(plugin) or []]
    if not implemented:
        raise InputError(f"It has no hook. Put @hookimpl on one of {', '.join(_HOOKS)}.")
    for hook in implemented:
        if hook not in _HOOKS:
            raise unknown_name("hook", hook, _HOOKS)
        for specs in getattr(manager.hook, hook)():
            specs = list(specs) if isinstance(specs, Iterable) else [None]
            if not all(isinstance(spec, _HOOKS[hook]) for spec in specs):
                raise InputError(f"{hook} must return a list of {_HOOKS[hook].__name__}.")
            yield from specs


def _local_entries(plugin: LocalPlugin | Entry) -> list[Entry]:
    if isinstance(plugin, Entry):
        return [plugin]
    if isinstance(plugin, Spec):
        return [Entry(_self_contained(plugin, sys.modules["__main__"], "__main__"), "local")]
    is_module = isinstance(plugin, ModuleType)
    source = plugin.__name__ if isinstance(plugin, ModuleType) else Path(plugin).name
    try:
        module = plugin if isinstance(plugin, ModuleType) else _run_file(Path(plugin))
        alias = source if is_module else Path(source).stem
        return [Entry(_self_contained(s, module, alias), source) for s in _specs_of(module)]
    except Exception as error:
        raise InputError(
            f"The plugin {source} cannot be used. {describe_with_place(error)}"
        ) from error


def _run_file(path: Path) -> ModuleType:
    name = PLUGIN_PREFIX + path.stem
    found = importlib.util.spec_from_file_location(name, path)
    if not path.is_file() or found is None or found.loader is None:
        raise InputError("Give the path of a .py file.")
    module = sys.modules[name] = importlib.util.module_from_spec(found)
    try:
        found.loader.exec_module(module)
    finally:
        # Classes of a module that cannot be imported are pickled by value, so they travel.
        del sys.modules[name]
    return module


def _self_contained(spec: Spec, module: ModuleType, alias: str) -> Spec:
    """The spec with its target resolved if it is the user's own code, which workers may lack."""
    import cloudpickle

    target: Any = spec.target
    if isinstance(target, str):
        home, _, name = target.partition(":")
        if home not in (alias, module.__name__):
            return spec
        target = getattr(module, name)
    owner = sys.modules.get(getattr(target, "__module__", ""))
    if owner and _is_loose(owner):
        cloudpickle.register_pickle_by_value(owner)
    try:
        cloudpickle.dumps(target)
    except Exception as error:
        raise InputError(
            f"The {spec.kind} {spec.name!r} cannot be sent to a worker ({describe(error)}). "
            "Make such objects inside its methods."
        ) from error
    return replace(spec, target=target)


def _is_loose(module: ModuleType) -> bool:
    """Whether the module is a file of the user's, which a new process may not find."""
    ours = module.__name__.partition(".")[0] in ("automl_core", "automl_plugins")
    location = Path(getattr(module, "__file__", None) or sys.prefix)
    installed = location.is_relative_to(sys.prefix) or "site-packages" in location.parts
    return not (ours or installed)

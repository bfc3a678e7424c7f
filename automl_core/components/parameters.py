"""Checking the parameter names of `--space` against what each component takes.

Boosters accept any keyword and ignore those that they do not know, so a trial would not tell.
"""

from collections.abc import Mapping
from typing import Any

from automl_core.components.registry import Registry
from automl_core.errors import InputError, unknown_name
from automl_core.specs import FeatureSpec, ModelSpec, SamplerSpec, TunableSpec
from automl_core.system.signatures import parameters_of

_SECTIONS: dict[str, type[TunableSpec]] = {
    "features": FeatureSpec,
    "samplers": SamplerSpec,
    "models": ModelSpec,
}


def with_own_names(space: Mapping[str, Any], registry: Registry) -> dict[str, Any]:
    """A space file's content, with each alias replaced by the name that it stands for.

    A part that is not a table is left for the parser to refuse.
    """
    renamed = dict(space)
    for section, kind in _SECTIONS.items():
        if isinstance(tables := space.get(section), Mapping):
            renamed[section] = {
                name: _renamed(registry.get(kind, name), table)
                if isinstance(table, Mapping)
                else table
                for name, table in tables.items()
            }
    return renamed


def _renamed(spec: TunableSpec, table: Mapping[str, Any]) -> dict[str, Any]:
    given = [name for name in table if name != "starts"]
    # The component is imported only for a name that its own space lacks.
    known = _parameter_names(spec) if set(given) - set(spec.space) else None
    if known is None:
        return dict(table)
    known |= {name: name for name in spec.space}
    spellings: dict[str, str] = {}
    for name in given:
        if name not in known:
            raise unknown_name(f"parameter of {spec.name!r} to set called", name, known)
        if (other := spellings.setdefault(known[name], name)) != name:
            raise InputError(f"For {spec.name!r}, {other!r} and {name!r} are the same. Keep one.")

    def inside(entry: Any, part: str) -> Any:
        """A parameter's `when` and a start's `params` name parameters too."""
        if not (isinstance(entry, Mapping) and isinstance(entry.get(part), Mapping)):
            return entry
        return {**entry, part: {known.get(name, name): v for name, v in entry[part].items()}}

    result = {**table, **{name: inside(table[name], "when") for name in given}}
    if isinstance(starts := table.get("starts"), list):
        result["starts"] = [inside(start, "params") for start in starts]
    return {known.get(name, name): entry for name, entry in result.items()}


def _parameter_names(spec: TunableSpec) -> dict[str, str] | None:
    """`None` where they cannot be known. If that is a fault, its trials will show it."""
    try:
        target = spec.load()
        if hasattr(target, "parameter_names"):
            return dict(target.parameter_names())
        parameters = parameters_of(target)
    except Exception:
        return None
    if any(each.kind is each.VAR_KEYWORD for each in parameters.values()):
        return None
    return {name: name for name in parameters}

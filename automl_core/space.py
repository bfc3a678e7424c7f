"""Search spaces: the values a parameter may take, and the configurations to try first.

Spaces written in TOML and in Python parse to the same types.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, Self

from automl_core.errors import InputError, unknown_name

CAPS = ("rows", "tenth_of_rows", "columns", "neighbours")


def table_caps(*, rows: int, columns: int, rarest: int) -> dict[str, int]:
    """The value of each named cap, given the size of a training fold and of its rarest class."""
    tenth = max(2, rows // 10)  # It bounds a tree's leaves, and no library takes fewer than two.
    sizes = (rows, tenth, columns, rarest - 1)
    return {name: max(1, size) for name, size in zip(CAPS, sizes, strict=True)}


@dataclass(frozen=True, kw_only=True)
class Parameter:
    """`when` maps earlier parameters to the values under which this one applies."""

    when: Mapping[str, Sequence[Any]] = field(default_factory=dict)

    def nearest(self, value: Any) -> Any:
        """The allowed value closest to `value`, or the default one for `None`."""
        raise NotImplementedError

    def capped(self, caps: Mapping[str, int]) -> Self:
        return self


@dataclass(frozen=True)
class Float(Parameter):
    """A number in a range.

    Parameters
    ----------
    low, high : float
        The ends of the range, both included.
    log : bool, default=False
        Whether it is drawn on a logarithmic scale.
    default : float, default=None
        Its value in a start that does not set it: the middle if not given.
    cap : {"rows", "tenth_of_rows", "columns", "neighbours"}, default=None
        A size of the table that also bounds it.
    when : dict, default={}
        By earlier parameter, the values under which this one applies.

    Examples
    --------
    >>> Float(0.01, 1.0, log=True).nearest(5)
    1.0
    """

    low: float
    high: float
    _: KW_ONLY
    log: bool = False
    default: float | None = None
    cap: str | None = None

    def __post_init__(self) -> None:
        if not self.low <= self.high:
            raise InputError(f"A range runs from low to high, not {self.low} to {self.high}.")
        if self.log and self.low <= 0:
            raise InputError(f"A log range must start above 0, not at {self.low}.")
        if self.cap is not None and self.cap not in CAPS:
            raise unknown_name("cap", self.cap, CAPS)

    def nearest(self, value: Any) -> float:
        if not isinstance(value, int | float):
            middle = math.sqrt(self.low * self.high) if self.log else (self.low + self.high) / 2
            value = middle if self.default is None else self.default
        return float(min(max(value, self.low), self.high))

    def capped(self, caps: Mapping[str, int]) -> Self:
        high = min(self.high, caps[self.cap]) if self.cap else self.high
        return replace(self, low=min(self.low, high), high=high)


@dataclass(frozen=True)
class Int(Float):
    """A whole number in a range.

    Parameters
    ----------
    low, high : int
        The ends of the range, both included.
    log : bool, default=False
        Whether it is drawn on a logarithmic scale.
    default : int, default=None
        Its value in a start that does not set it: the middle if not given.
    cap : {"rows", "tenth_of_rows", "columns", "neighbours"}, default=None
        A size of the table that also bounds it.
    when : dict, default={}
        By earlier parameter, the values under which this one applies.

    Examples
    --------
    >>> Int(2, 8, default=3).nearest(None)
    3
    """

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.low % 1 or self.high % 1:
            raise InputError(f"An int range needs whole bounds, not {self.low} and {self.high}.")

    def nearest(self, value: Any) -> int:
        return round(super().nearest(value))


@dataclass(frozen=True)
class Choice(Parameter):
    """One of a list of values.

    Parameters
    ----------
    values : sequence
        Strings, numbers, booleans or `None`. The first is the default.
    when : dict, default={}
        By earlier parameter, the values under which this one applies.

    Examples
    --------
    >>> Choice(["gini", "entropy"]).nearest(None)
    'gini'
    """

    values: Sequence[Any]

    def __post_init__(self) -> None:
        plain = all(isinstance(value, str | int | float | None) for value in self.values)
        if isinstance(self.values, str) or not self.values or not plain:
            raise InputError(
                f"A choice needs a list of strings, numbers or booleans, not {self.values!r}."
            )

    def nearest(self, value: Any) -> Any:
        return value if value is not None and value in self.values else self.values[0]


@dataclass(frozen=True)
class Fixed(Parameter):
    """A value that is passed to the component but not searched.

    Parameters
    ----------
    value : object
        What the component is given.
    when : dict, default={}
        By earlier parameter, the values under which this one applies.

    Examples
    --------
    >>> Fixed(100).nearest(5)
    100
    """

    value: Any

    def nearest(self, value: Any) -> Any:
        return self.value


Space = Mapping[str, Parameter]


@dataclass(frozen=True, kw_only=True)
class Start:
    """A configuration to try before the search proper.

    Parameters
    ----------
    params : dict, default={}
        Its values. Missing parameters take their defaults.
    cost : float, default=1.0
        For a model, roughly the core-seconds that five folds of 5,000 rows, 20 columns and two
        classes take. For a sampler, the factor by which it multiplies a model's cost.
    priority : float, default=3.0
        Starts run in order of this, lowest first.

    Examples
    --------
    >>> start = Start(params={"depth": 4}, cost=2.0, priority=1)
    """

    params: Mapping[str, Any] = field(default_factory=dict)
    cost: float = 1.0
    priority: float = 3.0


def configure(space: Space, pick: Callable[[str, Parameter], Any]) -> dict[str, Any]:
    """Call `pick` for each parameter whose conditions hold, in order."""
    params: dict[str, Any] = {}
    for name, parameter in space.items():
        if all(key in params and params[key] in values for key, values in parameter.when.items()):
            params[name] = pick(name, parameter)
    return params


def nearest_point(space: Space, wanted: Mapping[str, Any]) -> dict[str, Any]:
    return configure(space, lambda name, parameter: parameter.nearest(wanted.get(name)))


def check_space(space: Space) -> None:
    earlier: list[str] = []
    for name, parameter in space.items():
        if not isinstance(parameter, Parameter):
            raise InputError(f"{name!r} must be a Float, Int, Choice or Fixed, not {parameter!r}.")
        for key, values in parameter.when.items():
            if key not in earlier:
                raise InputError(f"{name!r} depends on {key!r}, which must be listed before it.")
            if not isinstance(values, list | tuple):
                raise InputError(f"{name!r} must list the values of {key!r} that it applies to.")
        earlier.append(name)


def parse_component(table: Mapping[str, Any]) -> dict[str, Any]:
    """Turn one component's TOML table into the `space` and `starts` arguments of its spec."""
    space = {k: _parse_parameter(k, entry) for k, entry in table.items() if k != "starts"}
    if "starts" not in table:
        return {"space": space}
    try:
        return {"space": space, "starts": tuple(Start(**entry) for entry in table["starts"])}
    except TypeError:
        raise InputError("Each of 'starts' takes only params, cost and priority.") from None


def _parse_parameter(name: str, entry: Any) -> Parameter:
    if not isinstance(entry, Mapping):
        return Fixed(entry)
    options = dict(entry)
    try:
        if "float" in options:
            return Float(*options.pop("float"), **options)
        if "int" in options:
            return Int(*options.pop("int"), **options)
        if "choice" in options:
            return Choice(options.pop("choice"), **options)
        return Fixed(options.pop("fixed"), **options)
    except InputError as error:
        raise InputError(f"Parameter {name!r}: {error}") from None
    except KeyError, TypeError:
        raise InputError(
            f"Parameter {name!r} must be a value, {{float = [low, high]}}, {{int = [low, high]}} "
            f"or {{choice = [...]}}, not {entry!r}."
        ) from None

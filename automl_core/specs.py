"""What a plugin registers. A spec describes a component without importing it."""

import pkgutil
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from automl_core.errors import InputError, unknown_name
from automl_core.space import Space, Start, check_space


@dataclass(frozen=True, kw_only=True)
class Spec:
    """`target` is "module:name", imported on first use, or the class or function itself."""

    kind: ClassVar[str]
    name: str
    target: str | Callable[..., Any]
    summary: str = ""

    def __post_init__(self) -> None:
        if not re.fullmatch(r"\w[\w-]*", self.name):
            raise InputError(f"The name {self.name!r} may hold only letters, digits, _ and -.")
        if not (isinstance(self.target, str) or callable(self.target)):
            raise InputError(f"The target of {self.name!r} must be 'module:name' or a class.")

    def load(self) -> Any:
        return pkgutil.resolve_name(self.target) if isinstance(self.target, str) else self.target


@dataclass(frozen=True, kw_only=True)
class TunableSpec(Spec):
    """A component that is called with a point of its `space` as keyword arguments.

    One that gains little from many rows for what they cost sets `max_rows`, and is given no more.
    """

    space: Space = field(default_factory=dict)
    starts: Sequence[Start] = (Start(),)
    max_rows: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_space(self.space)
        if not self.starts or not all(isinstance(start, Start) for start in self.starts):
            raise InputError(f"The starts of {self.name!r} must be one or more Start objects.")
        for name in (name for start in self.starts for name in start.params):
            if name not in self.space:
                raise unknown_name(f"parameter of {self.name!r} called", name, self.space)


@dataclass(frozen=True, kw_only=True)
class SamplerSpec(TunableSpec):
    """A `Sampler`, or any imbalanced-learn sampler."""

    kind = "sampler"


@dataclass(frozen=True, kw_only=True)
class ModelSpec(TunableSpec):
    """A `Learner`, or any scikit-learn classifier.

    `input` is the view of `Features` that a plain classifier is handed, and whose width a model's
    cost grows with. A model that `memorises` training rows is ranked, but goes into the saved
    pipeline only when the user names it. Its time grows as the number of classes to the power of
    `class_exponent`. `column_gains` is "module:name" of a quick `f(rows, columns, n_classes)` that
    gives the importance of those native columns, by which any trial may select columns.
    """

    kind = "model"
    input: Literal["dense", "native"] = "dense"
    memorises: bool = False
    class_exponent: float = 0.3  # Most models only widen their output.
    column_gains: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.input not in ("dense", "native"):
            raise unknown_name("input", self.input, ("dense", "native"))


@dataclass(frozen=True, kw_only=True)
class FeatureSpec(TunableSpec):
    """A `FeatureStep`, or any scikit-learn transformer. It adds columns for every model.

    Attributes:
        input: What a plain transformer is handed: a view of `Features`, or each text column.
        needs: What a table must have for it to take part. `input="text"` implies text.
        optional: Whether the search tries trials without it too.
        by_default: Whether it takes part when `--features` does not name it.
    """

    kind = "feature"
    input: Literal["dense", "native", "text"] = "dense"
    needs: Literal["text", "numbers", "history"] | None = None
    optional: bool = True
    by_default: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.input not in ("dense", "native", "text"):
            raise unknown_name("input", self.input, ("dense", "native", "text"))
        if self.needs not in ("text", "numbers", "history", None):
            raise unknown_name("need", self.needs, ("text", "numbers", "history"))

    @property
    def reads_text(self) -> bool:
        return "text" in (self.input, self.needs)


@dataclass(frozen=True, kw_only=True)
class MetricSpec(Spec):
    """A score: `f(y_true, y_pred)`, `f(confusion)` or `f(y_true, proba)`, as `takes` says.

    Classes are coded 0, 1, ... With two, the positive class is 1 and `proba` is its column alone.
    """

    kind = "metric"
    takes: Literal["labels", "confusion", "proba"]
    maximize: bool

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.takes not in ("labels", "confusion", "proba"):
            raise unknown_name("metric input", self.takes, ("labels", "confusion", "proba"))

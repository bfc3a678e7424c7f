"""What a plugin registers. A spec describes a component without importing it."""

import pkgutil
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from automl_core.errors import InputError, unknown_name
from automl_core.space import Space, Start, check_space, nearest_point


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

    @property
    def first_point(self) -> dict[str, Any]:
        """The parameters of its first start, with the space's defaults for the rest."""
        return nearest_point(self.space, self.starts[0].params)


@dataclass(frozen=True, kw_only=True)
class SamplerSpec(TunableSpec):
    """Registers a `Sampler`, or any imbalanced-learn sampler.

    Parameters
    ----------
    name : str
        What users call it: letters, digits, `_` and `-`.
    target : str or callable
        "module:name", imported on first use, or the class or function itself.
    summary : str, default=""
        Its line in `automl plugins list`.
    space : dict, default={}
        By keyword of `target`, the `Float`, `Int`, `Choice` or `Fixed` that it is drawn from.
    starts : sequence of Start, default=(Start(),)
        The configurations to try first.
    max_rows : int, default=None
        The most training rows that it is given, if more gain little for what they cost.

    Examples
    --------
    >>> spec = SamplerSpec(name="enn", target="imblearn.under_sampling:EditedNearestNeighbours")
    """

    kind = "sampler"


@dataclass(frozen=True, kw_only=True)
class ModelSpec(TunableSpec):
    """Registers a `Learner`, or any scikit-learn classifier.

    Parameters
    ----------
    name : str
        What users call it: letters, digits, `_` and `-`.
    target : str or callable
        "module:name", imported on first use, or the class or function itself.
    summary : str, default=""
        Its line in `automl plugins list`.
    space : dict, default={}
        By keyword of `target`, the `Float`, `Int`, `Choice` or `Fixed` that it is drawn from.
    starts : sequence of Start, default=(Start(),)
        The configurations to try first.
    max_rows : int, default=None
        The most training rows that it is given, if more gain little for what they cost.
    input : {"dense", "native"}, default="dense"
        The view of `Features` that a plain classifier is handed, and whose width its cost grows
        with.
    needs_grades : bool, default=False
        Whether it relies on the order of the class codes. Unless it is named, it then takes part
        only where there are three grades or more.
    memorises : bool, default=False
        Whether it keeps training rows. It is then ranked, but saved only when the user names it.
    class_exponent : float, default=0.3
        Its time grows as the number of classes to this power. Most models only widen their output.
    column_gains : str, default=None
        "module:name" of a quick `f(rows, columns, n_classes)` that gives the importance of those
        native columns, by which any trial may select columns.
    student : str, default=None
        "module:name" of a `Student`, the small form of this model that `distil` can teach.
    default_student : bool, default=False
        Whether `distil` teaches it when no model is named.
    predict_cost : float, default=0.04
        About the microseconds that a row takes for each kB of the pickled model.

    Examples
    --------
    >>> from automl_core import Float
    >>> space = {"alpha": Float(0.01, 100, log=True)}
    >>> spec = ModelSpec(name="ridge", target="sklearn.linear_model:RidgeClassifier", space=space)
    """

    kind = "model"
    input: Literal["dense", "native"] = "dense"
    needs_grades: bool = False
    memorises: bool = False
    class_exponent: float = 0.3
    column_gains: str | None = None
    student: str | None = None
    default_student: bool = False
    predict_cost: float = 0.04

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.input not in ("dense", "native"):
            raise unknown_name("input", self.input, ("dense", "native"))

    def cost_of(self, models: Sequence[bytes]) -> float:
        """About the microseconds that these models take for a row. No clock is read for it."""
        return self.predict_cost * sum(map(len, models)) / 1000


@dataclass(frozen=True, kw_only=True)
class FeatureSpec(TunableSpec):
    """Registers a `FeatureStep`, or any scikit-learn transformer, to add columns for all models.

    Parameters
    ----------
    name : str
        What users call it: letters, digits, `_` and `-`.
    target : str or callable
        "module:name", imported on first use, or the class or function itself.
    summary : str, default=""
        Its line in `automl plugins list`.
    space : dict, default={}
        By keyword of `target`, the `Float`, `Int`, `Choice` or `Fixed` that it is drawn from.
    starts : sequence of Start, default=(Start(),)
        The configurations to try first.
    max_rows : int, default=None
        The most training rows that it is given, if more gain little for what they cost.
    input : {"dense", "native", "text"}, default="dense"
        What a plain transformer is handed: a view of `Features`, or each text column.
    needs : {"text", "numbers", "history"}, default=None
        What a table must have for it to take part. `input="text"` implies text.
    optional : bool, default=True
        Whether the search tries trials without it too.
    by_default : bool, default=True
        Whether it takes part when `features` does not name it.

    Examples
    --------
    >>> spec = FeatureSpec(name="pca", target="sklearn.decomposition:PCA")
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
    """Registers a score.

    Classes are coded 0, 1, ... With two, the positive class is 1 and `proba` is its column alone.
    With `--grades` the codes follow the grades.

    Parameters
    ----------
    name : str
        What users call it: letters, digits, `_` and `-`.
    target : str or callable
        "module:name", imported on first use, or the class or function itself.
    summary : str, default=""
        Its line in `automl plugins list`.
    takes : {"labels", "confusion", "proba"}
        Whether it is `f(y_true, y_pred)`, `f(confusion)` or `f(y_true, proba)`.
    maximize : bool
        Whether a higher score is better.
    needs_grades : bool, default=False
        Whether it is refused for classes that are neither grades nor numbers.

    Examples
    --------
    >>> target = "sklearn.metrics:jaccard_score"
    >>> spec = MetricSpec(name="jaccard", target=target, takes="labels", maximize=True)
    """

    kind = "metric"
    takes: Literal["labels", "confusion", "proba"]
    maximize: bool
    needs_grades: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.takes not in ("labels", "confusion", "proba"):
            raise unknown_name("metric input", self.takes, ("labels", "confusion", "proba"))

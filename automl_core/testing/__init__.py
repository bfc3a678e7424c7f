"""The checks that every component should pass, for `automl plugins check` and for pytest.

@parametrize_with_checks(my_plugin.automl_models())
def test_conforms(check):
    check()
"""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from automl_core.errors import describe_with_place
from automl_core.specs import FeatureSpec, MetricSpec, ModelSpec, SamplerSpec, Spec
from automl_core.testing import features, metrics, tunables
from automl_core.testing.failure import CheckFailed

__all__ = ["Check", "CheckFailed", "checks_for", "parametrize_with_checks"]

_CHECKS: dict[str, Iterable[Callable[[Any], None]]] = {
    "feature": features.FEATURE_CHECKS,
    "sampler": tunables.SAMPLER_CHECKS,
    "model": tunables.MODEL_CHECKS,
    "metric": metrics.METRIC_CHECKS,
}


@dataclass(frozen=True)
class Check:
    """One check of one component. Calling it raises `CheckFailed`, which says what to change."""

    spec: Spec
    function: Callable[[Any], None]
    subject: Any

    @property
    def name(self) -> str:
        return self.function.__name__

    def __call__(self) -> None:
        try:
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                warnings.simplefilter("ignore", RuntimeWarning)
                self.function(self.subject)
        except CheckFailed:
            raise
        except Exception as error:
            raise CheckFailed(
                f"It raised {describe_with_place(error)}. Fix that error first."
            ) from error


def checks_for(spec: Spec) -> list[Check]:
    """The checks of a component's kind. They share their fits, and train nothing until called."""
    if not isinstance(spec, FeatureSpec | ModelSpec | SamplerSpec | MetricSpec):
        raise TypeError(
            f"Expected a FeatureSpec, SamplerSpec, ModelSpec or MetricSpec, not {spec!r}."
        )
    subject: object = spec
    if isinstance(spec, FeatureSpec):
        if spec.needs == "history":  # The host's queries cannot show it what it must not see.
            return [Check(spec, target_loads, spec)]
        subject = features.Subject(spec)
    elif not isinstance(spec, MetricSpec):
        subject = tunables.Subject(spec)
    checks = [Check(spec, function, subject) for function in _CHECKS[spec.kind]]
    return [Check(spec, target_loads, spec), *checks]


def parametrize_with_checks(specs: Iterable[Spec]) -> Any:
    """A pytest decorator that passes each check of each spec as the argument `check`."""
    import pytest

    checks = [check for spec in specs for check in checks_for(spec)]
    return pytest.mark.parametrize("check", checks, ids=[f"{c.spec.name}-{c.name}" for c in checks])


def target_loads(spec: Spec) -> None:
    try:
        target = spec.load()
    except Exception as error:
        raise CheckFailed(
            f"The target {spec.target!r} does not load: {describe_with_place(error)}. "
            "Write it as 'module:name', and install what that module imports."
        ) from error
    if not callable(target):
        raise CheckFailed(f"The target {spec.target!r} must name a class or a function.")

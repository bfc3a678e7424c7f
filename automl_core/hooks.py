"""The four hooks that a plugin may implement."""

from collections.abc import Iterable

import pluggy

from automl_core.specs import FeatureSpec, MetricSpec, ModelSpec, SamplerSpec

PROJECT = "automl"
hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)


@hookspec
def automl_features() -> Iterable[FeatureSpec] | None:
    """Return the features that this plugin adds."""


@hookspec
def automl_samplers() -> Iterable[SamplerSpec] | None:
    """Return the samplers that this plugin adds."""


@hookspec
def automl_models() -> Iterable[ModelSpec] | None:
    """Return the models that this plugin adds."""


@hookspec
def automl_metrics() -> Iterable[MetricSpec] | None:
    """Return the metrics that this plugin adds."""

"""The built-in components. The papers' methods are also scikit-learn estimators, exported here."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from automl_plugins.networks.estimators import AttentionAuditor as AttentionAuditor
    from automl_plugins.networks.estimators import LLTClassifier as LLTClassifier
    from automl_plugins.networks.estimators import ResNetClassifier as ResNetClassifier
    from automl_plugins.samplers.estimators import CascadeClassifier as CascadeClassifier
    from automl_plugins.samplers.under_sampler import CascadeUnderSampler as CascadeUnderSampler

# Imported on first use, so that listing plugins loads neither torch nor scikit-learn.
_HOMES = {
    "AttentionAuditor": "networks.estimators",
    "CascadeClassifier": "samplers.estimators",
    "CascadeUnderSampler": "samplers.under_sampler",
    "LLTClassifier": "networks.estimators",
    "ResNetClassifier": "networks.estimators",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

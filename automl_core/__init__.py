"""AutoML for the rare case.

Every public name is imported on first use, so that listing plugins loads no learning library.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from automl_core.adapters import ClassifierLearner as ClassifierLearner
    from automl_core.classifier import AutoMLClassifier as AutoMLClassifier
    from automl_core.components.sweep import Sweep as Sweep
    from automl_core.errors import InputError as InputError
    from automl_core.errors import InputWarning as InputWarning
    from automl_core.errors import SearchError as SearchError
    from automl_core.errors import SkipTrial as SkipTrial
    from automl_core.features import Features as Features
    from automl_core.history.past import Finding as Finding
    from automl_core.history.past import Past as Past
    from automl_core.history.past import Trail as Trail
    from automl_core.hooks import hookimpl as hookimpl
    from automl_core.interfaces.feature_steps import ColumnMaker as ColumnMaker
    from automl_core.interfaces.feature_steps import FeatureStep as FeatureStep
    from automl_core.interfaces.feature_steps import InnerFolds as InnerFolds
    from automl_core.interfaces.feature_steps import NewColumns as NewColumns
    from automl_core.interfaces.graph import Drawn as Drawn
    from automl_core.interfaces.graph import Graph as Graph
    from automl_core.interfaces.teaching import Equation as Equation
    from automl_core.interfaces.teaching import Lesson as Lesson
    from automl_core.interfaces.teaching import Student as Student
    from automl_core.interfaces.texts import Texts as Texts
    from automl_core.learning import Context as Context
    from automl_core.learning import Fold as Fold
    from automl_core.learning import Learner as Learner
    from automl_core.learning import Panel as Panel
    from automl_core.learning import Predictor as Predictor
    from automl_core.learning import Rows as Rows
    from automl_core.learning import Sampler as Sampler
    from automl_core.learning import Stopper as Stopper
    from automl_core.learning import panels_of as panels_of
    from automl_core.pipeline import Pipeline as Pipeline
    from automl_core.report.figures.explanation import plot_explanation as plot_explanation
    from automl_core.space import Choice as Choice
    from automl_core.space import Fixed as Fixed
    from automl_core.space import Float as Float
    from automl_core.space import Int as Int
    from automl_core.space import Start as Start
    from automl_core.space import parse_component as parse_component
    from automl_core.specs import FeatureSpec as FeatureSpec
    from automl_core.specs import MetricSpec as MetricSpec
    from automl_core.specs import ModelSpec as ModelSpec
    from automl_core.specs import SamplerSpec as SamplerSpec
    from automl_core.workflows.audit import audit_rows as audit_rows
    from automl_core.workflows.compare import compare_runs as compare_runs

_EXPORTS = {
    "adapters": "ClassifierLearner",
    "workflows.audit": "audit_rows",
    "workflows.compare": "compare_runs",
    "classifier": "AutoMLClassifier",
    "components.sweep": "Sweep",
    "errors": "InputError InputWarning SearchError SkipTrial",
    "interfaces.feature_steps": "ColumnMaker FeatureStep InnerFolds NewColumns",
    "features": "Features",
    "interfaces.graph": "Drawn Graph",
    "history.past": "Finding Past Trail",
    "hooks": "hookimpl",
    "learning": "Context Fold Learner Panel Predictor Rows Sampler Stopper panels_of",
    "pipeline": "Pipeline",
    "report.figures.explanation": "plot_explanation",
    "space": "Choice Fixed Float Int Start parse_component",
    "interfaces.teaching": "Equation Lesson Student",
    "interfaces.texts": "Texts",
    "specs": "FeatureSpec MetricSpec ModelSpec SamplerSpec",
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names.split()}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

"""`help()` on a public class describes each of its parameters, as scikit-learn's does."""

import doctest
import inspect
import re

import pytest

import automl_core
import automl_plugins
from automl_core import AutoMLClassifier

# What users construct. The other public classes are handed to a plugin by the host.
_CONSTRUCTED = (
    "AutoMLClassifier ClassifierLearner SamplerSpec ModelSpec FeatureSpec MetricSpec "
    "Float Int Choice Fixed Start"
)
CLASSES = [getattr(automl_core, name) for name in _CONSTRUCTED.split()]
# The estimators' own tests run their examples.
ESTIMATORS = [getattr(automl_plugins, name) for name in automl_plugins.__all__]


def described(documented):
    """By name, the text after the colon in the docstring's Parameters section."""
    section = inspect.getdoc(documented).partition("Parameters\n----------\n")[2]
    section = re.split(r"\n\w+\n-{3,}\n", section)[0]
    entries = re.findall(r"^([\w, ]+) : (.+)\n    \S", section, re.MULTILINE)
    return {name: text for names, text in entries for name in names.split(", ")}


@pytest.mark.parametrize(
    "documented", [*CLASSES, *ESTIMATORS, AutoMLClassifier.fit, AutoMLClassifier.retune]
)
def test_every_parameter_is_described_with_its_default(documented):
    parameters = {
        name: each
        for name, each in inspect.signature(documented).parameters.items()
        if name != "self" and each.kind is not each.VAR_KEYWORD
    }
    entries = described(documented)
    assert entries.keys() == parameters.keys()
    for name, each in parameters.items():
        if isinstance(each.default, str | int | float | None):
            assert entries[name].replace('"', "'").endswith(f"default={each.default!r}"), name


@pytest.mark.parametrize("documented", CLASSES)
def test_each_class_has_an_example_that_runs(documented):
    names = {documented.__name__: documented}
    test = doctest.DocTestParser().get_doctest(
        documented.__doc__, names, documented.__name__, "", 0
    )
    failed, attempted = doctest.DocTestRunner().run(test)
    assert attempted
    assert not failed

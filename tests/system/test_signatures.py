from typing import TYPE_CHECKING

from automl_core.system.signatures import parameters_of

if TYPE_CHECKING:
    from numpy import ndarray


def test_a_type_that_only_a_checker_imports_does_not_hide_the_parameters():
    def fit(X: ndarray, sample_weight: ndarray | None = None): ...

    assert list(parameters_of(fit)) == ["X", "sample_weight"]

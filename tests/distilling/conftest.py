"""One teacher with every kind of column that a graph can hold, and its students."""

import pytest

from automl_core import AutoMLClassifier
from tests.distilling.students import AT_ONCE, QUICK, orders


@pytest.fixture(scope="session")
def teacher(tmp_path_factory):
    table = orders(900)
    return AutoMLClassifier(
        models=["lightgbm"],
        features=["crosses", "arithmetic"],
        missing={"age": -1},
        grades=["low", "mid", "high"],
        out=tmp_path_factory.mktemp("teacher"),
        **QUICK,
    ).fit(table.drop(columns="grade"), table["grade"])


@pytest.fixture(scope="session")
def student(teacher, tmp_path_factory):
    return teacher.distil(out=tmp_path_factory.mktemp("student"), time_budget=AT_ONCE)

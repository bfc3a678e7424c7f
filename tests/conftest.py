from functools import partial

import pytest
from hypothesis import settings

from automl_core.table.formats import delimited
from automl_core.trials.workers.debug import DebugPool
from tests import commands, tables

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """Starting workers takes longer than most tests' searches, so only marked tests do it."""
    with pytest.MonkeyPatch.context() as patch:
        if not item.get_closest_marker("workers"):
            patch.setattr("automl_core.search.plan.LocalPool", lambda imports: DebugPool())
        return (yield)


@pytest.fixture
def read_in_blocks_of(monkeypatch):
    """Give it a few characters, and a small text file is read in many batches."""
    monkeypatch.setattr(delimited, "_CHARACTERS_A_COLUMN", 1)
    return partial(monkeypatch.setattr, delimited, "_CHARACTERS_A_BLOCK")


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """A CSV file of `tables.mixed()`."""
    return tables.saved(tables.mixed(), tmp_path_factory.mktemp("data") / "mixed.csv")


@pytest.fixture(scope="session")
def run(data, tmp_path_factory):
    """A finished run of built-in components on `data`. Tests must leave it as it is."""
    folder = tmp_path_factory.mktemp("shared") / "run"
    space = ("--models", "lightgbm,logistic", "--samplers", "none,class_weight", "--grid")
    commands.automl("search", data, "--target", "label", "--out", folder, *space)
    return folder

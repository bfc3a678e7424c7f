import shutil

import numpy as np
import pytest

from tests import tables
from tests.commands import automl


@pytest.fixture(scope="session")
def hostile_names():
    return {
        "amount": "<script>alert(1)</script>",
        "age": '"><img src=x onerror=alert(2)>',
        "noise": "_$ in, $ \\out",
        "shop": "=门店&amp;{{7*7}}",
    }


@pytest.fixture(scope="session")
def hostile_table(hostile_names):
    """Three classes, marked cells, and one row that plainly has the wrong label."""
    classes = ("正常", "</svg><b>x", "=1+1")
    table = tables.mixed(rows=400, classes=classes, shares=(0.7, 0.2, 0.1))
    rng = np.random.default_rng(0)
    table["amount"] = (table["label"].map(classes.index) + rng.normal(0, 0.25, 400)).round(5)
    table["shop"] = "secret-" + table["shop"]
    table.loc[table["amount"].idxmin(), "label"] = "=1+1"
    table.loc[0, "label"] = None
    return table.rename(columns=hostile_names)


@pytest.fixture(scope="session")
def searched(hostile_table, tmp_path_factory):
    """A run as its search left it."""
    folder = tmp_path_factory.mktemp("hostile")
    data = tables.saved(hostile_table, folder / "table.csv")
    space = ("--models", "logistic,decision_tree", "--samplers", "none,cascade,random_over")
    automl("search", data, "--target", "label", "--out", folder / "run", "--grid", *space)
    return folder / "run"


@pytest.fixture(scope="session")
def validated(searched, hostile_table, hostile_names):
    """The folder of a validation page for that run, with every part."""
    new, shop = hostile_table.copy(), hostile_names["shop"]
    new[shop] = new[shop].replace({"secret-a": "<b>$a$</b>", "secret-b": "=B1"})
    folder, data = searched.with_name("validated"), searched.with_name("new.csv")
    options = ("--by", shop, "--against", hostile_names["amount"], "--out", folder)
    automl("evaluate", searched, tables.saved(new, data), *options)
    return folder


@pytest.fixture(scope="session")
def reported(searched):
    """A copy of that run after `automl report`, with its export in `figures`."""
    run = shutil.copytree(searched, searched.with_name("reported"))
    automl("report", run, "--export", run / "figures")
    return run

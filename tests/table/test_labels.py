import enum
import json
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from automl_core import AutoMLClassifier, InputError
from automl_core.table import Labels, read_table
from tests import tables
from tests.commands import TOYS


def fit(cells, **options):
    labels = Labels.fit(pd.Series(cells, name="y"), **options)
    return Labels.from_state(json.loads(json.dumps(labels.to_state())))


@pytest.mark.parametrize(
    ("cells", "classes"),
    [
        (pd.Series([True, False] * 2), np.array([False, True])),
        (pd.Series([True, False, None] * 2), np.array([False, True])),
        (pd.Series([10, -1, 2] * 2, dtype="int8"), np.int8([-1, 2, 10])),
        (pd.Series([1, 0, None] * 2, dtype="Int64"), np.array([0, 1])),
        (pd.Series([1, 0, None] * 2, dtype=object), np.array([0, 1])),
        (pd.Series([1.0, 0.5, np.nan] * 3), np.array([0.5, 1.0])),
        (pd.Series([1e-7, 1e20] * 3), np.array([1e-7, 1e20])),
        (pd.Categorical([3, 1] * 2, categories=[3, 2, 1]), np.array([1, 3])),
        (pd.Categorical(["b", "a"] * 2), np.array(["a", "b"], dtype=object)),
        (pd.Series(["1", "0"] * 2), np.array(["0", "1"], dtype=object)),
    ],
)
def test_labels_keep_their_values_and_type(cells, classes):
    labels, cells = fit(cells), pd.Series(cells)
    np.testing.assert_array_equal(labels.classes, classes, strict=True)
    codes = labels.encode(cells)
    assert labels.classes[codes[codes >= 0]].tolist() == cells.dropna().tolist()


@pytest.mark.parametrize(
    ("written", "classes"),
    [
        (["10", "2", "-1"], [-1, 2, 10]),
        (["TRUE", "false"], [False, True]),
        (["1.0", "0.0"], [0.0, 1.0]),
        (["01", "1", "10"], ["01", "1", "10"]),
        (["1.1", "1.10"], ["1.1", "1.10"]),
        (["None", "Mild", "NA"], ["Mild", "None"]),
        (["+", "-", "=1+1"], ["+", "-", "=1+1"]),
    ],
)
def test_labels_from_a_text_file(tmp_path, written, classes):
    path = tmp_path / "table.csv"
    path.write_text("x,y\n" + "".join(f"1,{label}\n" for label in written * 3))
    found = Labels.fit(read_table([path], verbatim=["y"])["y"]).classes.tolist()
    assert [(type(each), each) for each in found] == [(type(each), each) for each in classes]


def test_spellings_are_one_class_under_the_commonest():
    labels = fit(["Yes", "yes", "yes", "yes ", "No", "NO", "No"])
    assert labels.names == ["No", "yes"]
    assert labels.encode(pd.Series([" YES", "no", None])).tolist() == [1, 0, -1]


def test_a_class_is_found_however_it_is_typed():
    assert fit([0.0, 1.0] * 2).code_of("1") == 1
    assert fit([False, True] * 2).code_of("true") == 1
    assert fit(["01", "02"] * 2).encode(pd.Series([2, 1])).tolist() == [1, 0]
    with pytest.raises(InputError, match="Did you mean 'fraud'"):
        fit(["fraud", "ok"] * 2).code_of("frod")
    with pytest.raises(InputError, match="'maybe' is not among"):
        fit(["fraud", "ok"] * 2).encode(pd.Series(["ok", "maybe"]))


def test_unlabelled_rows_and_small_classes_are_treated_alike_later():
    labels = fit(["bad", "bad", None, "", "odd"], unlabelled_as="ok", min_class_rows=2)
    assert labels.names == ["bad", "ok"]
    assert labels.encode(pd.Series([None, "odd", "bad", "ok"])).tolist() == [1, -1, 0, 1]
    assert fit([1, 1, np.nan, np.nan], unlabelled_as="0").classes.tolist() == [0, 1]
    assert fit([True, True, None, None], unlabelled_as="false").classes.tolist() == [False, True]
    assert fit(["EU", "NA"] * 2, unlabelled_as="NA").encode(pd.Series(["NA"])).tolist() == [1]
    assert fit(["a", "a", "B", None], unlabelled_as="b").names == ["B", "a"]


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        (["a"] * 4, {}, "only one class, 'a'"),
        (["a", "a", None], {}, "--unlabelled-as"),
        (["EU", "NA"] * 2, {}, "'NA' was read as no label.*--unlabelled-as 'NA'"),
        ([">50K", ">50K.", "<=50K", "<=50K."] * 2, {}, "'<=50K' and '<=50K.'; '>50K' and '>50K.'"),
        ([None] * 4, {}, "no labels"),
        (["a", "a", "b", "b", "c"], {}, "'c' has only 1 row.*--min-class-rows"),
        (["a", "a", "a", "b", "b"], {"min_class_rows": 3}, "--min-class-rows leaves"),
        (np.linspace(0, 1, 50), {}, "is continuous"),
        ([f"case {number}" for number in range(50)], {}, "unique to most rows"),
        (np.arange(1001).repeat(3), {}, "limit is 1,000"),
    ],
)
def test_targets_that_cannot_be_learnt_are_refused(cells, options, message):
    with pytest.raises(InputError, match=message):
        fit(cells, **options)


class Verdict(enum.Enum):
    FINE = 1
    BAD = 2


@pytest.mark.parametrize(
    "classes",
    [
        [b"bad", b"ok"],
        [Decimal("0.5"), Decimal(1)],
        [date(2024, 1, 1), date(2024, 2, 1)],
        [Verdict.BAD, Verdict.FINE],
        [(0, "a"), (1, "b")],
        [1, "other"],
    ],
)
def test_labels_of_any_type_keep_it(classes):
    labels = fit(classes * 2)
    assert [(type(each), each) for each in labels.classes] == [(type(c), c) for c in classes]
    assert labels.encode(pd.Series(classes)).tolist() == [0, 1]
    assert labels.code_of(classes[1]) == 1


def test_a_search_predicts_and_scores_labels_of_their_own_type_beside_sparse_columns():
    table = tables.mixed()
    y = pd.Series(pd.arrays.SparseArray(table.pop("label").str.encode("ascii"), fill_value=b"ok"))
    X = pd.get_dummies(table, sparse=True)
    search = AutoMLClassifier(n_trials=1, plugins=[TOYS], models=["centroid"], samplers=["none"])
    with pytest.raises(InputError, match="same index values in different orders"):
        search.fit(X.sort_values("amount"), y)
    search.fit(X, y)
    assert set(search.predict(X)) == {b"fraud", b"ok"}
    assert search.score(X, y) > 0.7
    with pytest.raises(InputError, match="same index values in different orders"):
        search.pipeline_.score(X, y[::-1])

from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from automl_core.errors import InputError
from automl_core.table import as_frame, find_column
from tests.table.files import schema_of

COLUMNS = {
    "size": [1.5, None, 3.0],
    "count": [1, None, 3],
    "city": ["Köln", "Oslo", None],
    "member": [True, None, False],
    "seen": [date(2024, 1, 2), None, date(2024, 5, 6)],
}
ROWS = [list(row) for row in zip(*COLUMNS.values(), strict=True)]


def encoded(X):
    frame = as_frame(X)
    return schema_of(frame).encode(frame)


@pytest.mark.parametrize(
    "X",
    [
        pl.DataFrame(COLUMNS),
        pl.DataFrame(COLUMNS, schema_overrides={"city": pl.Categorical}),
        pa.table(COLUMNS),
        pa.record_batch(COLUMNS),
        pa.table(COLUMNS).to_pandas(types_mapper=pd.ArrowDtype),
        pd.DataFrame(COLUMNS).convert_dtypes(),
        np.array(ROWS, dtype=object),
        ROWS,
        [dict(zip(COLUMNS, row, strict=True)) for row in ROWS],
        COLUMNS,
        pd.DataFrame(COLUMNS).to_dict(),
        list(pd.DataFrame(COLUMNS).itertuples(index=False)),
    ],
)
def test_every_container_gives_the_same_numbers(X):
    np.testing.assert_array_equal(encoded(X), encoded(pd.DataFrame(COLUMNS)))


def test_sparse_tables_are_read():
    dummies = pd.get_dummies(pd.DataFrame({"n": [1, 2, 4], "shop": list("aba")}), sparse=True)
    dense = [[1, 1, 0], [2, 0, 1], [4, 1, 0]]
    assert as_frame(dummies).to_numpy(float).tolist() == dense
    assert as_frame(sparse.csr_array(dense)).to_numpy().tolist() == dense


def test_names_are_text():
    assert as_frame(np.eye(2)).columns.tolist() == ["x0", "x1"]
    assert as_frame(pd.DataFrame(np.eye(2))).columns.tolist() == ["x0", "x1"]
    assert as_frame(pd.DataFrame(np.eye(2), columns=[2023, "a"])).columns.tolist() == ["2023", "a"]


def test_the_callers_frame_is_unchanged():
    mine = pd.DataFrame(np.eye(2), index=[5, 6])
    frame = as_frame(mine)
    frame.iloc[0, 0], frame["label"] = 9, 1
    pd.testing.assert_frame_equal(mine, pd.DataFrame(np.eye(2), index=[5, 6]))


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "2 columns are named 'a'"),
        (np.eye(2) * 1j, "Complex data not supported"),
        (np.arange(3), "Reshape your data"),
        (pd.Series([1, 2]), "Reshape your data"),
        (pl.Series([1, 2]), "Reshape your data"),
        (np.empty((0, 3)), r"0 sample\(s\)"),
        (np.empty((3, 0)), r"0 feature\(s\) \(shape=\(3, 0\)\) while a minimum of 1 is required"),
    ],
)
def test_what_is_no_table_is_refused(X, message):
    with pytest.raises(InputError, match=message):
        as_frame(X)


def test_finding_a_column():
    frame = pd.DataFrame(columns=["Blood Type ", "t", "T", "诊断（一）"])
    typed = ["blood_type", "T", "t", "诊断(一)"]
    assert [find_column(frame, name) for name in typed] == ["Blood Type ", "T", "t", "诊断（一）"]
    with pytest.raises(InputError, match="Did you mean 'Blood Type '"):
        find_column(frame, "blod type")

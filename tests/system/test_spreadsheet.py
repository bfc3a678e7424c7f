import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from automl_core.system.spreadsheet import csv_bytes

EVERY_TYPE = pd.DataFrame(
    {
        "number": [0.25, np.nan, -3.0],
        "narrow": np.array([0.1, 2, np.inf], np.float32),
        "whole": pd.array([1, None, 2**60], "Int64"),
        "truth": [True, False, True],
        'a "b", c': ["x,y", None, 'line\n"two"'],
        "level": pd.Categorical(["a", None, "a"]),
        "mixed": [1, "one", [1.0, 2]],
        "date": pd.to_datetime(["2024-01-02", None, "2024-03-04"]),
    }
)


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("frame", [EVERY_TYPE, EVERY_TYPE[:0], EVERY_TYPE[["level"]]])
def test_plain_cells_are_written_as_pandas_writes_them(frame, header):
    expected = frame.to_csv(index=False, header=header, lineterminator="\n")
    assert csv_bytes(frame, header).decode() == expected


@given(st.lists(st.floats(allow_nan=False), min_size=1))
def test_numbers_keep_every_digit(numbers):
    written = csv_bytes(pd.DataFrame({"x": numbers}), header=False)
    assert list(map(float, written.split())) == numbers

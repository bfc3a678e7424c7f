"""Tables that are already in memory, as pandas frames."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from automl_core.errors import InputError
from automl_core.table.names import check_distinct

EXACT_IN_FLOAT64 = 2**53


def as_frame(X: Any) -> pd.DataFrame:
    """A pandas, Polars, Arrow or NumPy table, or a list of rows, with distinct text column names.

    The messages use the words that scikit-learn's estimator checks look for.
    """
    frame = _to_pandas(X)
    for size, noun in zip(frame.shape, ("sample", "feature"), strict=True):
        if size == 0:
            raise InputError(
                f"Found 0 {noun}(s) (shape={frame.shape}) while a minimum of 1 is required."
            )
    for dtype in set(frame.dtypes.tolist()):
        if dtype.kind == "c":
            raise InputError("Complex data not supported. Pass its two parts as columns.")
        if isinstance(dtype, pd.SparseDtype):
            raise InputError("Sparse data is not supported. Pass X.sparse.to_dense().")
    given = frame.columns.tolist()
    unnamed = given == list(range(len(given)))
    names = [f"x{name}" if unnamed else str(name) for name in given]
    if len(set(names)) < len(names):
        check_distinct(names)
    # With copy-on-write, nothing done to the new frame reaches the caller's.
    frame = frame.reset_index(drop=True)
    return frame if names == given else frame.set_axis(names, axis="columns")


def _to_pandas(X: Any) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame):
        return X
    if hasattr(X, "toarray"):
        raise InputError("Sparse data is not supported. Pass X.toarray().")
    if hasattr(X, "__arrow_c_stream__") and hasattr(X, "schema"):
        table = pa.table(X)
        check_distinct(table.column_names)
        return from_arrow(dict(zip(table.column_names, table.columns, strict=True)))
    if isinstance(X, Mapping):
        return pd.DataFrame({name: np.atleast_1d(cells) for name, cells in X.items()})
    if isinstance(X, list | tuple) and X and all(isinstance(row, Mapping) for row in X):
        return pd.DataFrame(X)
    # As objects, numbers in a list of rows stay numbers beside text.
    array = np.array(X, dtype=object) if isinstance(X, list | tuple) else np.asarray(X)
    if array.dtype.names:
        return pd.DataFrame(array)
    if array.ndim != 2:
        raise InputError(
            f"Expected a 2D array of rows and columns, got a {array.ndim}D array instead. Reshape "
            "your data with reshape(-1, 1) for one column or reshape(1, -1) for one row."
        )
    return pd.DataFrame(array, copy=False).infer_objects()


def from_arrow(columns: dict[str, pa.ChunkedArray]) -> pd.DataFrame:
    """Empties `columns` as it goes, so that a large table is never in memory twice."""
    arrays = {}
    for name in list(columns):
        arrays[name] = _from_arrow(columns.pop(name))
        if len(arrays[name]) > 1_000_000:
            pa.default_memory_pool().release_unused()
    return pd.DataFrame(arrays, copy=False)


def _from_arrow(cells: pa.ChunkedArray) -> Any:
    if pa.types.is_dictionary(cells.type):
        # Polars writes unsigned codes and string views, which pandas does not take.
        values = cells.type.value_type
        values = pa.large_string() if pa.types.is_string_view(values) else values
        plain = pa.dictionary(pa.int32(), values, cells.type.ordered)
        return cells.cast(plain).to_pandas().array
    if pa.types.is_integer(cells.type) and cells.null_count:
        # pandas would make these floats, which changes labels' type and long identifiers' digits.
        filled = pc.fill_null(cells, 0).to_numpy()
        return pd.arrays.IntegerArray(filled, cells.is_null().to_numpy())
    if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
        return cells.to_numpy()
    return cells.to_pandas(date_as_object=False)

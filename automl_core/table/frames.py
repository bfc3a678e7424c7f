"""Tables that are already in memory, as pandas frames."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, is_dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from automl_core.errors import InputError
from automl_core.table.limits import check_memory
from automl_core.table.names import check_distinct, match_names

EXACT_IN_FLOAT32, EXACT_IN_FLOAT64 = 2**24, 2**53  # Larger whole numbers are rounded.


def as_frame(X: Any) -> pd.DataFrame:
    """A pandas, Polars, Arrow or NumPy table, or a list of rows, with distinct text names."""
    frame = _checked(_to_pandas(X))
    given = frame.columns.tolist()
    return _renamed(frame, _numbered(given) if _are_places(given) else _as_names(given))


def as_trained(
    X: Any, trained: Sequence[str], needed: Collection[str], wider: Sequence[str] = ()
) -> pd.DataFrame:
    """New rows. Any kind of name is a name: only a table with none goes by position.

    `trained` has the training table's columns, and `needed` those of them that are used. If they
    were picked from a `wider` table, an array may have that table's columns instead.
    """
    frame = _checked(_to_pandas(X))
    given = frame.columns.tolist()
    trained = wider if len(given) == len(wider) else trained
    names = _as_names(given)
    if all(type(name) is int for name in given):
        # The numbers that pandas gives to an array's columns stay with them when they are moved.
        has_names = isinstance(X, pd.DataFrame | Mapping) or not _are_places(given)
        for option in (names, _numbered(given)) if has_names else ():
            is_array = _are_places(given) and (option is not names or len(given) != len(trained))
            if not is_array and len(match_names(list(needed), option)) == len(needed):
                return _renamed(frame, option)
    if not _are_places(given):
        return _renamed(frame, names)
    if len(given) != len(trained):
        raise InputError(
            f"X has {len(given)} features, but Pipeline is expecting {len(trained)} features as "
            "input. Give it the training columns, in order."
        )
    return _renamed(frame, list(trained))


def as_cells(values: Any, role: str, X: Any) -> Any:
    """Labels, weights or groups for the rows of `X`, dense and known to be in its order."""
    if hasattr(values, "toarray"):
        return values.toarray().ravel() if 1 in values.shape else values.toarray()
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        values = values.iloc[:, 0]
    if not isinstance(values, pd.Series):
        return values
    if isinstance(X, pd.DataFrame) and _is_reordering(values.index, X.index):
        raise InputError(
            f"X and the {role} have the same index values in different orders, so one was sorted "
            f"or shuffled without the other. Pass the {role} as .loc[X.index] to pair rows by "
            "index, or as .to_numpy() to pair them by position."
        )
    return values.sparse.to_dense() if isinstance(values.dtype, pd.SparseDtype) else values


def _is_reordering(index: pd.Index, other: pd.Index) -> bool:
    if len(index) != len(other) or index.nlevels != other.nlevels or index.equals(other):
        return False
    return bool(index.isin(other).all() and other.isin(index).all())


def _are_places(given: list[Any]) -> bool:
    return given == list(range(len(given)))


def _numbered(given: list[Any]) -> list[str]:
    return [f"x{place}" for place in given]


def _as_names(given: list[Any]) -> list[str]:
    return [str(name) for name in given]


def _renamed(frame: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    if len(set(names)) < len(names):
        check_distinct(names)
    frame = frame.copy(deep=False)  # Copy-on-write keeps any change from the caller's frame.
    frame.index = pd.RangeIndex(len(frame))
    if names != frame.columns.tolist():
        frame.columns = names
    return frame


def _checked(frame: pd.DataFrame) -> pd.DataFrame:
    """The messages use the words that scikit-learn's estimator checks look for."""
    for size, noun in zip(frame.shape, ("sample", "feature"), strict=True):
        if size == 0:
            raise InputError(
                f"Found 0 {noun}(s) (shape={frame.shape}) while a minimum of 1 is required."
            )
    dtypes = set(frame.dtypes.tolist())
    if any(dtype.kind == "c" for dtype in dtypes):
        raise InputError("Complex data not supported. Pass its two parts as columns.")
    if not any(isinstance(dtype, pd.SparseDtype) for dtype in dtypes):
        return frame
    check_memory(*frame.shape)
    dense = (
        cells.sparse.to_dense() if isinstance(cells.dtype, pd.SparseDtype) else cells
        for _, cells in frame.items()
    )
    return pd.concat(dense, axis="columns")


def _to_pandas(X: Any) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame):
        return X
    if hasattr(X, "toarray") and len(X.shape) == 2:
        check_memory(*X.shape)
        return pd.DataFrame(X.toarray(), copy=False)
    if hasattr(X, "__arrow_c_stream__") and hasattr(X, "schema"):
        table = pa.table(X)
        check_distinct(table.column_names)
        return from_arrow(dict(zip(table.column_names, table.columns, strict=True)))
    if isinstance(X, Mapping):
        return _from_mapping(X)
    if isinstance(X, list | tuple) and X and _as_record(X[0]) is not None:
        return _from_records([_as_record(row) for row in X])
    # As objects, numbers in a list of rows stay numbers beside text.
    array = np.array(X, dtype=object) if isinstance(X, list | tuple) else np.asarray(X)
    if array.dtype.names:
        return pd.DataFrame(np.atleast_1d(array))
    if array.ndim != 2:
        raise InputError(
            f"Expected a 2D array of rows and columns, got a {array.ndim}D array instead. Reshape "
            "your data with reshape(-1, 1) for one column or reshape(1, -1) for one row."
        )
    frame = pd.DataFrame(array, copy=False).infer_objects()
    # Other libraries' frames become arrays, but keep their names.
    names = list(getattr(X, "columns", ()))
    return frame.set_axis(names, axis="columns") if len(names) == frame.shape[1] else frame


def _as_record(row: Any) -> Mapping[Any, Any] | None:
    """A row whose cells have names: a dictionary, Series, named tuple or dataclass."""
    if isinstance(row, Mapping):
        return row
    if hasattr(row, "_asdict"):
        return row._asdict()
    if isinstance(row, np.void) and row.dtype.names:
        return {name: row[name] for name in row.dtype.names}
    if is_dataclass(row) and not isinstance(row, type):
        return asdict(row)
    return dict(row) if hasattr(row, "keys") else None


def _from_records(records: Sequence[Mapping[Any, Any] | None]) -> pd.DataFrame:
    rows = [dict(record) for record in records if record is not None]
    if len(rows) < len(records):
        raise InputError("Some rows have names for their cells and others none. Name them all.")
    has_long = any(_has_long_integer(row.values()) for row in rows)
    return pd.DataFrame(rows, dtype=object if has_long else None)


def _from_mapping(X: Mapping[Any, Any]) -> pd.DataFrame:
    """Columns by name, or one row's cells by name."""
    sizes = [len(each) if pd.api.types.is_list_like(each) else None for each in X.values()]
    if None in sizes and 1 not in sizes:
        return _from_records([X])
    if all(isinstance(each, Mapping | pd.Series) for each in X.values()):
        return pd.DataFrame(X)  # Their rows have names too.
    if len({1 if size is None else size for size in sizes}) > 1:
        raise InputError("The columns have different lengths. Give each a cell for every row.")
    columns = (
        _from_list(each) if isinstance(each, list | tuple) else np.atleast_1d(each)
        for each in X.values()
    )
    return pd.DataFrame(dict(zip(X, columns, strict=True)))


def _from_list(cells: Sequence[Any]) -> pd.Series:
    return pd.Series(cells, dtype=object if _has_long_integer(cells) else None)


def _has_long_integer(cells: Iterable[Any]) -> bool:
    """pandas makes floats of whole numbers beside a gap, which would change such a one's digits."""
    return any(type(cell) is int and abs(cell) >= EXACT_IN_FLOAT64 for cell in cells)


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

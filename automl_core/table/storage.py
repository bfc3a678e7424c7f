"""A run's own copy of its training table."""

import json
from pathlib import Path

import pandas as pd
import pyarrow as pa

from automl_core.system.files import atomic_file
from automl_core.table import origin
from automl_core.table.cells import as_text, typed_objects
from automl_core.table.frames import from_arrow

_METADATA_KEY = b"automl"


def save_table(frame: pd.DataFrame, path: Path) -> None:
    """Write Parquet from which `load_table` gives a frame that means the same."""
    import pyarrow.parquet as pq

    table = pa.table({name: _to_arrow(cells) for name, cells in frame.items()})
    facts = {
        "attrs": {key: frame.attrs[key] for key in origin.KEYS if key in frame.attrs},
        # Parquet itself remembers only categories of text.
        "categories": {
            name: dtype.categories.tolist() if dtype.categories.dtype.kind in "biuf" else None
            for name, dtype in frame.dtypes.items()
            if isinstance(dtype, pd.CategoricalDtype)
        },
        "ordered": [name for name, dtype in frame.dtypes.items() if getattr(dtype, "ordered", 0)],
    }
    # Measurements seldom repeat or compress, and trying takes most of the time.
    packed = [field.name for field in table.schema if not pa.types.is_floating(field.type)]
    with atomic_file(path) as file:
        pq.write_table(
            table.replace_schema_metadata({_METADATA_KEY: json.dumps(facts)}),
            file,
            use_dictionary=packed,
            write_statistics=False,
        )


def load_table(path: Path) -> pd.DataFrame:
    import pyarrow.parquet as pq

    with pq.ParquetFile(path) as file:
        facts = json.loads(file.schema_arrow.metadata[_METADATA_KEY])
        table = file.read()
    columns = dict(zip(table.column_names, table.columns, strict=True))
    del table
    frame = from_arrow(columns)
    for name, levels in facts["categories"].items():
        if levels is not None:
            frame[name] = pd.Categorical(frame[name], levels, ordered=name in facts["ordered"])
    frame.attrs = facts["attrs"]
    return frame


def _to_arrow(cells: pd.Series) -> pa.Array:
    if isinstance(cells.dtype, pd.CategoricalDtype):
        if cells.cat.categories.dtype.kind not in "biuf":
            levels = pa.array(map(as_text, cells.cat.categories), pa.string())
            codes = pa.array(cells.cat.codes.to_numpy("int32"), mask=cells.isna().to_numpy())
            return pa.DictionaryArray.from_arrays(codes, levels, ordered=cells.cat.ordered)
    elif cells.dtype.kind == "O" and not isinstance(cells.dtype, pd.StringDtype):
        cells = typed_objects(cells)
        if cells.dtype.kind == "O":
            return pa.array([as_text(cell) or None for cell in cells], pa.large_string())
    return pa.array(cells)

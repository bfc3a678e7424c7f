"""From the user's files and frames to numbers: reading, column kinds and labels."""

from automl_core.table.columns import Column
from automl_core.table.frames import as_frame
from automl_core.table.labels import Labels
from automl_core.table.names import find_column
from automl_core.table.reading import read_batches, read_table
from automl_core.table.schema import Schema
from automl_core.table.storage import load_table, save_table

__all__ = [
    "Column",
    "Labels",
    "Schema",
    "as_frame",
    "find_column",
    "load_table",
    "read_batches",
    "read_table",
    "save_table",
]

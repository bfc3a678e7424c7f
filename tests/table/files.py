"""What a search would learn from a table, without the search."""

from automl_core.table import Schema, origin
from automl_core.table.inference import infer_column
from automl_core.table.trained import Conventions, Trained


def schema_of(frame):
    return Schema(tuple(infer_column(cells) for _, cells in frame.items()))


def trained_on(frame, schema=None):
    conventions = Conventions.from_json(frame.attrs.get(origin.CONVENTIONS))
    return Trained(schema or schema_of(frame), conventions)

"""How each kind of column becomes numbers.

A column is plain data that a saved pipeline carries. It encodes each cell on its own, and holds
no cell of the training table.
"""

from automl_core.table.columns.base import Column, Reading, finite
from automl_core.table.columns.category import SEVERAL_LEVELS, Category
from automl_core.table.columns.date import DATE_PARTS, Date
from automl_core.table.columns.number import Number, NumberList
from automl_core.table.columns.text import UNSPACED, Text

__all__ = [
    "DATE_PARTS",
    "KINDS",
    "SEVERAL_LEVELS",
    "UNSPACED",
    "Category",
    "Column",
    "Date",
    "Number",
    "NumberList",
    "Reading",
    "Text",
    "finite",
]

KINDS: dict[str, type[Column]] = {
    each.kind: each for each in (Column, Number, Category, Date, NumberList, Text)
}

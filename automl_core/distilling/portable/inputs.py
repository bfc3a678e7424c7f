"""How each kind of column enters a graph, and becomes the native columns that it has in Python."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from automl_core.interfaces.graph import Graph
from automl_core.runs.level_names import codes_by_spelling
from automl_core.table import dates
from automl_core.table.cells import spellings
from automl_core.table.columns import Category, Column, Date, Number, NumberList, finite
from automl_core.table.levels import TRUTH

# Days from 1 March of the year 0, when a 400-year cycle of the calendar began, to 1970.
_DAYS_BEFORE_1970 = 719_468
_FURTHEST_SECONDS = 1e15


@dataclass(frozen=True, eq=False)
class Input:
    """`rows` are the run's own cells, as a caller would give them, and so give its type."""

    native: str
    rows: np.ndarray


def draw_input(graph: Graph, name: str, column: Column, cells: pd.Series) -> Input:
    if isinstance(column, Category):
        return _category(graph, name, column, cells)
    if isinstance(column, Date):
        return _date(graph, name, column, cells)
    if isinstance(column, NumberList):
        return Input(name, column.encode(cells))
    assert isinstance(column, Number)
    numbers = _without(graph, name, finite(np.array(column.missing, float)))
    return Input(numbers, finite(column.read_exactly(cells).values))


def _without(graph: Graph, tensor: str, missing: np.ndarray) -> str:
    """With NaN for the values of `--missing`."""
    for value in missing:
        tensor = graph.op("Where", graph.op("Equal", tensor, value), value * np.nan, tensor)
    return tensor


def _category(graph: Graph, name: str, column: Category, cells: pd.Series) -> Input:
    """A graph matches text exactly, so it lists the usual spellings of each level."""
    seen = [*codes_by_spelling(column, cells), *TRUTH, "true", "false"]
    styles = (str, str.strip, str.lower, str.upper, str.title, str.capitalize)
    styled = (style(text) for text in seen for style in styles)
    usual = dict.fromkeys([*styled, *(f"{text}.0" for text in seen if text.isdigit())])
    codes = codes_by_spelling(column, pd.Series(list(usual), dtype=object))
    native = graph.op(
        "LabelEncoder",
        name,
        keys_strings=[text.encode(errors="replace") for text in codes],
        values_floats=[float(code) for code in codes.values()],
        default_float=np.nan,
    )
    places, texts = spellings(cells)
    return Input(native, np.array(texts, object)[places, None])


def _date(graph: Graph, name: str, column: Date, cells: pd.Series) -> Input:
    """The calendar in whole numbers. Years count from March, so that a leap day comes last."""

    def over(tensor: str, divisor: int) -> str:
        return graph.op("Div", tensor, np.int64(divisor))

    def rest(tensor: str, divisor: int) -> str:
        return graph.op("Mod", tensor, np.int64(divisor))

    def linear(tensor: str, times: int, plus: int) -> str:
        return graph.op("Add", graph.op("Mul", tensor, np.int64(times)), np.int64(plus))

    def divided(tensor: str, divisor: float) -> str:
        return graph.op("Div", graph.cast(tensor, np.float64), np.float64(divisor))

    given = _without(graph, name, np.array(column.missing, float))
    known = graph.op("Less", graph.op("Abs", given), np.float64(_FURTHEST_SECONDS))
    # From the year 0 every count is positive, so that cutting off a fraction rounds down.
    shift = _DAYS_BEFORE_1970 * int(dates.DAY)
    shifted = graph.op("Add", graph.op("Where", known, given, np.float64(0)), np.float64(shift))
    seconds = graph.cast(shifted, np.int64)
    days = over(seconds, int(dates.DAY))
    of_century = over(rest(linear(days, 4, 3), 146_097), 4)
    of_year = over(rest(linear(of_century, 4, 3), 1_461), 4)
    in_months = linear(of_year, 5, 2)  # Five months from March have 153 days, and so do the next.
    parts = {
        "time": lambda: divided(linear(seconds, 1, -shift), dates.DAY),
        "month": lambda: linear(rest(linear(over(in_months, 153), 1, 2), 12), 1, 1),
        "day": lambda: linear(over(rest(in_months, 153), 5), 1, 1),
        "weekday": lambda: rest(linear(days, 1, 2), 7),  # That 1 March was a Wednesday.
        "hour": lambda: divided(rest(seconds, int(dates.DAY)), 3600),
    }
    native = graph.side_by_side([graph.cast(parts[part](), np.float32) for part in column.parts])
    native = graph.op("Where", known, native, np.float32("nan"))
    return Input(native, column.read_seconds(cells).values)

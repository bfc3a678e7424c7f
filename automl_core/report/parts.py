"""What a report is made of. These hold numbers and plain text, never markup."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

_MOST_NUMBERED_COLUMNS, _MOST_NUMBERED_ROWS = 20, 30


@dataclass(frozen=True, kw_only=True)
class Part:
    """`name` is its anchor on the page and the stem of its exported files."""

    kind: ClassVar[str]
    name: str
    title: str
    caption: str = ""


@dataclass(frozen=True, kw_only=True)
class Table(Part):
    """Cells are text, numbers, or `None` for no value."""

    kind = "table"
    header: Sequence[str]
    rows: Sequence[Sequence[Any]]
    sortable: bool = False


@dataclass(frozen=True, kw_only=True)
class Heatmap(Part):
    """A table of numbers. `shades` run from 0 to 1, and are NaN where there is no value."""

    kind = "heatmap"
    corner: str
    rows: Sequence[str]
    columns: Sequence[str]
    values: Sequence[Sequence[float | None]]
    shades: np.ndarray

    @property
    def numbered(self) -> bool:
        """Whether it is small enough for its numbers to be shown."""
        return len(self.columns) <= _MOST_NUMBERED_COLUMNS and len(self.rows) <= _MOST_NUMBERED_ROWS

    @property
    def table(self) -> Table:
        rows = [[name, *values] for name, values in zip(self.rows, self.values, strict=True)]
        header = [self.corner, *self.columns]
        return Table(name=self.name, title=self.title, header=header, rows=rows)


@dataclass(frozen=True, eq=False)
class Series:
    """A `lead` line is the one to look at, and a `guide` is what to compare it with.

    `joined` is a line with dots, and a `mark` is one large dot.
    """

    name: str
    x: Sequence[float] | np.ndarray
    y: Sequence[float] | np.ndarray
    style: Literal["line", "joined", "lead", "guide", "dots", "mark"] = "line"


@dataclass(frozen=True, kw_only=True)
class Chart(Part):
    """A `unit_square` chart has both axes from 0 to 1. Others fit their data."""

    kind = "chart"
    x_title: str
    y_title: str
    series: Sequence[Series]
    unit_square: bool = False


@dataclass(frozen=True, kw_only=True)
class Bars(Part):
    kind = "bars"
    x_title: str
    labels: Sequence[str]
    values: Sequence[float]


@dataclass(frozen=True, kw_only=True)
class Section:
    """`folded` sections are its details, which start closed."""

    name: str
    title: str
    text: Sequence[str] = ()
    parts: Sequence[Part] = ()
    folded: Sequence["Section"] = ()


@dataclass(frozen=True, kw_only=True)
class Page:
    title: str
    subtitle: str
    sections: Sequence[Section]

    def parts(self) -> Iterator[Part]:
        for section in self.sections:
            for each in (section, *section.folded):
                yield from each.parts

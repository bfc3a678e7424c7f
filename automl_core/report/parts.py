"""What a page is made of. These hold numbers and plain text, never markup."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

import numpy as np

NO_VALUE = "–"
_MOST_NUMBERED_COLUMNS, _MOST_NUMBERED_ROWS = 20, 30

type Numbers = Sequence[float] | np.ndarray


@dataclass(frozen=True)
class Interval:
    """A figure with its 95% interval. A difference is `signed`."""

    value: float
    low: float
    high: float
    signed: bool = False

    @classmethod
    def of(cls, figure: Mapping[str, Any] | None, signed: bool = False) -> Self | None:
        if figure is None or figure["value"] is None:
            return None
        return cls(figure["value"], figure["low"], figure["high"], signed)

    def texts(self, digits: int = 3) -> tuple[str, str]:
        form = f"{'+' * self.signed}z,.{digits}f"
        return f"{self.value:{form}}", f"({self.low:{form}} to {self.high:{form}})"

    def __str__(self) -> str:
        return " ".join(self.texts())


class PValue(float):
    """It is shown with enough digits for how small it is."""

    def __str__(self) -> str:
        return f"{self:.3f}" if self >= 0.001 else f"{self:.1e}"


def cell_text(value: Any) -> str:
    if isinstance(value, PValue):
        return str(value)
    if isinstance(value, float):
        return f"{value:z,.3f}" if math.isfinite(value) else NO_VALUE
    if isinstance(value, int):
        return f"{value:,}"
    return NO_VALUE if value is None else str(value)


@dataclass(frozen=True, kw_only=True)
class Part:
    """`name` is its anchor on the page and the stem of its exported files."""

    kind: ClassVar[str]
    name: str
    title: str
    caption: str = ""

    @property
    def table(self) -> Table:
        """Its numbers."""
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class Table(Part):
    """Cells are text, numbers, `Interval`s, or `None` for no value."""

    kind = "table"
    header: Sequence[str]
    rows: Sequence[Sequence[Any]]
    sortable: bool = False

    @property
    def table(self) -> Table:
        return self


@dataclass(frozen=True, kw_only=True)
class Drawing(Part):
    kind = "drawing"

    def _table(self, header: Sequence[str], rows: Sequence[Sequence[Any]]) -> Table:
        return Table(name=self.name, title=self.title, header=header, rows=rows)


@dataclass(frozen=True, kw_only=True)
class Heatmap(Drawing):
    """A table of numbers. `shades` run from 0 to 1, and are NaN where there is no value."""

    kind = "heatmap"
    row_title: str
    column_title: str = ""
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
        return self._table([self.row_title, *self.columns], rows)


@dataclass(frozen=True, eq=False)
class Series:
    """A `lead` line is the one to look at, and a `guide` is what to compare it with.

    `joined` is a line with dots, and a `mark` is one large dot. The legend gives the `note`, such
    as a curve's area, after the name. `band` has the low and the high end of each `y`.
    """

    name: str
    x: Numbers
    y: Numbers
    style: Literal["line", "joined", "lead", "guide", "dots", "mark"] = "line"
    note: str = ""
    band: tuple[Numbers, Numbers] | None = None


@dataclass(frozen=True, eq=False)
class Histogram:
    """Of a chart's x values: the shares of two sets of rows in each bin, drawn back to back."""

    edges: np.ndarray
    names: tuple[str, str]
    shares: tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True, kw_only=True)
class Chart(Drawing):
    """An axis with no range fits its data. A short legend goes in the empty `corner`, if any."""

    x_title: str
    y_title: str
    series: Sequence[Series]
    x_range: tuple[float, float] | None = None
    y_range: tuple[float, float] | None = None
    corner: Literal["lower right", "upper left", "upper right"] | None = None
    histogram: Histogram | None = None

    @property
    def table(self) -> Table:
        rows: list[list[Any]] = []
        for each in self.series:
            points = np.column_stack([each.x, each.y]).tolist()
            ends = np.column_stack(each.band).tolist() if each.band else [[None] * 2] * len(points)
            rows += [[each.name, *xy, *band] for xy, band in zip(points, ends, strict=True)]
        header = ["Series", self.x_title, self.y_title or "Value", "Low", "High"]
        width = len(header) if any(each.band for each in self.series) else 3
        return self._table(header[:width], [row[:width] for row in rows])


@dataclass(frozen=True, kw_only=True)
class Ranges(Drawing):
    """A figure and its interval for each label: as bars, or as dots beside a `reference` line."""

    x_title: str
    labels: Sequence[str]
    figures: Sequence[Interval | None]
    reference: float | None = None

    @property
    def table(self) -> Table:
        return self._table(
            ["Name", self.x_title], list(zip(self.labels, self.figures, strict=True))
        )


@dataclass(frozen=True, kw_only=True)
class RankDiagram(Drawing):
    """Mean ranks, from the best. Each of `ties` is a first and last place that a bar joins."""

    labels: Sequence[str]
    ranks: Sequence[float]
    ties: Sequence[tuple[int, int]]
    critical_difference: float

    @property
    def table(self) -> Table:
        return self._table(["Name", "Mean rank"], list(zip(self.labels, self.ranks, strict=True)))


@dataclass(frozen=True, kw_only=True)
class Section:
    """A `folded` section starts closed. The `headline` is what to read if nothing else is."""

    name: str
    title: str
    headline: str = ""
    text: Sequence[str] = ()
    parts: Sequence[Part] = ()
    folded: bool = False


@dataclass(frozen=True, kw_only=True)
class Page:
    title: str
    subtitle: str
    sections: Sequence[Section]
    footer: str = ""

    def parts(self) -> Iterator[Part]:
        for section in self.sections:
            yield from section.parts

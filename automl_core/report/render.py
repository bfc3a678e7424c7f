"""From parts to markup. Templates escape all text, and the page may load nothing from outside."""

import base64
import hashlib
import math
from functools import cache
from importlib.resources import files
from itertools import groupby
from typing import Any

import jinja2
import numpy as np
from markupsafe import Markup

from automl_core.report.drawing import draw_bars, draw_chart, label, label_width
from automl_core.report.parts import Bars, Chart, Heatmap, Page, Table

_LIGHTEST, _DARKEST = np.array([247, 250, 254]), np.array([30, 84, 150])
_SHADES = [
    "#{:02x}{:02x}{:02x}".format(*colour)
    for colour in np.linspace(_LIGHTEST, _DARKEST, 16).round().astype(int)
]
_FIRST_DARK_SHADE = 10
_LETTER_WIDTH = 6.6
_NO_VALUE = "–"


def render_page(page: Page) -> str:
    script = _asset("sort.js")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    assets = {"style": Markup(_asset("page.css")), "script": Markup(script), "digest": digest}
    return _templates().get_template("page.html").render(page=page, **assets)


def render_figure(part: Chart | Bars | Heatmap) -> Markup:
    """A whole SVG image, for the page or a file of its own."""
    if isinstance(part, Heatmap):
        return Markup(_draw_heatmap(part))
    return Markup(draw_chart(part) if isinstance(part, Chart) else draw_bars(part))


def cell_text(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:z,.3f}" if math.isfinite(value) else _NO_VALUE
    if isinstance(value, int):
        return f"{value:,}"
    return _NO_VALUE if value is None else str(value)


def _numeric_columns(table: Table) -> list[bool]:
    columns = zip(table.header, *table.rows, strict=True)
    return [any(isinstance(cell, int | float) for cell in column) for column in columns]


def _levels(part: Heatmap) -> np.ndarray:
    """Each cell's place in `_SHADES`."""
    return (np.nan_to_num(part.shades).clip(0, 1) * (len(_SHADES) - 1)).round().astype(int)


def _draw_heatmap(part: Heatmap) -> str:
    rows, columns = ([label(name) for name in names] for names in (part.rows, part.columns))
    levels = _levels(part)
    # A path per shade takes a fraction of the space that a rectangle per cell would.
    paths = {
        _SHADES[level]: "".join(
            f"M{x} {y}h1v1h-1z" for y, x in np.argwhere(levels == level).tolist()
        )
        for level in np.unique(levels[levels > 0])
    }
    left, top = (round(_LETTER_WIDTH * max(map(label_width, names))) for names in (rows, columns))
    return (
        _templates()
        .get_template("heatmap.svg")
        .render(
            part=part,
            title=label(part.title, 200),
            rows=rows,
            columns=columns,
            paths=paths,
            left=left + 12,
            top=top + 12,
            cell=(64, 28) if part.numbered else _small_cell(rows, columns),
        )
    )


def _small_cell(rows: list[str], columns: list[str]) -> tuple[int, int]:
    """Rows need room for a label only where the name changes."""
    shortest_group = min(len(list(group)) for _, group in groupby(rows))
    return max(15, 260 // len(columns)), max(6, math.ceil(13 / shortest_group))


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FunctionLoader(_asset),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(
        figure=render_figure, cell=cell_text, numeric_columns=_numeric_columns, levels=_levels
    )
    templates.globals.update(shades=_SHADES, first_dark=_FIRST_DARK_SHADE)
    return templates


def _asset(name: str) -> str:
    return (files("automl_core.report") / "templates" / name).read_text(encoding="utf-8")

"""From parts to markup. Templates escape all text, and the page may load nothing from outside."""

import base64
import hashlib
import re
from collections.abc import Iterator, Mapping
from functools import cache
from importlib.resources import files

import jinja2
from markupsafe import Markup

from automl_core.report.parts import Drawing, Heatmap, Interval, Page, Section, Table, cell_text
from automl_core.report.shades import FIRST_DARK, SHADES, shade_levels

_COLUMNS_ON_A_PHONE, _INTERVALS_ON_A_PHONE = 4, 2
_LONGEST_SHORT_CELL = 30
# Users' text is escaped in an SVG, so none of it can match these.
_NOT_FOR_A_PAGE = re.compile(
    r'^.*?(?=<svg )|<metadata>.*?</metadata>|(?<=<g) id="\w+\.?\w*"', re.DOTALL
)
_PATH = re.compile(r'<path d="[^"]*"')
_PAST_HUNDREDTHS = re.compile(r"(?<=\.\d\d)\d+| (?=\n)")


def render_page(page: Page, figures: Mapping[str, Markup] | None = None) -> bytes:
    """`figures` are those already drawn, by name. If they are given, no others are."""
    if figures is None:
        figures = {part.name: inline(part) for each in page.sections for part in drawings(each)}
    script = _asset("page.js")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    assets = {"style": Markup(_asset("page.css")), "script": Markup(script), "digest": digest}
    html = _templates().get_template("page.html").render(page=page, figures=figures, **assets)
    return html.encode(errors="replace")


def drawings(section: Section) -> Iterator[Drawing]:
    """The parts that a page shows as images. A small heat map is a table there."""
    for part in section.parts:
        if isinstance(part, Drawing) and not (isinstance(part, Heatmap) and part.numbered):
            yield part


def inline(part: Drawing) -> Markup:
    """Its SVG, without a file's preamble, the names that a page may not repeat, or idle digits."""
    from automl_core.report.figures import as_svg

    svg = _NOT_FOR_A_PAGE.sub("", as_svg(part).decode())
    svg = _PATH.sub(lambda path: _PAST_HUNDREDTHS.sub("", path[0]), svg)
    return Markup(svg.replace("<svg ", '<svg role="img" ', 1))


def _column_kinds(table: Table) -> list[str]:
    """Per column, its CSS class."""
    kinds = []
    for _, *cells in zip(table.header, *table.rows, strict=True):
        if any(isinstance(cell, int | float | Interval) for cell in cells):
            kinds.append("n")
        else:
            kinds.append(
                "prose" if any(len(cell or "") > _LONGEST_SHORT_CELL for cell in cells) else ""
            )
    return kinds


def _is_wide(table: Table) -> bool:
    """Whether a phone has no room for its columns side by side."""
    intervals = max(
        (sum(isinstance(cell, Interval) for cell in row) for row in table.rows), default=0
    )
    return len(table.header) > _COLUMNS_ON_A_PHONE or intervals > _INTERVALS_ON_A_PHONE


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FunctionLoader(_asset),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(cell=cell_text, kinds=_column_kinds, levels=shade_levels)
    templates.tests.update(interval=lambda cell: isinstance(cell, Interval), wide=_is_wide)
    templates.globals.update(shades=SHADES, first_dark=FIRST_DARK)
    return templates


def _asset(name: str) -> str:
    return (files("automl_core.report") / "templates" / name).read_text(encoding="utf-8")

"""Drawing with matplotlib, which takes a third of a second to import: so import this on use."""

from collections.abc import Sequence
from functools import singledispatch

from matplotlib.figure import Figure

from automl_core.report.figures.chart import draw_chart
from automl_core.report.figures.heatmap import draw_heatmap
from automl_core.report.figures.ranges import draw_ranges
from automl_core.report.figures.ranks import draw_ranks
from automl_core.report.figures.style import fonts_for, house_style, saved
from automl_core.report.parts import Chart, Drawing, Heatmap, Ranges, RankDiagram


@singledispatch
def _draw(part: Drawing) -> Figure:
    raise NotImplementedError


_draw.register(Chart, draw_chart)
_draw.register(Heatmap, draw_heatmap)
_draw.register(Ranges, draw_ranges)
_draw.register(RankDiagram, draw_ranks)


def as_svg(part: Drawing) -> bytes:
    """Its text stays text, so the reader's own fonts draw any script."""
    with house_style():
        return saved(_draw(part), "svg", part.title)


def as_files(part: Drawing, forms: Sequence[str]) -> tuple[list[bytes], str]:
    """Its file in each form, and the letters in it for which this machine has no font."""
    with house_style():
        figure = _draw(part)
        fonts, lacking = fonts_for(figure)
    with house_style(fonts):
        figure = _draw(part) if fonts else figure
        return [saved(figure, form, part.title) for form in forms], lacking

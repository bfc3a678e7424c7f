"""Lines and dots against two axes."""

import math
from collections.abc import Iterator, Sequence
from itertools import cycle, product
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from automl_core.report.figures import style
from automl_core.report.figures.style import COLOURS, GREY, INK, label
from automl_core.report.parts import Chart, Histogram, Series

_LEFT, _RIGHT, _X_AXIS, _HEIGHT, _HISTOGRAM = 0.62, 0.15, 0.48, 3.0, 0.55
_X_TITLE, _Y_TITLE = 0.27, 0.45  # From each axis to its title.
_LEGEND_KEY = 0.5  # The width of a legend's entry, but for its text.
_MOST_SERIES, _MOST_IN_A_CORNER = 20, 4
# A line along the edge of its range would otherwise lose half its width.
_OVERHANG = 0.015
_LOOKS: dict[str, dict[str, Any]] = {
    "line": {"linewidth": 1.1},
    "joined": {"linewidth": 1.2, "marker": "o", "markersize": 3},
    "dots": {"linestyle": "none", "marker": "o", "markersize": 3},
    "lead": {"color": INK, "linewidth": 1.9, "zorder": 3},
    "mark": {
        "color": INK,
        "linestyle": "none",
        "marker": "o",
        "mfc": "white",
        "mew": 1.6,
        "zorder": 4,
    },
    "guide": {"color": GREY, "linewidth": 1, "zorder": 1.5},
}


def draw_chart(part: Chart) -> Figure:
    series = part.series[:_MOST_SERIES]
    names = [", ".join(filter(None, (label(each.name), each.note))) for each in series]
    names += map(label, part.histogram.names if part.histogram else ())
    corner = part.corner if len(series) <= _MOST_IN_A_CORNER else None
    across = 1 if corner else max(1, int(style.WIDTH / (style.widest(names) + _LEGEND_KEY)))
    legend = 0 if corner else 0.1 + style.LINE_OF_TEXT * math.ceil(len(names) / across)
    below = legend + _X_AXIS + _HISTOGRAM * bool(part.histogram)
    height = _HEIGHT - _HISTOGRAM * bool(part.histogram)
    axes = style.new_axes(style.WIDTH - _LEFT - _RIGHT, height, left=_LEFT, below=below)

    lines: list[Artist] = []
    for each, look in zip(series, _looks(series), strict=True):
        lines += axes.plot(each.x, each.y, **look)
        if each.band:
            axes.fill_between(each.x, *each.band, color=look["color"], alpha=0.16, linewidth=0)
    for limits, set_limits in ((part.x_range, axes.set_xlim), (part.y_range, axes.set_ylim)):
        if limits:
            spare = _OVERHANG * (limits[1] - limits[0])
            set_limits(limits[0] - spare, limits[1] + spare)
    whole = all(np.all(np.mod(each.x, 1) == 0) for each in series) and not part.x_range
    style.set_round_ticks(axes.xaxis, whole)
    style.set_round_ticks(axes.yaxis)
    axes.set_ylabel(label(part.y_title, 46))
    lowest = _add_histogram(axes, part.histogram) if part.histogram else axes
    lines += lowest.patches  # The histogram's two halves, if there is one.
    lowest.set_xlabel(label(part.x_title, 54))
    for panel in {axes, lowest}:
        _place_titles(panel)
    if corner:
        axes.legend(lines, names, loc=corner, handlelength=1.6, borderaxespad=0.2)
    else:
        spacing = {"handlelength": 1.6, "columnspacing": 1.0, "borderaxespad": 0.2}
        axes.figure.legend(lines, names, loc="lower center", ncols=across, **spacing)
    return style.figure_of(axes)


def _place_titles(axes: Axes) -> None:
    """Or matplotlib lays out every tick once more, to find where the titles fit."""
    width, height = axes.get_position().size * style.figure_of(axes).get_size_inches()
    axes.xaxis.set_label_coords(0.5, -_X_TITLE / height)
    axes.yaxis.set_label_coords(-_Y_TITLE / width, 0.5)


def _looks(series: Sequence[Series]) -> Iterator[dict[str, Any]]:
    """Once the colours run out, they come again with other dashes."""
    pens, guides = cycle(product(["-", "--", ":", "-."], COLOURS)), cycle(["--", ":"])
    for each in series:
        if each.style == "guide":
            yield _LOOKS["guide"] | {"linestyle": next(guides)}
        elif "color" in _LOOKS[each.style]:
            yield _LOOKS[each.style]
        else:
            dashes, colour = next(pens)
            lone = {"marker": "o", "markersize": 3} if len(each.x) == 1 else {}
            yield {"color": colour, "linestyle": dashes} | lone | _LOOKS[each.style]


def _add_histogram(above: Axes, histogram: Histogram) -> Axes:
    box, figure = above.get_position(), style.figure_of(above)
    height = _HISTOGRAM / figure.get_figheight()
    axes = figure.add_axes((box.x0, box.y0 - height, box.width, 0.9 * height), sharex=above)
    above.tick_params(labelbottom=False, bottom=False)
    for side, shares, colour in zip((1, -1), histogram.shares, (COLOURS[0], GREY), strict=True):
        axes.stairs(side * shares / shares.max(), histogram.edges, fill=True, color=colour)
    axes.set(yticks=[], ylim=(-1.1, 1.05))
    axes.spines["left"].set_visible(False)
    return axes

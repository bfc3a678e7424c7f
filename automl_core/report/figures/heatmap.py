"""A grid of shaded cells."""

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from automl_core.report.figures import style
from automl_core.report.figures.style import INK, label
from automl_core.report.parts import Heatmap, cell_text
from automl_core.report.shades import FIRST_DARK, SHADES, shade_levels

_NUMBERED_CELL, _LEAST_SIDE = (0.62, 0.34), 2.2


def draw_heatmap(part: Heatmap) -> Figure:
    rows, columns = ([label(name) for name in names] for names in (part.rows, part.columns))
    # In a large map, neighbouring rows with one name are a group, which is named once.
    named = [y for y, name in enumerate(rows) if part.numbered or not y or name != rows[y - 1]]
    shortest_group = np.diff([*named, len(rows)]).min()
    line = 0.8 * style.LINE_OF_TEXT
    across, down = _NUMBERED_CELL if part.numbered else (line, line / shortest_group)
    width, height = (
        max(_LEAST_SIDE, across * len(columns)),
        max(_LEAST_SIDE / 1.5, down * len(rows)),
    )
    upright = style.widest(columns) > 0.95 * width / len(columns)
    left = style.widest(rows) + 0.45
    below = (style.widest(columns) if upright else style.LINE_OF_TEXT) + 0.4
    axes = style.new_axes(width, height, left=left, below=below)

    levels = shade_levels(part)
    colours = ListedColormap(SHADES)
    axes.pcolormesh(
        levels + 0.5, cmap=colours, vmin=0, vmax=colours.N, rasterized=not part.numbered
    )
    axes.set_xticks(np.arange(len(columns)) + 0.5, columns, rotation=90 * upright)
    axes.set_yticks(np.add(named, 0.5), [rows[y] for y in named])
    axes.set(xlabel=label(part.column_title), ylabel=label(part.row_title), ylim=(len(rows), 0))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.hlines(named[1:], 0, len(columns), color="white", linewidth=0.8)
    if part.numbered:
        for (y, x), level in np.ndenumerate(levels):
            text, colour = cell_text(part.values[y][x]), "white" if level >= FIRST_DARK else INK
            axes.text(x + 0.5, y + 0.5, text, color=colour, size=8, ha="center", va="center")
    return style.figure_of(axes)

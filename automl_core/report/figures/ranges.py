"""A row for each label, with a figure and its interval: bars, or a forest plot."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from automl_core.report.figures import style
from automl_core.report.figures.style import COLOURS, GREY, INK, label
from automl_core.report.parts import Ranges

_ROW, _LEAST_WIDTH = 0.21, 2.0


def draw_ranges(part: Ranges) -> Figure:
    axes = labelled_rows(part.labels, part.x_title)
    known = [(place, f.value, f.low, f.high) for place, f in enumerate(part.figures) if f]
    places, values, lows, highs = np.reshape(known, (-1, 4)).T
    if part.reference is None:
        axes.barh(places, values, height=0.7, color=COLOURS[0])
    else:
        axes.axvline(part.reference, color=GREY, linewidth=1, linestyle="--")
        axes.plot(values, places, "s", color=COLOURS[0], markersize=5)
    axes.hlines(places, lows, highs, color=INK, linewidth=1)
    return style.figure_of(axes)


def labelled_rows(labels: Sequence[str], x_title: str) -> Axes:
    """Empty axes, on which `y` = 0 is the first label's row, at the top."""
    names = [label(name) for name in labels]
    left = style.widest(names) + 0.2
    width = max(_LEAST_WIDTH, style.WIDTH - left - 0.2)
    axes = style.new_axes(width, _ROW * (len(names) + 1), left=left, below=0.5, right=0.2)
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.3, -0.7)
    axes.tick_params(axis="y", length=0)
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    # Ending at the right edge, a long title can run on under the labels.
    title = label(x_title, 54)
    axes.set_xlabel(title, loc="center" if style.widest([title]) < width else "right")
    return axes

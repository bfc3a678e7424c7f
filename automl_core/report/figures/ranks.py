"""The critical-difference diagram (Demšar, 2006)."""

import math
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from automl_core.report.figures import style
from automl_core.report.figures.style import COLOURS, INK, label
from automl_core.report.parts import RankDiagram

# Down the page, the unit is a line of text.
_WIDTH, _LINE, _ABOVE_THE_SCALE, _BETWEEN_BARS = 2.8, 0.2, 3.0, 0.5


def draw_ranks(part: RankDiagram) -> Figure:
    count, on_the_left = len(part.ranks), math.ceil(len(part.ranks) / 2)
    names = [
        f"{label(name, 34)} ({r:.2f})" for name, r in zip(part.labels, part.ranks, strict=True)
    ]
    first_line = 1.2 + _BETWEEN_BARS * len(part.ties)
    bottom = first_line + on_the_left - 0.5
    left, right = (style.widest(side) + 0.2 for side in (names[:on_the_left], names[on_the_left:]))
    axes = style.new_axes(
        _WIDTH, _LINE * (_ABOVE_THE_SCALE + bottom), left=left, below=0.05, right=right
    )
    last = max(count, 1 + part.critical_difference)
    axes.set(xlim=(1, last), ylim=(bottom, -_ABOVE_THE_SCALE), yticks=[])
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set(visible=True, position=("data", 0), bounds=(1, count))
    axes.xaxis.tick_top()
    axes.set_xticks(
        [r for r in MaxNLocator(10, integer=True).tick_values(1, count) if 1 <= r <= count]
    )

    thin: dict[str, Any] = {"color": INK, "linewidth": 0.8, "clip_on": False}
    axes.plot([1, 1 + part.critical_difference], [-2, -2], marker="|", **thin)
    axes.text(
        1, -2.4, f"Critical difference: {part.critical_difference:.2f}", size=style.SMALL_TEXT
    )
    for place, (name, rank) in enumerate(zip(names, part.ranks, strict=True)):
        leftward = place < on_the_left
        edge, line = (1, place) if leftward else (last, count - 1 - place)
        axes.plot([rank, rank, edge], [0, first_line + line, first_line + line], **thin)
        axes.annotate(
            name,
            (edge, first_line + line),
            xytext=(-4 if leftward else 4, 0),
            textcoords="offset points",
            ha="right" if leftward else "left",
            va="center",
            size=style.SMALL_TEXT,
            annotation_clip=False,
        )
    for place, ends in enumerate(part.ties):
        x, y = [part.ranks[end] for end in ends], [0.6 + _BETWEEN_BARS * place] * 2
        axes.plot(x, y, color=COLOURS[0], linewidth=3, marker="s", markersize=2, clip_on=False)
    return style.figure_of(axes)

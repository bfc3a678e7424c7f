"""A figure of what `explain` returns."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from automl_core.errors import InputError
from automl_core.report.figures import style
from automl_core.report.figures.ranges import labelled_rows
from automl_core.report.figures.style import COLOURS, GREY


def plot_explanation(contributions: pd.DataFrame | pd.Series, top: int = 12) -> Figure:
    """The `top` columns of an explanation: bars for one row, or a dot a row for several.

    Red raises the probability and blue lowers it. The other columns are summed in a last line.
    Returns a matplotlib `Figure`, to keep with `savefig`.
    """
    frame = contributions.to_frame().T if isinstance(contributions, pd.Series) else contributions
    if not isinstance(frame, pd.DataFrame) or frame.select_dtypes("number").shape != frame.shape:
        raise InputError("plot_explanation takes what explain(X) returns, or some of its rows.")
    if frame.empty or top < 1:
        raise InputError("There is nothing to plot. Give at least one row, and a top of 1 or more.")
    order = np.argsort(-frame.abs().mean().to_numpy(), kind="stable")
    names, values = [str(name) for name in frame.columns[order]], frame.to_numpy(float)[:, order]
    if len(names) > top + 1:
        names = [*names[:top], f"{len(names) - top:,} other columns"]
        values = np.c_[values[:, :top], values[:, top:].sum(axis=1)]
    title = "Contribution to the probability"
    if len(values) == 1 and (start := contributions.attrs.get("baseline")) is not None:
        title += f", from {start:.3f} to {start + values.sum():.3f}"

    with style.house_style():
        fonts, _ = style.fonts_for(style.figure_of(labelled_rows(names, title)))
    with style.house_style(fonts):
        axes, places = labelled_rows(names, title), np.arange(len(names))
        colours = np.where(values > 0, COLOURS[1], COLOURS[0]).ravel().tolist()
        if len(values) == 1:
            axes.barh(places, values[0], height=0.7, color=colours)
        else:  # Each row has its own height within a line, so that equal dots do not hide others.
            heights = places + np.linspace(-0.25, 0.25, len(values))[:, None]
            axes.scatter(values.ravel(), heights.ravel(), s=9, c=colours, alpha=0.7, linewidths=0)
        axes.axvline(0, color=GREY, linewidth=0.8)
    return style.figure_of(axes)

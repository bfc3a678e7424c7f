"""What the networks show in the report. Rows are named only by their class, never by a cell."""

from collections.abc import Mapping, Sequence

import numpy as np

from automl_core import Panel

_ROWS_SHOWN = 50
_COLUMNS_SHOWN = 60


def rows_to_show(y: np.ndarray) -> np.ndarray:
    """Fifty row numbers, shared evenly among the classes and grouped by class."""
    by_class = np.argsort(y, kind="stable")
    rank_in_class = np.arange(len(y)) - np.searchsorted(y[by_class], y[by_class])
    return by_class[np.sort(np.argsort(rank_in_class, kind="stable")[:_ROWS_SHOWN])]


def curve_panel(curves: np.ndarray, best_epoch: int) -> Panel:
    curves = curves[np.isfinite(curves).all(axis=1)]
    return Panel(
        title="Training curves",
        kind="lines",
        values=curves.tolist(),
        rows=[str(epoch + 1) for epoch in range(len(curves))],
        columns=["training", "validation"][: curves.shape[1]],
        row_title="Epoch",
        caption=f"Cross-entropy in one fold. All folds keep the weights of epoch {best_epoch}.",
    )


def map_panels(
    maps: Mapping[str, np.ndarray], labels: Sequence[str], names: Sequence[str]
) -> list[Panel]:
    """Panels for `FittedNetwork.inspect`'s arrays. A wide table shows its heaviest columns."""
    weights = maps.get("importance", maps.get("attention"))
    if weights is None:
        return []
    means = weights.mean(axis=0)
    heaviest = np.argsort(-means, kind="stable")[:_COLUMNS_SHOWN]
    columns = np.sort(heaviest)

    def heatmap(title: str, values: np.ndarray, caption: str) -> Panel:
        return Panel(
            title=title,
            kind="heatmap",
            values=values[:, columns].tolist(),
            rows=labels,
            columns=[names[column] for column in columns],
            row_title="Held-out rows, by class",
            caption=caption,
        )

    if "attention" in maps:
        return [heatmap("Spatial attention", weights, "The weight, 0 to 1, of each row's columns.")]
    masks = [
        heatmap(f"Mask of step {step}", mask, "How this step shares its attention among columns.")
        for step, mask in enumerate(maps["masks"].swapaxes(0, 1), start=1)
    ]
    importance = Panel(
        title="Mask importance",
        kind="table",
        values=means[heaviest, None].tolist(),
        rows=[names[column] for column in heaviest],
        columns=["importance"],
        row_title="Column",
        caption="The masks of the rows shown, weighted by each step's part in the decision.",
    )
    return [*masks, importance]

"""The chart of mean held-out score against time."""

from pathlib import Path

import pandas as pd
from matplotlib import rc_context
from matplotlib.figure import Figure

TITLES = {"gmean": "G-mean", "f1": "F1", "auc": "AUC", "map": "mAP"}
PEERS = {"autogluon": "AutoGluon", "flaml": "FLAML", "balanced_forest": "Balanced random forest"}


def draw_chart(cells: pd.DataFrame, metrics: list[str], peers: list[str], path: Path) -> None:
    systems = cells.groupby("system", sort=False)
    points = systems[metrics].mean().join(systems["seconds"].median())
    ours = points.drop(index=peers).sort_values("seconds")
    figure = Figure(figsize=(10, 2.9), layout="constrained")
    for axes, metric in zip(figure.subplots(1, len(metrics)), metrics, strict=True):
        axes.plot(ours["seconds"], ours[metric], "o-", label="imbalanced-automl")
        for peer, marker in zip(peers, "sD^", strict=False):
            axes.plot(*points.loc[peer, ["seconds", metric]], marker, label=PEERS[peer])
        axes.set(title=TITLES[metric], xscale="log", xlabel="seconds")
        axes.set_xticks([1, 6, 10, 30, 60], ["1", "6", "10", "30", "60"])
        axes.minorticks_off()
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "chart"}):
        figure.savefig(path, metadata={"Date": None})

"""Held-out scores of the product beside its peers, on the same splits. Every cell is cached."""

from pathlib import Path

import click
import numpy as np
import pandas as pd

from benchmarks import suite
from benchmarks.chart import draw_chart
from benchmarks.ours import our_scores
from benchmarks.peers import INSTALLS, run_peer
from benchmarks.thresholds import tuned_weights

METRICS = ["gmean", "f1", "auc", "map"]
PEER_SECONDS = 60
# One test row of a class this small moves G-mean between 0 and 0.5.
FEWEST_ROWS_FOR_GMEAN = 6


def peer_scores(peer: str, split: suite.Split, seconds: float = PEER_SECONDS) -> dict[str, float]:
    """G-mean and F1 each get thresholds of their own, as ours do."""
    y = pd.read_csv(split.test)[suite.TARGET].to_numpy()
    result = run_peer(peer, split, seconds)
    proba, validation = result.pop("proba"), (result.pop("valid_y"), result.pop("valid_proba"))
    decided = {
        metric.__name__: metric(y, (proba * tuned_weights(*validation, metric)).argmax(axis=1))
        for metric in (suite.gmean, suite.f1)
    }
    return decided | suite.ranking_scores(y, proba) | {k: float(v) for k, v in result.items()}


def differences(cells: pd.DataFrame, peers: list[str]) -> pd.DataFrame:
    """Each of our budgets less the best peer for each metric, with the paired standard error."""
    found = {}
    for metric in METRICS:
        scores = cells.pivot(index="table", columns="system", values=metric).dropna()
        best = scores[peers].mean().idxmax()
        gaps = scores.drop(columns=peers).sub(scores[best], axis=0)
        found[f"{metric} - {best}"] = gaps.apply(lambda d: f"{d.mean():+.4f} ± {d.sem():.4f}")
    return pd.DataFrame(found)


def report(cells: pd.DataFrame, peers: list[str]) -> None:
    systems = cells.groupby("system", sort=False)
    timings = [name for name in ("seconds", "row_ms", "batch_seconds") if name in cells]
    overall = systems[METRICS].mean().join(systems[timings].median())
    print("Mean scores and median times", overall.round(4).to_string(), sep="\n", end="\n\n")
    if peers and len(peers) < len(overall):
        print(differences(cells, peers).to_string(), end="\n\n")
    for column in (*METRICS, "seconds"):
        table = cells.pivot_table(column, "table", "system", sort=False)
        print(column, table.round(3).to_string(), sep="\n", end="\n\n")


@click.command(help=__doc__)
@click.option("--suite", "folder", type=Path, default=suite.TABLES, help="A folder of tables.")
@click.option("--tables", help="Comma-separated names.  [default: all]")
@click.option("--seed", type=int, default=9, show_default=True, help="The split's seed.")
@click.option("--time", "budgets", type=float, multiple=True, default=(6, 30))
@click.option("--peers", default=",".join(INSTALLS), show_default=True, help="Or '' for none.")
@click.option("--peer-time", type=float, default=PEER_SECONDS, show_default=True)
@click.option("--random-search", is_flag=True, help="Also run with random search for TPE.")
@click.option("--label", default="automl", help="Names our cached cells; change it to rerun.")
@click.option("--chart", type=Path, help="Draw score against time here.")
def main(folder, tables, seed, budgets, peers, peer_time, random_search, label, chart) -> None:
    peers = peers.split(",") if peers else []
    variants = {label: ()}
    if random_search:
        variants[f"{label}-random"] = ("--space", Path(__file__).with_name("random_search.toml"))
    cells = []
    for name in tables.split(",") if tables else suite.table_names(folder):
        split = suite.split_table(folder, name, seed)
        scores = {peer: peer_scores(peer, split, peer_time) for peer in peers}
        for variant, options in variants.items():
            for seconds in budgets:
                cell = f"compare/{name}-{seed}-{variant}-{seconds:g}"
                main_run = seconds == 30 and not options  # It is timed, and teaches the students.
                keep = suite.CACHE / "teachers" / f"{name}-{seed}" if main_run else None
                arguments = (split, ("--time", seconds, *options), main_run, keep)
                scores[f"{variant} {seconds:g} s"] = suite.cached(cell, our_scores, *arguments)
        steady = pd.read_csv(split.test)[suite.TARGET].value_counts().min() >= FEWEST_ROWS_FOR_GMEAN
        blank = {} if steady else {"gmean": np.nan}
        cells += [{"table": name, "system": system, **s, **blank} for system, s in scores.items()]
    report(pd.DataFrame(cells), peers)
    if chart:
        draw_chart(pd.DataFrame(cells), METRICS, peers, chart)


if __name__ == "__main__":
    main()

"""Tables with text: held-out scores, a million texts, and prediction beside AutoGluon."""

import tempfile
import time
from pathlib import Path

import click
import joblib
import pandas as pd

from benchmarks import suite, synthetic
from benchmarks.latency import BATCH_ROWS, prediction_times
from benchmarks.memory import measured
from benchmarks.ours import AUTOML, held_out
from benchmarks.peers import run_peer
from benchmarks.scale import stored

TABLES = "sms_spam,clothing_reviews,osha_injuries,basket_fraud"
MILLION, MILLION_SECONDS = 1_000_000, 120
PEER, PEER_SECONDS = "autogluon_medium", 60
PEER_ROWS = 10_000  # The peer's speed of prediction needs no more training.


def ours(split: suite.Split, options: tuple, latency: bool = False) -> dict:
    X, y = held_out(split)
    with tempfile.TemporaryDirectory() as scratch:
        run = Path(scratch, "run")
        search = (AUTOML, "search", split.train, "--target", suite.TARGET, "--out", run)
        found = measured(*search, *options)
        predict = joblib.load(run / "pipeline.joblib").predict_proba
    started = time.perf_counter()
    proba = predict(X)
    found["rows_a_second"] = len(X) / (time.perf_counter() - started)
    found |= suite.ranking_scores(y, proba)
    return found | (prediction_times(predict, X) if latency else {})


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.option("--suite", "folder", type=Path, required=True, help="A folder of tables.")
@click.option("--tables", default=TABLES, show_default=True)
@click.option("--seed", type=int, default=9, show_default=True, help="The split's seed.")
@click.option("--time", "budgets", type=float, multiple=True, default=(10, 30))
@click.option("--features", help="As for automl search.")
@click.option("--peer/--no-peer", "with_peer", default=True, help="AutoGluon's medium preset.")
@click.option("--label", default="automl", help="Names our cached cells; change it to rerun.")
def scores(folder, tables, seed, budgets, features, with_peer, label) -> None:
    cells = {}
    for name in tables.split(","):
        split = suite.split_table(folder, name, seed)
        for seconds in budgets:
            options = ("--time", seconds, *(("--features", features) if features else ()))
            cell = f"text/{name}-{seed}-{label}-{features}-{seconds:g}"
            cells[f"ours {seconds:g} s", name] = suite.cached(cell, ours, split, options)
        if with_peer:
            peer = run_peer(PEER, split, PEER_SECONDS)
            scored = suite.ranking_scores(held_out(split)[1], peer["proba"])
            cells[PEER, name] = {"seconds": float(peer["seconds"]), **scored}
    table = pd.DataFrame(cells).T.sort_index(level=0, sort_remaining=False)
    print(table.round(4), table.groupby(level=0).mean().round(4), sep="\n\n")


@main.command()
@click.option("--label", default="automl", help="Names our cached cells; change it to rerun.")
def million(label) -> None:
    tall = stored("texts", lambda: synthetic.short_texts(MILLION + BATCH_ROWS), BATCH_ROWS)
    options = ("--time", MILLION_SECONDS)
    print("ours", suite.cached(f"text/million-{label}", ours, tall, options, True))
    few = stored("few-texts", lambda: synthetic.short_texts(PEER_ROWS + BATCH_ROWS), BATCH_ROWS)
    peer = run_peer(PEER, few, PEER_SECONDS)
    print(PEER, {name: float(value) for name, value in peer.items() if not value.ndim})


if __name__ == "__main__":
    main()

"""Tables of events: what history gains, and whether the printed score is the later quarter's.

The suite is a folder with a `manifest.json` and a `NAME.csv.gz` for each table. The last quarter by
time is the test, and training ends one label delay before it. Every cell is cached.
"""

import json
import shutil
from itertools import product
from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score, roc_auc_score

from benchmarks.ours import automl, held_out
from benchmarks.peers import run_peer
from benchmarks.suite import CACHE, TARGET, Split, cached, ranking_scores

WAYS = ("history", "plain", "plain-categorical", "ordered", "ordered-categorical")
PEERS = ("autogluon", "flaml_by_time")
_MONEY_TABLE, _AMOUNT, _REVIEW_COST, _REVIEWS_A_DAY = "handbook_fraud", "TX_AMOUNT", 10, 100


def split(suite: Path, name: str, about: dict[str, Any], folder: Path, share: float) -> None:
    """Write `train`, `between` (the rows of the label delay) and `test` as Parquet."""
    if (folder / "test.parquet").exists():
        return
    table = pd.read_csv(suite / f"{name}.csv.gz", parse_dates=[about["order"]])
    table = table.sort_values(about["order"], kind="stable").head(round(share * len(table)))
    time = table[about["order"]]
    cut = time.quantile(0.75)
    ripe = time < cut - pd.Timedelta(about["label_delay"].replace("d", "D"))
    folder.mkdir(parents=True, exist_ok=True)
    for part, rows in (("train", ripe), ("between", ~ripe & (time < cut)), ("test", time >= cut)):
        table[rows].to_parquet(folder / f"{part}.parquet", index=False)


def options_of(way: str, about: dict[str, Any]) -> list[str]:
    options = ["--target", about["target"]]
    if not way.startswith("plain"):
        options += ["--order", about["order"], "--gap", about["label_delay"]]
    for entity in about["entities"]:
        options += ["--entity", entity] * (way == "history")
        options += ["--categorical", entity] * way.endswith("categorical")
    return options


def measure(way: str, about: dict[str, Any], folder: Path, budget: float) -> dict[str, Any]:
    run, scored, test = folder / way, folder / f"{way}.csv", folder / "test.parquet"
    shutil.rmtree(run, ignore_errors=True)
    scored.unlink(missing_ok=True)
    options = options_of(way, about)
    seconds = automl("search", folder / "train.parquet", "--out", run, *options, "--time", budget)
    history = ["--history", folder / "between.parquet"] * (way == "history")
    automl("predict", run, test, "--out", scored, *history)
    y, proba = pd.read_parquet(test)[about["target"]], pd.read_csv(scored)["p_1"]
    summary = json.loads((run / "summary.json").read_text())
    printed, later = summary["estimate"]["map"], average_precision_score(y, proba)
    return {
        "later_map": later,
        "later_auc": roc_auc_score(y, proba),
        "printed": printed["value"],
        "low": printed["low"],
        "high": printed["high"],
        "holds": bool(printed["low"] <= later <= printed["high"]),
        "factor": max(later / printed["value"], printed["value"] / later),
        "order": summary["settings"]["order"],
        "trials": summary["trials"]["complete"],
        "seconds": seconds,
    }


def measure_peer(peer: str, about: dict[str, Any], folder: Path, budget: float) -> dict[str, Any]:
    own = Split(folder)
    for path in (own.train, own.test):
        rows = pd.read_parquet(path.with_suffix(".parquet"))
        rows.rename(columns={about["target"]: TARGET}).to_csv(path, index=False)
    found, y = run_peer(peer, own, budget, about["order"]), held_out(own)[1]
    scores = ranking_scores(y, found["proba"])
    return {
        "later_map": scores["map"],
        "later_auc": scores["auc"],
        "seconds": float(found["seconds"]),
    }


def total_costs(about: dict[str, Any], folder: Path) -> dict[str, float]:
    """Reviews plus missed amounts in the later quarter, when each day's list is reviewed."""
    test, priced = pd.read_parquet(folder / "test.parquet"), folder / "money"
    shutil.rmtree(priced, ignore_errors=True)
    money = ("--miss-cost", _AMOUNT, "--review-cost", _REVIEW_COST)
    automl("retune", folder / "history", "--out", priced, *money)
    losses = (test[_AMOUNT] * test[about["target"]]).to_numpy()
    costs = {"no reviews": losses.sum()}
    for ranking, run in (("probability", folder / "history"), ("expected loss", priced)):
        listed = folder / "listed.csv"
        listed.unlink(missing_ok=True)
        daily = ("--per", "day", "--top", _REVIEWS_A_DAY, "--out", listed)
        automl(
            "audit", run, folder / "test.parquet", "--history", folder / "between.parquet", *daily
        )
        lists = {ranking: (table := pd.read_csv(listed))}
        if "pays" in table:
            lists["expected loss, where it pays"] = table[table["pays"]]
        for name, rows in lists.items():
            costs[name] = _REVIEW_COST * len(rows) + np.delete(losses, rows["row"] - 1).sum()
    return costs


@click.command(help=__doc__)
@click.option("--suite", "folder", type=Path, required=True, help="A folder of tables.")
@click.option("--ways", default=",".join(WAYS + PEERS), show_default=True)
@click.option("--first", "share", type=float, default=1, help="Use only this share, by time.")
@click.option("--tables", help="Comma-separated names.  [default: all tables of events]")
@click.option("--time", "seconds", type=float, default=60, show_default=True)
@click.option("--money", is_flag=True, help="Add the cost of daily reviews.")
def main(folder, ways, share, tables, seconds, money) -> None:
    manifest = json.loads((folder / "manifest.json").read_text())
    events = [name for name, about in manifest.items() if about["kind"] == "events"]
    cells, results = f"events/{share:g}-{seconds:g}", []
    for way, name in product(ways.split(","), tables.split(",") if tables else events):
        about, own = manifest[name], CACHE / cells / name
        split(folder, name, about, own, share)
        run = measure_peer if way in PEERS else measure
        found = cached(f"{cells}/{name}/{way}", run, way, about, own, seconds)
        results.append({"way": way, "table": name, **found})
    table = pd.DataFrame(results)
    print(table.round(3).to_string(index=False))
    print(table.groupby("way", sort=False)["later_map"].mean().round(3).to_string())
    if money:
        own = CACHE / cells / _MONEY_TABLE
        print(cached(f"{cells}/money", total_costs, manifest[_MONEY_TABLE], own))


if __name__ == "__main__":
    main()

"""Millions of rows, thousands of columns, many levels, many classes, and a Dask cluster."""

import tempfile
import time
from pathlib import Path

import click
import joblib
import lightgbm
import pandas as pd
import pyarrow
import pyarrow.csv
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from automl_core import AutoMLClassifier
from benchmarks import suite, synthetic
from benchmarks.memory import measured
from benchmarks.ours import AUTOML, held_out
from benchmarks.peers import run_peer
from benchmarks.suite import TARGET

TALL_ROWS, TALL_TEST_ROWS = 5_000_000, 1_000_000
SHAPES = {
    "wide": lambda: synthetic.numeric(6_667, 5_000, share=0.1),
    "levels": lambda: synthetic.many_levels(600_000, 100_000),
    "classes": lambda: synthetic.many_classes(30_000, 100),
}


def stored(name: str, make, test_rows: int | None = None) -> suite.Split:
    split = suite.Split(suite.CACHE / "splits" / name)
    if not split.test.exists():
        table = pyarrow.Table.from_pandas(make())
        cut = len(table) - (test_rows or len(table) // 4)
        split.folder.mkdir(parents=True, exist_ok=True)
        pyarrow.csv.write_csv(table[:cut], split.train)
        table[:cut].to_pandas().to_parquet(split.train.with_suffix(".parquet"))
        pyarrow.csv.write_csv(table[cut:], split.test)
    return split


def ours(split: suite.Split, data: Path, seconds: float, predict: bool = False) -> dict:
    X, y = held_out(split)
    with tempfile.TemporaryDirectory() as scratch:
        run, out = Path(scratch, "run"), Path(scratch, "predictions.csv")
        found = measured(
            AUTOML, "search", data, "--target", TARGET, "--time", seconds, "--out", run
        )
        found |= suite.ranking_scores(y, joblib.load(run / "pipeline.joblib").predict_proba(X))
        if predict:
            found["predict"] = measured(AUTOML, "predict", run, data, "--out", out)
    return found


def plain_models(split: suite.Split) -> dict:
    """The AUC of default LightGBM and of logistic regression, with no time limit."""
    train, (X_test, y_test) = pd.read_csv(split.train), held_out(split)
    y = train.pop(TARGET)
    text = list(train.select_dtypes(exclude="number"))
    levels = {name: pd.CategoricalDtype(train[name].unique()) for name in text}
    encoder = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), text), remainder=StandardScaler()
    )
    models = {
        "lightgbm": lightgbm.LGBMClassifier(verbose=-1),
        "logistic": make_pipeline(encoder, LogisticRegression(max_iter=500)),
    }
    for name, dtype in levels.items():
        train[name] = train[name].astype(dtype)
        X_test[name] = X_test[name].where(X_test[name].isin(dtype.categories)).astype(dtype)
    return {
        name: suite.ranking_scores(y_test, model.fit(train, y).predict_proba(X_test))["auc"]
        for name, model in models.items()
    }


def tall() -> None:
    rows = TALL_ROWS + TALL_TEST_ROWS
    split = stored("tall", lambda: synthetic.numeric(rows, 30, share=0.001), TALL_TEST_ROWS)
    for data in (split.train, split.train.with_suffix(".parquet")):
        cell = f"scale/tall{data.suffix}"
        print(data.name, suite.cached(cell, ours, split, data, 120, data == split.train))
    flaml = run_peer("flaml", split, 240)
    print(
        "flaml", float(flaml["seconds"]), suite.ranking_scores(held_out(split)[1], flaml["proba"])
    )


def cluster_seconds(workers: int) -> dict:
    """A fixed list of trials, on one-core Dask workers."""
    import distributed

    X = synthetic.numeric(20_000, 30)
    y = X.pop(TARGET)
    space = {"models": ["lightgbm"], "samplers": ["none"], "space": {"use": {"search": "random"}}}
    space["space"]["models"] = {"lightgbm": {"rounds": 60, "num_leaves": 31, "crosses": 0}}
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=workers, **options) as cluster:
        start, cpu = time.perf_counter(), time.process_time()
        search = AutoMLClassifier(n_trials=40, client=cluster.scheduler_address, **space).fit(X, y)
        seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
    sent = sum(path.stat().st_size for path in (search.run_ / "trials").iterdir())
    return {"seconds": seconds, "driver_cpu_per_trial": cpu / 40, "bytes_per_trial": sent / 40}


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(["tall", *SHAPES, "cluster"]))
def main(parts) -> None:
    for part in parts or ["tall", *SHAPES, "cluster"]:
        if part == "tall":
            tall()
        elif part == "cluster":
            for workers in (1, 2):
                print(workers, suite.cached(f"scale/cluster-{workers}", cluster_seconds, workers))
        else:
            split = stored(part, SHAPES[part])
            found = suite.cached(f"scale/{part}", ours, split, split.train, 60)
            print(part, found, suite.cached(f"scale/{part}-plain", plain_models, split))


if __name__ == "__main__":
    main()

"""How long history's columns take, for a large table and for one event.

    python -m benchmarks.history_speed [--rows 5000000] [--parts columns,pandas,event,search]

The events are made up: cards, shops and devices over 180 days, with a label delay of 7 days.
"""

import argparse
import math
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from automl_core import AutoMLClassifier
from automl_core.history.fitting import with_history
from automl_core.history.recall import Recall
from automl_core.search.plan import Plan
from automl_core.task.prepare import prepare_task
from automl_core.task.task import Task
from benchmarks.memory import measured
from benchmarks.ours import AUTOML

ENTITIES = {"card": 50, "shop": 500, "device": 25}  # With the events that each has.
OPTIONS = {"order": "when", "gap": "7d", "entity": list(ENTITIES)}
_DAYS, _HISTORY_ROWS, _TRAINING_ROWS, _EVENTS_TIMED = 180, 1_000_000, 200_000, 300


def make_events(rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    seconds = np.sort(rng.integers(0, _DAYS * 86_400, rows))
    ids = {name: rng.integers(0, rows // each, rows) for name, each in ENTITIES.items()}
    stolen = rng.random(rows) < 0.004
    usual = rng.lognormal(3, 1, rows)[ids["card"]]
    since_struck = seconds / 86_400 - rng.uniform(0, 30 * _DAYS, rows)[ids["shop"]]
    return pd.DataFrame(
        {
            "when": pd.Timestamp("2024-01-01") + pd.to_timedelta(seconds, "s"),
            **ids,
            "amount": (usual * rng.lognormal(0, 0.4, rows) * (1 + 5 * stolen)).round(2),
            "label": (stolen | ((since_struck > 0) & (since_struck < 28))).astype(np.int8),
        }
    )


def time_columns(table: pd.DataFrame) -> Task:
    plan = Plan.new({"target": "label", **OPTIONS})
    task = prepare_task(table, plan.settings)
    start = time.perf_counter()
    task = with_history(task, table, plan.settings, plan.history_features())
    print(f"{len(task.schema['recalled'])} columns: {time.perf_counter() - start:.1f} s")
    return task


def time_pandas(table: pd.DataFrame, task: Task) -> None:
    """Only the entities' own windows: counts, sums of amounts and sums of labels.

    That is less than we make. It has no pairings or times since, and is not put back in order.
    """
    assert task.recall is not None
    recall = Recall.from_state(task.recall)
    gap, calls = recall.outline.gap, 0
    timed = table.set_index("when").assign(one=1.0, log=np.arcsinh(table["amount"].to_numpy()))
    start = time.perf_counter()
    for columns, questions in recall.features[0].questions:  # type: ignore[attr-defined]
        wanted: dict[float, set[str]] = {}
        for kind, *arguments in questions if len(columns) == 1 else ():
            if kind in ("count", "against_usual"):
                own = ["one", "log"] if kind == "against_usual" else ["one"]
                wanted.setdefault(arguments[-1], set()).update(own)
            elif kind == "rate":  # The difference of two windows leaves out the gap.
                for length in (gap, gap + arguments[1]):
                    wanted.setdefault(length, set()).update(["one", "label"])
        for length, names in wanted.items():
            window = pd.Timedelta(seconds=length if length < math.inf else 2 * _DAYS * 86_400)
            timed.groupby(columns[0])[sorted(names)].rolling(window, closed="left").sum()
            calls += 1
    print(f"pandas, {calls} calls of groupby().rolling(): {time.perf_counter() - start:.1f} s")


def time_event() -> None:
    table = make_events(_HISTORY_ROWS + _EVENTS_TIMED)
    X, y = table.drop(columns="label"), table["label"]
    early = slice(None, _HISTORY_ROWS, _HISTORY_ROWS // _TRAINING_ROWS)
    search = AutoMLClassifier(models="lightgbm", n_trials=1, **OPTIONS).fit(X[early], y[early])
    pipeline, start = search.pipeline_, time.perf_counter()
    past = pipeline.history(table[:_HISTORY_ROWS])
    print(f"indexing {len(past):,} rows: {time.perf_counter() - start:.1f} s")
    seconds = []
    for row in range(_HISTORY_ROWS, len(table)):
        event, marks = X[row : row + 1], [time.perf_counter()]
        pipeline.predict_proba(event, history=past)
        marks.append(time.perf_counter())
        past.add(event)
        seconds.append(np.diff([*marks, time.perf_counter()]))
    for name, each in zip(("one prediction", "one add"), np.transpose(seconds) * 1000, strict=True):
        print(f"{name}: median {np.median(each):.1f} ms, 95% under {np.quantile(each, 0.95):.1f}")


def time_search(table: pd.DataFrame, seconds: int, cluster: str | None) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch, "events.parquet")
        table.to_parquet(data)
        command = [AUTOML, "search", data, "--target", "label", "--out", Path(scratch, "run")]
        command += ["--order", "when", "--gap", "7d", "--time", seconds]
        command += [part for name in ENTITIES for part in ("--entity", name)]
        command += ["--cluster", cluster] if cluster else []
        print(measured(*command))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--parts", default="columns,pandas,event,search")
    parser.add_argument("--time", type=int, default=180)
    parser.add_argument("--cluster")
    given = parser.parse_args()
    parts = given.parts.split(",")
    if {"columns", "pandas"} & set(parts):
        task = time_columns(table := make_events(given.rows))
        if "pandas" in parts:
            time_pandas(table, task)
        del task, table
    if "event" in parts:
        time_event()
    if "search" in parts:
        time_search(make_events(given.rows), given.time, given.cluster)


if __name__ == "__main__":
    main()

"""Time every command, its Python twin and every component, at one size and at ten times the rows.

Fixed trials keep the work equal, so a ratio far above ten shows a step that scales badly.
"""

import tempfile
from pathlib import Path

import click
import joblib
import pandas as pd

from automl_core import AutoMLClassifier, audit_rows
from automl_core.components.registry import Registry
from benchmarks import suite, synthetic
from benchmarks.latency import timed
from benchmarks.memory import measured
from benchmarks.ours import AUTOML
from benchmarks.suite import TARGET

SHAPES = {
    "small": (300, lambda rows: synthetic.numeric(rows, 12, share=0.15)),
    "tall": (20_000, lambda rows: synthetic.numeric(rows, 30, share=0.02)),
    "wide": (200, lambda rows: synthetic.numeric(rows, 1_000, share=0.1)),
    "levels": (4_000, lambda rows: synthetic.many_levels(rows, rows // 6)),
}
TRIALS, DISTIL_SECONDS = 2, 10


def interfaces(shape: str, rows: int) -> dict[str, dict]:
    table = SHAPES[shape][1](rows)
    with tempfile.TemporaryDirectory() as scratch:
        data, run, small = (Path(scratch, name) for name in ("data.csv", "run", "small"))
        table.to_csv(data, index=False)
        commands = {
            "search": (data, "--target", TARGET, "--trials", TRIALS, "--out", run),
            "resume": (run, "--trials", 1),
            "retune": (run, "--metric", "f1", "--out", Path(scratch, "f1")),
            "leaderboard": (run, "--by", "model"),
            "predict": (run, data),
            "evaluate": (run, data),
            "audit": (run, data),
            "drift": (run, data),
            "report": (run,),
            "distil": (run, "--out", small, "--time", DISTIL_SECONDS),
            "export": (small, "--out", Path(scratch, "model.onnx")),
        }
        found = {name: measured(AUTOML, name, *arguments) for name, arguments in commands.items()}
        X, y = table.drop(columns=TARGET), table[TARGET]
        search, pipeline = AutoMLClassifier(n_trials=TRIALS), joblib.load(run / "pipeline.joblib")
        pipeline.predict(X[:1])  # The commands show what importing the models costs.
        calls = {
            "fit": lambda: search.fit(X, y),
            "retune()": lambda: search.retune(metric="f1"),
            "predict()": lambda: pipeline.predict(X),
            "predict(one row)": lambda: pipeline.predict(X[:1]),
            "explain(20 rows)": lambda: pipeline.explain(X[:20]),
            "evaluate()": lambda: pipeline.evaluate(X, y),
            "audit_rows()": lambda: audit_rows(pipeline, X),
            "drift()": lambda: pipeline.drift(X),
        }
        return found | {name: {"seconds": timed(call)} for name, call in calls.items()}


def components(shape: str, rows: int) -> dict[str, dict]:
    """Each model with no sampler, and each sampler around LightGBM: a search's first turns."""
    X = SHAPES[shape][1](rows)
    y = X.pop(TARGET)
    pairs = sum(kind != "metric" for kind, _ in Registry.discover().entries) - 1
    trials = AutoMLClassifier(n_trials=pairs, blend=False).fit(X, y).leaderboard_
    return {
        row.model if row.sampler == "none" else row.sampler: {
            "seconds": row.seconds if row.status == "complete" else None
        }
        for row in trials.sort_values("trial").itertuples()
    }


@click.command(help=__doc__)
@click.option("--shapes", default=",".join(SHAPES), show_default=True)
@click.option("--components/--no-components", "with_components", default=True)
def main(shapes, with_components) -> None:
    parts = [interfaces, components] if with_components else [interfaces]
    for shape in shapes.split(","):
        sizes = {}
        for size, rows in (("1x", SHAPES[shape][0]), ("10x", 10 * SHAPES[shape][0])):
            cells = {}
            for part in parts:
                cells |= suite.cached(f"timing/{shape}-{rows}-{part.__name__}", part, shape, rows)
            sizes[size] = pd.DataFrame.from_dict(cells, orient="index")
        table = pd.concat(sizes, axis=1)
        table["time", "ratio"] = table["10x", "seconds"] / table["1x", "seconds"]
        print(f"\n{shape}, from {SHAPES[shape][0]:,} rows", table.round(3).to_string(), sep="\n")


if __name__ == "__main__":
    main()

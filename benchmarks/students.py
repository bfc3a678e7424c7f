"""Students beside their teachers and FLAML: held-out scores, prediction times, exported graphs.

Every cell is cached. `student` is the one that `distil` keeps; it chose from `mlp` and `lightgbm`.
"""

import subprocess
import tempfile
import warnings
from pathlib import Path

import click
import joblib
import numpy as np
import onnxruntime
import pandas as pd

from benchmarks import suite, synthetic
from benchmarks.compare import FEWEST_ROWS_FOR_GMEAN, METRICS, peer_scores
from benchmarks.latency import prediction_times
from benchmarks.ours import automl, held_out, search
from benchmarks.peers import environment

SHARE_SPOILT = 0.05
LONG_ROWS, LONG_COLUMNS = 5_000_000, 30


def scores(run: Path, split: suite.Split, scratch: Path, *retune: object) -> dict[str, float]:
    """Of the run's pipeline, or of the one that the options `retune` pick from it."""
    X, y = held_out(split)
    automl("retune", run, "--out", scratch / "f1", "--metric", "f1", *retune)
    if retune:
        automl("retune", run, "--out", scratch / "one", *retune)
        run = scratch / "one"
    pipeline, for_f1 = (joblib.load(each / "pipeline.joblib") for each in (run, scratch / "f1"))
    proba = pipeline.predict_proba(X)
    found = {
        "gmean": suite.gmean(y, pipeline.decide(proba)),
        "f1": suite.f1(y, for_f1.predict(X)),
        **suite.ranking_scores(y, proba),
        **prediction_times(pipeline.predict_proba, X),
    }
    return found | (graph_figures(run, X, scratch) if retune else {})


def graph_figures(run: Path, X: pd.DataFrame, scratch: Path) -> dict[str, float]:
    """On the test rows, with gaps in every column and unseen levels in every category."""
    model, rows, out = (scratch / name for name in ("model.onnx", "rows.npz", "graph.npz"))
    automl("export", run, "--out", model)
    rng, spoilt, feed = np.random.default_rng(0), X.astype(object), {}
    for each in onnxruntime.InferenceSession(model).get_inputs():
        cells = X[each.name].astype(object).mask(rng.random(len(X)) < SHARE_SPOILT)
        if each.type == "tensor(string)":
            cells = cells.mask(rng.random(len(X)) < SHARE_SPOILT, "never seen")
            feed[each.name] = cells.fillna("").to_numpy(str)
        elif each.type == "tensor(double)":
            feed[each.name] = (
                (pd.to_datetime(cells) - pd.Timestamp(0)).dt.total_seconds().to_numpy()
            )
        else:
            feed[each.name] = cells.to_numpy(np.float32)
        spoilt[each.name] = cells
    np.savez(rows, **{name: cells[:, None] for name, cells in feed.items()})
    python = environment("onnxruntime", ["onnxruntime"])
    script = Path(__file__).with_name("graph_alone.py")
    subprocess.run([python, "-I", script, model, rows, out], check=True)

    pipeline, graph = joblib.load(run / "pipeline.joblib"), np.load(out)
    with warnings.catch_warnings(action="ignore"):
        proba = pipeline.predict_proba(spoilt.infer_objects())
    return {
        "graph_error": float(np.abs(graph["proba"] - proba).max()),
        "graph_labels_differ": int((graph["label"] != pipeline.decide(proba)).sum()),
        "graph_row_ms": float(graph["row_ms"]),
    }


def measure(teacher: Path, split: suite.Split, seconds: float) -> dict[str, dict[str, float]]:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        spent = automl("distil", teacher, "--out", scratch / "small", "--time", seconds)
        board = pd.read_csv(scratch / "small" / "leaderboard.csv")
        found = {"teacher": scores(teacher, split, scratch / "teacher")}
        for kind, trial in zip(board["model"], board["trial"], strict=True):
            found[kind] = scores(scratch / "small", split, scratch / kind, "--trial", trial)
        (kept,) = joblib.load(scratch / "small" / "pipeline.joblib").state.members
        return found | {"student": found[kept.model] | {"seconds": spent}}


def long_file_seconds() -> float:
    """`automl predict` with a network student, from Parquet to CSV."""
    with tempfile.TemporaryDirectory() as name:
        train, new, run, small = (
            Path(name, each) for each in ("a.csv", "b.parquet", "run", "small")
        )
        synthetic.numeric(5_000, LONG_COLUMNS).to_csv(train, index=False)
        synthetic.numeric(LONG_ROWS, LONG_COLUMNS, seed=1).to_parquet(new)
        search(train, run, "--trials", 1)
        automl("distil", run, "--out", small, "--model", "mlp", "--time", 5)
        return automl("predict", small, new, "--out", Path(name, "out.csv"))


def report(cells: pd.DataFrame) -> None:
    systems = cells.groupby("system", sort=False)
    medians = systems[["row_ms", "batch_seconds", "graph_row_ms", "seconds"]].median()
    worst = (
        systems[["graph_error", "graph_labels_differ", "graph_row_ms"]].max().add_prefix("most_")
    )
    print("Mean scores and median times", systems[METRICS].mean().join(medians).round(4), sep="\n")
    print(worst.dropna(), end="\n\n")
    for column in (*METRICS, "batch_seconds"):
        table = cells.pivot_table(column, "table", "system", sort=False)
        lost = table["teacher"] - table["student"]
        print(f"{column}: teacher less student {lost.mean():+.4f} ± {lost.sem():.4f}")
        print(table.round(3).to_string(), end="\n\n")


@click.command(help=__doc__)
@click.option("--suite", "folder", type=Path, default=suite.TABLES, help="A folder of tables.")
@click.option("--tables", help="Comma-separated names.  [default: all]")
@click.option("--seed", type=int, default=9, show_default=True, help="The split's seed.")
@click.option(
    "--runs",
    type=Path,
    default=suite.CACHE / "teachers",
    help="Holds the teachers' runs, each as TABLE-SEED. Missing ones are searched for 30 s.",
)
@click.option("--time", "seconds", type=float, default=60, show_default=True, help="For distil.")
@click.option("--flaml/--no-flaml", "with_flaml", default=True)
@click.option("--long-file", is_flag=True, help="Only time predict on 5 million rows.")
@click.option("--label", default="automl", help="Names our cached cells; change it to rerun.")
def main(folder, tables, seed, runs, seconds, with_flaml, long_file, label) -> None:
    if long_file:
        spent = suite.cached(f"students/long-file-{label}", long_file_seconds)
        print(f"{LONG_ROWS:,} x {LONG_COLUMNS} from Parquet: {spent:.1f} s")
        return
    cells = []
    for name in tables.split(",") if tables else suite.table_names(folder):
        split, teacher = suite.split_table(folder, name, seed), runs / f"{name}-{seed}"
        if not teacher.exists():
            search(split.train, teacher, "--time", 30)
        cell = f"students/{name}-{seed}-{label}-{seconds:g}"
        found = suite.cached(cell, measure, teacher, split, seconds)
        found |= {"flaml": peer_scores("flaml", split)} if with_flaml else {}
        steady = np.bincount(held_out(split)[1]).min() >= FEWEST_ROWS_FOR_GMEAN
        blank = {} if steady else {"gmean": np.nan}
        cells += [{"table": name, "system": system, **s, **blank} for system, s in found.items()]
    with pd.option_context("display.width", 200, "display.max_columns", None):
        report(pd.DataFrame(cells))


if __name__ == "__main__":
    main()

"""Run the product on a split, as a user would, and cache what it predicts."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import joblib
import numpy as np
import pandas as pd

from benchmarks.latency import prediction_times
from benchmarks.suite import TARGET, Split, f1, gmean, ranking_scores

AUTOML = Path(sys.executable).with_name("automl")


def automl(*arguments: object) -> float:
    """Run the command, and return the seconds that the whole process took."""
    start = time.perf_counter()
    done = subprocess.run([AUTOML, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr.splitlines()[-1])
    return time.perf_counter() - start


def run_ours(
    split: Split, seconds: float, label: str, options: Sequence[object] = (), latency: bool = False
) -> dict[str, float]:
    """One search for G-mean, and a retune of it to F1. `label` names the cached result."""
    cell = split.folder / f"{label}-{seconds:g}.json"
    if not cell.exists():
        X = pd.read_csv(split.test)
        y = X.pop(TARGET).to_numpy()
        with tempfile.TemporaryDirectory() as scratch:
            run, retuned = Path(scratch, "run"), Path(scratch, "f1")
            search = ("search", split.train, "--target", TARGET, "--time", seconds, *options)
            spent = automl(*search, "--out", run)
            automl("retune", run, "--out", retuned, "--metric", "f1")
            pipeline = joblib.load(run / "pipeline.joblib")
            proba = pipeline.predict_proba(X)
            result = {
                "gmean": gmean(y, pipeline.decide(proba)),
                "f1": f1(y, np.asarray(joblib.load(retuned / "pipeline.joblib").predict(X))),
                **ranking_scores(y, proba),
                "seconds": spent,
                **(prediction_times(pipeline.predict_proba, X) if latency else {}),
            }
        cell.write_text(json.dumps(result))
    return json.loads(cell.read_text())

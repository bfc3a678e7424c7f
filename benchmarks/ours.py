"""Run the product as a user would."""

import shutil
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


def search(data: Path, run: Path, *options: object) -> float:
    return automl("search", data, "--target", TARGET, "--out", run, *options)


def held_out(split: Split) -> tuple[pd.DataFrame, np.ndarray]:
    X = pd.read_csv(split.test)
    return X, X.pop(TARGET).to_numpy()


def our_scores(
    split: Split, options: Sequence[object], latency: bool = False, keep: Path | None = None
) -> dict[str, float]:
    """One search for G-mean, and a retune of it to F1. The run is copied to `keep`, if given."""
    X, y = held_out(split)
    with tempfile.TemporaryDirectory() as scratch:
        run, retuned = Path(scratch, "run"), Path(scratch, "f1")
        spent = search(split.train, run, *options)
        if keep:
            shutil.copytree(run, keep, dirs_exist_ok=True)
        automl("retune", run, "--out", retuned, "--metric", "f1")
        pipeline = joblib.load(run / "pipeline.joblib")
        proba = pipeline.predict_proba(X)
        return {
            "gmean": gmean(y, pipeline.decide(proba)),
            # A retune keeps the blend, so only its rule is needed.
            "f1": f1(y, joblib.load(retuned / "pipeline.joblib").decide(proba)),
            **ranking_scores(y, proba),
            "seconds": spent,
            **(prediction_times(pipeline.predict_proba, X) if latency else {}),
        }

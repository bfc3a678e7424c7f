"""Fit one peer on one split. Runs inside that peer's own environment."""

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.latency import prediction_times
from benchmarks.suite import TARGET, Split


def autogluon(X, y, seconds, scratch, preset="best"):
    from autogluon.tabular import TabularPredictor

    metric = "average_precision" if y.max() == 1 else "log_loss"
    predictor = TabularPredictor(TARGET, eval_metric=metric, path=scratch, verbosity=0).fit(
        X.assign(**{TARGET: y}),
        presets=preset,
        time_limit=seconds,
        dynamic_stacking=False,
        num_stack_levels=0,
    )
    predictor.persist()  # Otherwise every prediction reloads the models from disk.
    return lambda rows: predictor.predict_proba(rows).sort_index(axis=1).to_numpy()


def autogluon_medium(X, y, seconds, scratch):
    """Its stronger preset on text, given a minute."""
    return autogluon(X, y, seconds, scratch, "medium")


def flaml(X, y, seconds, scratch):
    from flaml import AutoML

    search = AutoML()
    metric = "ap" if y.max() == 1 else "log_loss"
    search.fit(X, y, task="classification", metric=metric, time_budget=seconds, verbose=0)
    return search.predict_proba


def balanced_forest(X, y, seconds, scratch):
    from imblearn.ensemble import BalancedRandomForestClassifier
    from sklearn.compose import make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OrdinalEncoder

    codes = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    encoder = make_column_transformer(
        (codes, list(X.select_dtypes(exclude="number"))), remainder="passthrough"
    )
    forest = BalancedRandomForestClassifier(300, n_jobs=os.cpu_count(), random_state=0)
    return make_pipeline(encoder, SimpleImputer(strategy="median"), forest).fit(X, y).predict_proba


def main(peer: str, folder: str, seconds: str, out: str) -> None:
    fit = {f.__name__: f for f in (autogluon, autogluon_medium, flaml, balanced_forest)}[peer]
    split = Split(Path(folder))
    X, test = pd.read_csv(split.train), pd.read_csv(split.test).drop(columns=TARGET)
    y = X.pop(TARGET)
    with tempfile.TemporaryDirectory() as scratch:
        start = time.perf_counter()
        predict = fit(X, y, float(seconds), scratch)
        spent = time.perf_counter() - start
        np.savez(out, proba=predict(test), seconds=spent, **prediction_times(predict, test))


if __name__ == "__main__":
    main(*sys.argv[1:])

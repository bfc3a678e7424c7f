"""Fit one peer on one split. Runs inside that peer's own environment.

Each peer gives two functions. One predicts new rows. The other gives the classes and probabilities
of its validation rows, on which its thresholds are tuned, and is called after the clock stops.
"""

import os
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold

from benchmarks.latency import prediction_times
from benchmarks.suite import TARGET, Split

# Past this many rows, one fold's predictions are plenty to tune a threshold on.
ROWS_FOR_ONE_FOLD = 50_000


def cross_validated(fit, X, y):
    """For a peer that keeps no validation predictions. `fit` gives a function that predicts."""
    folds = list(StratifiedKFold(5, shuffle=True, random_state=0).split(X, y))
    folds = folds[:1] if len(y) > ROWS_FOR_ONE_FOLD else folds
    proba = [fit(X.iloc[train], y.iloc[train])(X.iloc[valid]) for train, valid in folds]
    return y.iloc[np.concatenate([valid for _, valid in folds])], np.vstack(proba)


def autogluon(X, y, seconds, scratch, **options):
    from autogluon.tabular import TabularPredictor

    metric = "average_precision" if y.max() == 1 else "log_loss"
    predictor = TabularPredictor(TARGET, eval_metric=metric, path=scratch, verbosity=0)
    predictor.fit(X.assign(**{TARGET: y}), time_limit=seconds, **options)
    predictor.persist()  # Otherwise every prediction reloads the models from disk.

    def validation():
        best = predictor.model_best
        proba = predictor.predict_proba_multi(models=[best])[best].sort_index(axis=1)
        return y.loc[proba.index], proba.to_numpy()

    return lambda rows: predictor.predict_proba(rows).sort_index(axis=1).to_numpy(), validation


def flaml(X, y, seconds, scratch, **options):
    from flaml import AutoML

    def fit(X, y, **options):
        search = AutoML()
        metric = "ap" if y.max() == 1 else "log_loss"
        search.fit(X, y, task="classification", metric=metric, verbose=0, **options)
        return search

    def refit(X, y):
        best = {search.best_estimator: search.best_config}
        return fit(X, y, estimator_list=list(best), starting_points=best, max_iter=1).predict_proba

    search = fit(X, y, time_budget=seconds, **options)
    return search.predict_proba, partial(cross_validated, refit, X, y)


def balanced_forest(X, y, seconds, scratch):
    from imblearn.ensemble import BalancedRandomForestClassifier
    from sklearn.compose import make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OrdinalEncoder

    def fit(X, y):
        codes = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
        encoder = make_column_transformer(
            (codes, list(X.select_dtypes(exclude="number"))), remainder="passthrough"
        )
        forest = BalancedRandomForestClassifier(300, n_jobs=os.cpu_count(), random_state=0)
        steps = make_pipeline(encoder, SimpleImputer(strategy="median"), forest)
        return steps.fit(X, y).predict_proba

    return fit(X, y), partial(cross_validated, fit, X, y)


PEERS = {
    # In a minute, stacking leaves too little time for the models themselves.
    "autogluon": partial(autogluon, presets="best", dynamic_stacking=False, num_stack_levels=0),
    "autogluon_stacked": partial(autogluon, presets="best"),
    "autogluon_medium": partial(autogluon, presets="medium"),
    "flaml": flaml,
    "flaml_by_time": partial(flaml, split_type="time"),
    "balanced_forest": balanced_forest,
}


def main(peer: str, folder: str, seconds: str, out: str, *dates: str) -> None:
    split, read = Split(Path(folder)), partial(pd.read_csv, parse_dates=list(dates))
    X, test = read(split.train), read(split.test).drop(columns=TARGET)
    y = X.pop(TARGET)
    with tempfile.TemporaryDirectory() as scratch:
        start = time.perf_counter()
        predict, validation = PEERS[peer](X, y, float(seconds), scratch)
        found = {"seconds": time.perf_counter() - start, "proba": predict(test)}
        found["valid_y"], found["valid_proba"] = validation()
        if peer != "autogluon_stacked":  # A stack takes minutes over the timed batch.
            found |= prediction_times(predict, test)
        np.savez(out, **found)


if __name__ == "__main__":
    main(*sys.argv[1:])

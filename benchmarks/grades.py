"""Held-out kappa with `--grades --metric kappa`, against the usual recipe.

That is LightGBM regression on the grade, with cut points tuned on out-of-fold predictions.
"""

from pathlib import Path

import click
import lightgbm
import numpy as np
import pandas as pd
from scipy.optimize import minimize
from sklearn.metrics import cohen_kappa_score
from sklearn.model_selection import StratifiedKFold, train_test_split

from automl_core import AutoMLClassifier
from benchmarks import suite

# In both tables the grades run from the commonest class to the rarest, as the suite codes them.
TABLES = ("health", "hpc")


def kappa(y: np.ndarray, predicted: np.ndarray) -> float:
    return float(cohen_kappa_score(y, predicted, weights="quadratic"))


def usual(X: pd.DataFrame, y: np.ndarray, X_test: pd.DataFrame, seed: int) -> np.ndarray:
    both = pd.concat([X, X_test])
    both = both.astype(dict.fromkeys(both.select_dtypes(exclude="number"), "category"))
    X, X_test = both[: len(X)], both[len(X) :]
    params = {"objective": "regression", "learning_rate": 0.05, "num_threads": 1, "verbosity": -1}
    folds = list(StratifiedKFold(5, shuffle=True, random_state=seed).split(X, y))
    stopping = [lightgbm.early_stopping(50, verbose=False)]
    boosters = lightgbm.cv(
        params, lightgbm.Dataset(X, y), 2000, folds, callbacks=stopping, return_cvbooster=True
    )["cvbooster"]
    held_out = np.empty(len(y))
    for booster, (_, rows) in zip(boosters.boosters, folds, strict=True):
        held_out[rows] = booster.predict(X.iloc[rows])
    start = np.quantile(held_out, np.bincount(y).cumsum()[:-1] / len(y))
    tuned = minimize(
        lambda cuts: -kappa(y, np.searchsorted(np.sort(cuts), held_out)),
        start,
        method="Nelder-Mead",
    )
    return np.searchsorted(np.sort(tuned.x), np.mean(boosters.predict(X_test), axis=0))


def one_split(table: pd.DataFrame, seed: int, trials: int, models: list[str]) -> dict:
    X, y = table.drop(columns=suite.TARGET), table[suite.TARGET].to_numpy()
    X, X_test, y, y_test = train_test_split(X, y, test_size=0.25, stratify=y, random_state=seed)
    options = {"n_trials": trials, "models": models, "random_state": seed, "debug": True}
    search = AutoMLClassifier(grades=np.unique(y), metric="kappa", samplers=["none"], **options)
    search.fit(X, y)
    return {
        "ours": kappa(y_test, search.predict(X_test)),
        "printed": search.summary_["estimate"]["kappa"]["value"],
        "usual": kappa(y_test, usual(X, y, X_test, seed)),
    }


@click.command(help=__doc__)
@click.option("--suite", "folder", type=Path, default=suite.TABLES)
@click.option("--trials", default=6, show_default=True)
@click.option("--models", default="lightgbm,ordinal_lightgbm", show_default=True)
def main(folder, trials, models) -> None:
    rows = []
    for name in TABLES:
        table = suite.load_table(folder, name)
        for seed in range(5):
            call = (one_split, table, seed, trials, models.split(","))
            found = suite.cached(f"grades/{name}-{seed}-{trials}-{models}", *call)
            rows.append({"table": name, **found})
    frame = pd.DataFrame(rows)
    print(frame.round(3).to_string())
    print(frame.groupby("table").mean().round(3))


if __name__ == "__main__":
    main()

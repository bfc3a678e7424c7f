"""Held-out AUC of the networks' starting configurations, beside logistic regression's.

    python -m benchmarks.network_quality SUITE [--seed 2] [--tables a,b] [--models a,b]

Each model trains five folds of three quarters of a table, and their mean scores the last quarter.
By default this covers the suite's tables of under 10,000 rows.
"""

import argparse
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold, train_test_split
from threadpoolctl import threadpool_limits

from automl_core import Context, Features, Fold, ModelSpec, Rows
from automl_core.adapters import build_learner
from automl_core.space import nearest_point
from automl_plugins.builtin import automl_models
from benchmarks.suite import TARGET, load_table, ranking_scores, table_names

MAX_ROWS = 10_000
MAX_SHORTFALL = 0.02


def make_folds(table: pd.DataFrame, seed: int) -> tuple[list[Fold], np.ndarray, np.ndarray]:
    """Five folds, and the test quarter's cells and classes."""
    y, cells = table[TARGET].to_numpy(), table.drop(columns=TARGET)
    text = cells.select_dtypes(exclude="number").columns
    levels = [cells[name].nunique() if name in text else 0 for name in cells]
    for name in text:
        cells[name] = pd.Series(pd.factorize(cells[name])[0]).replace(-1, np.nan)
    X, X_test, y, y_test = train_test_split(
        cells.to_numpy(np.float32), y, test_size=0.25, stratify=y, random_state=seed
    )
    folds = []
    for train, watch in StratifiedKFold(5, shuffle=True, random_state=seed).split(X, y):
        rows = Rows(Features.fit(X[train], levels).like(X), y)
        folds.append(Fold(rows.take(train), rows.take(watch)))
    return folds, X_test, y_test


def score(spec: ModelSpec, folds: list[Fold], X: np.ndarray, y: np.ndarray) -> tuple[float, float]:
    """The AUC on `X` and `y`, and the core-seconds that training took."""
    learner = build_learner(spec, nearest_point(spec.space, spec.starts[0].params))
    start = time.process_time()
    with threadpool_limits(1):
        predictors = learner.fit_folds(folds, Context(n_classes=y.max() + 1))
    seconds = time.process_time() - start
    each = [p.predict_proba(f.train.X.like(X)) for p, f in zip(predictors, folds, strict=True)]
    return ranking_scores(y, np.mean(each, axis=0))["auc"], seconds


def main() -> int:
    """Print a Markdown table, and return 1 if a network falls too far short on any table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path)
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--tables", default="")
    parser.add_argument("--models", default="resnet,llt,auditor")
    options = parser.parse_args()

    specs = {spec.name: spec for spec in automl_models()}
    models = ["logistic", *options.models.split(",")]
    print("| Table | " + " | ".join(f"`{name}`" for name in models) + " |")
    print("|---" * (len(models) + 1) + "|")
    missed = False
    for name in options.tables.split(",") if options.tables else table_names(options.suite):
        table = load_table(options.suite, name)
        if len(table) >= MAX_ROWS and not options.tables:
            continue
        split = make_folds(table, options.seed)
        results = [score(specs[model], *split) for model in models]
        missed |= any(auc < results[0][0] - MAX_SHORTFALL for auc, _ in results)
        cells = " | ".join(f"{auc:.3f} ({seconds:.1f} s)" for auc, seconds in results)
        print(f"| `{name}` | {cells} |", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())

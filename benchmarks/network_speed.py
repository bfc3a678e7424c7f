"""Time five folds of `mlp` and `tabnet` against scikit-learn and pytorch-tabnet.

    pip install --no-deps pytorch-tabnet==4.1.0
    python -m benchmarks.network_speed

Both sides get one thread, the same scaled rows, architecture, batch size, epochs and Adam at the
same constant rate, and no early stopping. Imports and a warm-up fit are not timed. Ours also
averages its weights, as it does by default. AUC is the mean over the folds' held-out rows.
"""

import sys
import time
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from pytorch_tabnet.tab_model import TabNetClassifier
from sklearn.datasets import make_classification
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

from automl_core import Context, Features, Fold, Rows
from automl_plugins.networks.learners import MLP, TabNet

TARGET_RATIO = 0.5
MLP_RATE, TABNET_RATE = 0.003, 0.02

Scorer = Callable[[Features], np.ndarray]


@dataclass(frozen=True)
class Case:
    model: str
    n_rows: int
    batch_size: int
    epochs: int


CASES = [
    Case("mlp", 5_000, 200, 40),
    Case("mlp", 100_000, 200, 10),
    Case("tabnet", 5_000, 256, 20),
    Case("tabnet", 100_000, 1024, 4),
]


def make_folds(n_rows: int) -> list[tuple[Rows, Rows]]:
    """Training and held-out rows of a synthetic table: 20 columns, one row in ten positive."""
    X, y = make_classification(
        n_rows, 20, n_informative=10, n_clusters_per_class=4, weights=[0.9], random_state=1
    )
    folds = []
    for train, held in StratifiedKFold(5, shuffle=True, random_state=1).split(X, y):
        rows = Rows(Features.fit(X[train]).like(X), y)
        folds.append((rows.take(train), rows.take(held)))
    return folds


def fit_ours(case: Case, trains: Sequence[Rows]) -> list[Scorer]:
    shared = {
        "optimiser": "adam",
        "schedule": "constant",
        "batch_size": case.batch_size,
        "epochs": case.epochs,
    }
    if case.model == "mlp":
        plain = {"dropout": 0, "n_bins": 0, "sparsity": 0}
        learner = MLP(width=64, n_layers=2, learning_rate=MLP_RATE, **plain, **shared)
    else:
        learner = TabNet(width=8, n_steps=3, ghost_rows=128, learning_rate=TABNET_RATE, **shared)
    predictors = learner.fit_folds([Fold(rows) for rows in trains], Context(n_classes=2))
    return [predictor.predict_proba for predictor in predictors]


def fit_peer(case: Case, trains: Sequence[Rows]) -> list[Scorer]:
    fit = fit_scikit_learn if case.model == "mlp" else fit_pytorch_tabnet
    models = [fit(case, rows) for rows in trains]
    return [lambda X, model=model: model.predict_proba(X.dense) for model in models]


def fit_scikit_learn(case: Case, rows: Rows) -> MLPClassifier:
    return MLPClassifier(
        (64, 64),
        batch_size=case.batch_size,
        learning_rate_init=MLP_RATE,
        max_iter=case.epochs,
        n_iter_no_change=case.epochs,
        random_state=0,
    ).fit(rows.X.dense, rows.y)


def fit_pytorch_tabnet(case: Case, rows: Rows) -> TabNetClassifier:
    model = TabNetClassifier(
        n_d=8, n_a=8, n_steps=3, optimizer_params={"lr": TABNET_RATE}, device_name="cpu", verbose=0
    )
    model.fit(
        rows.X.dense,
        rows.y,
        max_epochs=case.epochs,
        batch_size=case.batch_size,
        virtual_batch_size=128,
        drop_last=False,
        compute_importance=False,
    )
    return model


def measure(
    fit: Callable[[Case, Sequence[Rows]], list[Scorer]], case: Case, folds: list[tuple[Rows, Rows]]
) -> tuple[float, float]:
    """Seconds to train all folds, and their mean held-out AUC."""
    trains = [train for train, _ in folds]
    fit(replace(case, epochs=1), [trains[0].take(slice(case.batch_size))])
    for rows in trains:
        _ = rows.X.dense  # Encoding is cached, and neither side's cost.
    start = time.perf_counter()
    scorers = fit(case, trains)
    seconds = time.perf_counter() - start
    scores = [
        roc_auc_score(held.y, scorer(held.X)[:, 1])
        for scorer, (_, held) in zip(scorers, folds, strict=True)
    ]
    return seconds, float(np.mean(scores))


def main(models: Sequence[str]) -> int:
    """Print a Markdown table, and return 1 if any case misses the target."""
    warnings.simplefilter("ignore")  # Both peers warn about training for a fixed number of epochs.
    torch.set_num_threads(1)
    print("| Model | Rows | Batch | Epochs | Ours, s | Peer, s | Ratio | Our AUC | Peer's AUC |")
    print("|---" * 9 + "|")
    missed = False
    for case in (case for case in CASES if not models or case.model in models):
        folds = make_folds(case.n_rows)
        with threadpool_limits(1):
            seconds, auc = measure(fit_ours, case, folds)
            peer_seconds, peer_auc = measure(fit_peer, case, folds)
        missed |= seconds > TARGET_RATIO * peer_seconds or auc < peer_auc
        print(
            f"| `{case.model}` | {case.n_rows:,} | {case.batch_size} | {case.epochs} "
            f"| {seconds:.2f} | {peer_seconds:.2f} | {seconds / peer_seconds:.2f} "
            f"| {auc:.4f} | {peer_auc:.4f} |",
            flush=True,
        )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

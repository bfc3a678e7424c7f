"""The benchmark tables, their splits, and scores computed independently of the product."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn import metrics
from sklearn.model_selection import train_test_split

CACHE = Path(__file__).parent / "cache"
TABLES = Path(__file__).parent / "tables"
TARGET = "target"


@dataclass(frozen=True)
class Split:
    """Training and test rows as CSV files, in a folder that also caches results for them."""

    folder: Path

    @property
    def train(self) -> Path:
        return self.folder / "train.csv"

    @property
    def test(self) -> Path:
        return self.folder / "test.csv"


def cached(name: str, measure: Callable[..., Any], *arguments: Any) -> Any:
    """`measure(*arguments)`, or what it gave before, so that a long benchmark can resume."""
    cell = CACHE / f"{name}.json"
    if not cell.exists():
        result = json.dumps(measure(*arguments))
        cell.parent.mkdir(parents=True, exist_ok=True)
        cell.write_text(result)
    return json.loads(cell.read_text())


def table_names(suite: Path) -> list[str]:
    return list(json.loads((suite / "manifest.json").read_text()))


def load_table(suite: Path, name: str) -> pd.DataFrame:
    """Read a table, with its classes in `TARGET` coded from the most to the least frequent."""
    target = json.loads((suite / "manifest.json").read_text())[name]["target"]
    table = pd.read_csv(suite / f"{name}.csv.gz")
    labels = table.pop(target)
    codes = {label: code for code, label in enumerate(labels.value_counts().index)}
    return pd.concat([table, labels.map(codes).rename(TARGET)], axis=1)


def split_table(suite: Path, name: str, seed: int) -> Split:
    split = Split(CACHE / "splits" / f"{name}-{seed}")
    if not split.test.exists():
        table = load_table(suite, name)
        train, test = train_test_split(
            table, test_size=0.25, stratify=table[TARGET], random_state=seed
        )
        split.folder.mkdir(parents=True, exist_ok=True)
        train.to_csv(split.train, index=False)
        test.to_csv(split.test, index=False)
    return split


def gmean(y: np.ndarray, predicted: np.ndarray) -> float:
    recalls = metrics.recall_score(y, predicted, labels=np.unique(y), average=None)
    return float(np.prod(recalls) ** (1 / len(recalls)))


def f1(y: np.ndarray, predicted: np.ndarray) -> float:
    return float(metrics.f1_score(y, predicted, average="binary" if y.max() == 1 else "macro"))


def ranking_scores(y: np.ndarray, proba: np.ndarray) -> dict[str, float]:
    """AUC and mAP: the rare class's with two classes, unweighted means with more."""
    classes = [1] if proba.shape[1] == 2 else range(proba.shape[1])
    functions = {"auc": metrics.roc_auc_score, "map": metrics.average_precision_score}
    return {
        name: float(np.mean([function(y == c, proba[:, c]) for c in classes]))
        for name, function in functions.items()
    }

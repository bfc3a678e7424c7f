"""Do floors, caps and costs hold on the test quarter, and do `retune` and `--from` save time?"""

import tempfile
from pathlib import Path

import click
import joblib
import numpy as np
import pandas as pd
from sklearn.metrics import precision_recall_curve

from automl_core import AutoMLClassifier, InputError
from benchmarks import suite
from benchmarks.ours import automl, held_out, search

PRECISION_FLOORS = {"churn": 0.8, "hypothyroid": 0.8, "crashes": 0.3, "flights": 0.3}
RECALL_FLOOR, FLAG_CAP = 0.8, 0.05
TRIALS = 6


def fitted(split: suite.Split) -> AutoMLClassifier:
    X = pd.read_csv(split.train)
    y = X.pop(suite.TARGET)
    budget = {"time_budget": 15} if len(X) > 100_000 else {"n_trials": TRIALS}
    return AutoMLClassifier(**budget).fit(X, y)


def floors(split: suite.Split, precision_floor: float) -> list[dict]:
    """`other` is the unconstrained rate, as a share of the best threshold's on the test rows."""
    model, (X, y) = fitted(split), held_out(split)
    proba = model.predict_proba(X)
    curve = dict(zip(("precision", "recall"), precision_recall_curve(y, proba[:, 1]), strict=False))
    rows = []
    for bound, free, floor in (
        ("recall", "precision", RECALL_FLOOR),
        ("precision", "recall", precision_floor),
    ):
        try:
            flagged = model.retune(**{f"min_{bound}": floor}).pipeline_.decide(proba) == 1
        except InputError:
            rows.append({"aim": f"min {bound}", "holds": False, "other": 0.0})
            continue
        rates = {"recall": flagged[y == 1].mean(), "precision": y[flagged].mean()}
        best = curve[free][curve[bound] >= floor].max()
        holds = bool(rates[bound] >= floor)
        rows.append({"aim": f"min {bound}", "holds": holds, "other": rates[free] / best})
    rate = model.retune(max_flag_rate=FLAG_CAP).pipeline_.decide(proba).mean()
    error = np.sqrt(FLAG_CAP * (1 - FLAG_CAP) / len(y))
    rows.append({"aim": "flag cap", "holds": bool(rate <= FLAG_CAP + 2 * error)})
    return [*rows, costs(model, proba, y)]


def costs(model: AutoMLClassifier, proba: np.ndarray, y: np.ndarray) -> dict:
    """Classes run from common to rare. A step down costs 3, and a step up 1."""
    steps = np.subtract.outer(model.classes_, model.classes_)
    matrix = np.where(steps > 0, 3 * steps, -steps)
    tuned = model.retune(costs=pd.DataFrame(matrix))
    paid, before = (matrix[y, m.pipeline_.decide(proba)].mean() for m in (tuned, model))
    return {"aim": "costs", "holds": bool(paid < before), "other": paid / before}


def four_class_costs(split: suite.Split) -> list[dict]:
    model, (X, y) = fitted(split), held_out(split)
    return [costs(model, model.predict_proba(X), y)]


def next_period(table: pd.DataFrame) -> dict:
    """A 60 s run on the early years; then the later ones, with it and without."""
    later = table[table["yearacc"] >= 2000].sample(frac=1, random_state=0)
    cut = len(later) * 3 // 4
    test = later[cut:]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        table[table["yearacc"] < 2000].to_csv(folder / "early.csv", index=False)
        later[:cut].to_csv(folder / "later.csv", index=False)
        search(folder / "early.csv", folder / "early", "--time", 60)
        search(folder / "later.csv", folder / "from", "--time", 10, "--from", folder / "early")
        search(folder / "later.csv", folder / "fresh", "--time", 30)
        retune = ("retune", folder / "early", "--out", folder / "new", "--min-recall", 0.8)
        found: dict = {"retune seconds": automl(*retune)}
        for name in ("from", "fresh"):
            pipeline, y = joblib.load(folder / name / "pipeline.joblib"), test[suite.TARGET]
            scores = suite.ranking_scores(y.to_numpy(), pipeline.predict_proba(test))
            found[name] = {"gmean": suite.gmean(y, pipeline.predict(test)), **scores}
    return found


@click.command(help=__doc__)
@click.option("--suite", "folder", type=Path, default=suite.TABLES)
@click.option("--seeds", default="11,12,13,14,15", show_default=True)
def main(folder, seeds) -> None:
    rows = []
    for name in (*PRECISION_FLOORS, "hpc"):
        for seed in map(int, seeds.split(",")):
            split = suite.split_table(folder, name, seed)
            call = (four_class_costs, split)
            if name in PRECISION_FLOORS:
                call = (floors, split, PRECISION_FLOORS[name])
            rows += [{"table": name, **r} for r in suite.cached(f"floors/{name}-{seed}", *call)]
    frame = pd.DataFrame(rows)
    means = frame.pivot_table(["holds", "other"], ["aim", "table"])
    print(means.round(2), frame.groupby("aim")[["holds", "other"]].mean().round(2), sep="\n")
    print(suite.cached("floors/next", next_period, suite.load_table(folder, "crashes")))


if __name__ == "__main__":
    main()

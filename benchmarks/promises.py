"""Do intervals, probabilities, floors and caps hold for the saved pipeline on fresh rows?

Each draw is searched once, and its run is kept. To measure a change to the recipe, delete only
`cache/promises/results`: the runs are then finished anew, with no training.
"""

import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import click
import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from automl_core import AutoMLClassifier, InputError, Pipeline
from automl_core.components.registry import Registry
from automl_core.runs.assemble import build_pipeline
from automl_core.runs.folder import Run
from automl_core.runs.outcome import conclude, goal_of
from benchmarks import draws, suite

# Those of the suite that leave over 1,500 rows to test on.
TABLES = "caravan churn crashes fars flights health hpc lending pageblocks"
AIMS = {"min_recall": 0.8, "min_precision": 0.4, "max_flag_rate": 0.05}
REGISTRY = Registry.discover()
FEW = {"models": ["lightgbm", "logistic", "naive_bayes"], "samplers": ["none"], "n_trials": 3}
MANY = {
    "models": ["lightgbm", "logistic", "naive_bayes", "decision_tree"],
    "samplers": ["none", "class_weight", "random_under"],
}


@dataclass(frozen=True)
class Case:
    """A searched draw, and the fresh rows that give the truth."""

    folder: Path
    X: pd.DataFrame
    y: np.ndarray

    def finish(self, **objective: float) -> tuple[Pipeline, dict]:
        run = Run(self.folder)
        run.manifest = replace(run.manifest, settings=run.settings.updated(objective))
        goal = goal_of(run, REGISTRY)
        outcome = conclude(run, goal)
        return build_pipeline(run, outcome.recipe, goal), outcome.estimate


def cases(name: str, count: int, draw: Callable[[int], draws.Draw], **options) -> Iterator[Case]:
    for seed in range(count):
        train, fresh = draw(seed)
        folder = suite.CACHE / "promises" / f"{name}-{seed}"
        if not (folder / "trials" / f"{options['n_trials'] - 1:04d}.json").exists():
            shutil.rmtree(folder, ignore_errors=True)
            search = AutoMLClassifier(out=folder, random_state=seed, features=["none"], **options)
            search.fit(train.drop(columns=suite.TARGET), train[suite.TARGET])
        yield Case(folder, fresh.drop(columns=suite.TARGET), fresh[suite.TARGET].to_numpy())


def ordered(drift: str, count: int) -> Iterator[Case]:
    return cases(drift, count, partial(draws.drifting, drift), order=draws.ORDER, **FEW)


def measured(measure: Callable[[Case], list[dict]], settings: dict) -> pd.DataFrame:
    return pd.DataFrame(
        {"setting": setting, **row}
        for setting, found in settings.items()
        for case in found
        for row in suite.cached(
            f"promises/results/{measure.__name__}-{case.folder.name}", measure, case
        )
    )


def scores(case: Case) -> list[dict]:
    pipeline, estimate = case.finish()
    proba = pipeline.predict_proba(case.X)
    decided, bias = pipeline.decide(proba), proba[:, 1].mean() / case.y.mean()
    truth = {"gmean": suite.gmean(case.y, decided), "f1": suite.f1(case.y, decided)}
    truth |= suite.ranking_scores(case.y, proba)
    return [{"metric": k, "truth": v, "bias": bias, **estimate[k]} for k, v in truth.items()]


def slope(case: Case) -> list[dict]:
    proba = case.finish()[0].predict_proba(case.X)[:, 1:]
    line = LogisticRegression(C=1e9).fit(logit(proba.clip(1e-12, 1 - 1e-12)), case.y)
    return [{"slope": line.coef_.item(), "loss": log_loss(case.y, proba)}]


def rates(case: Case) -> list[dict]:
    rows, proba, rare = [], None, case.y == 1
    for aim, floor in AIMS.items():
        try:
            pipeline = case.finish(**{aim: floor})[0]
        except InputError:
            rows.append({"aim": aim, "refused": 1})
            continue
        proba = pipeline.predict_proba(case.X) if proba is None else proba  # Only the rule differs.
        flags = pipeline.decide(proba) == 1
        rate = {"min_recall": flags[rare], "min_precision": rare[flags]}.get(aim, flags).mean()
        holds = rate <= floor if aim == "max_flag_rate" else rate >= floor
        rows.append({"aim": aim, "refused": 0, "holds": int(holds), "rate": rate})
    return rows


def coverage(folder: Path) -> None:
    crashes = partial(draws.of_suite, folder, "crashes", 3_000)
    settings = {
        "300 weak rows": cases("weak", 40, draws.weak, n_trials=8, **MANY),
        "3,000 rows": cases("many", 40, crashes, n_trials=20, **MANY),
        **{drift: ordered(drift, 40) for drift in draws.DRIFTS},
    }
    frame = measured(scores, settings)
    print(frame.groupby(["setting", "metric"], sort=False).apply(verdict).round(3).to_string())
    print(f"All cases: {verdict(frame)['coverage']:.3f}")


def verdict(rows: pd.DataFrame) -> pd.Series:
    error = rows["value"] - rows["truth"]
    return pd.Series(
        {
            "mean truth": rows["truth"].mean(),
            "mean error": error.mean(),
            "coverage": rows["truth"].between(rows["low"], rows["high"]).mean(),
            "width / RMS error": (rows["high"] - rows["low"]).mean() / (error**2).mean() ** 0.5,
            "expected / observed": rows["bias"].mean(),
        }
    )


def calibration(folder: Path) -> None:
    options = MANY | {"models": [*MANY["models"], "extra_trees"], "n_trials": 9}
    settings = {
        name: cases(f"suite_{name}", 3, partial(draws.of_suite, folder, name, 2_500), **options)
        for name in TABLES.split()
    }
    frame = measured(slope, settings)
    print(frame.groupby("setting").mean().round(4).to_string())
    print(f"Median slope: {frame['slope'].median():.3f}. Mean log loss: {frame['loss'].mean():.4f}")


def floors(_: Path) -> None:
    def undated(seed: int) -> draws.Draw:
        train, fresh = draws.drifting("flat", seed)
        return train.drop(columns=draws.ORDER), fresh

    settings = {"shuffled": cases("shuffled", 60, undated, **FEW), "flat": ordered("flat", 60)}
    settings |= {drift: ordered(drift, 20) for drift in ("rising", "falling")}
    frame = measured(rates, settings)
    print(frame.groupby(["setting", "aim"], sort=False).mean().round(3).to_string())
    print(frame.groupby("setting", sort=False)["holds"].mean().round(3).to_string())


CHECKS = {check.__name__: check for check in (coverage, calibration, floors)}


@click.command(help=__doc__)
@click.argument("check", type=click.Choice(list(CHECKS)))
@click.option("--suite", "folder", type=Path, default=suite.TABLES)
def main(check, folder) -> None:
    CHECKS[check](folder)


if __name__ == "__main__":
    main()

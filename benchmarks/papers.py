"""The three papers' comparisons and ablations, on public tables.

Each table of results is one `--grid` search under a paper's named space, scored by argmax as the
papers do. An ablation is the paper's model registered again with one setting changed.
"""

from dataclasses import replace
from pathlib import Path

import click
import numpy as np
import pandas as pd

from automl_core import AutoMLClassifier, Fixed, MetricSpec, ModelSpec
from automl_core.runs.folder import Run
from automl_core.runs.leaderboard import Leaderboard, View
from automl_core.search.plan import Plan
from benchmarks import purchases, suite
from benchmarks.suite import TARGET

LLT_TABLES = ("health", "hpc", "pageblocks")
LLT_BASELINES = ["mlp", "random_forest", "xgboost", "gbdt", "logistic", "svm", "knn", "tabnet"]
NOT_MEASURED = ["Plas", "Pres", "Skin", "Insu", "Mass"]
RESNET_BASELINES = ["random_forest", "naive_bayes", "decision_tree", "svm", "logistic"]
RESNET_VARIANTS = {
    "block_II": {"block": "II"},
    "dropout": {"dropout": 0.5},
    "no_shortcut": {"shortcut": False},
    **{name: {"activation": name} for name in ("relu", "sigmoid")},
    **{name: {"optimiser": name} for name in ("sgd", "adagrad", "adadelta")},
}
_NO_ATTENTION = {"channel_attention": False, "spatial_attention": False, "dynamic_scale": False}
AUDITOR_VARIANTS = {
    "no_channel_attention": {"channel_attention": False},
    "no_spatial_attention": {"spatial_attention": False},
    "no_dynamic_scale": {"dynamic_scale": False},
    "no_transformer": {"transformer": False},
    "plain_transformer": _NO_ATTENTION,
    "plain_cnn": {**_NO_ATTENTION, "transformer": False},
}
AUDITOR_ROWS = 5_000


def minority_recall(confusion: np.ndarray) -> float:
    """The mean recall of the smaller half of the classes."""
    sizes = confusion.sum(axis=1)
    smaller = np.argsort(sizes)[: len(sizes) // 2]
    return float(np.mean(confusion.diagonal()[smaller] / sizes[smaller]))


def variants(space: str, model: str, changes: dict[str, dict]) -> list[ModelSpec]:
    spec = Plan.new({"target": TARGET, "space": space}).space.models[model]
    return [
        replace(spec, name=name, space={**spec.space, **{k: Fixed(v) for k, v in fixed.items()}})
        for name, fixed in changes.items()
    ]


def grid(table: pd.DataFrame, view: dict, options: dict) -> list[dict]:
    metric = MetricSpec(
        name="minority_recall", target=minority_recall, takes="confusion", maximize=True
    )
    plugins = [metric, *options.pop("plugins", ())]
    search = AutoMLClassifier(grid=True, blend=False, plugins=plugins, **options)
    search.fit(table.drop(columns=TARGET), table[TARGET])
    run = Run.open(search.run_)
    return Leaderboard(run, Plan.of(run).registry, View(rule="argmax", **view)).rows()


def show(name: str, table: pd.DataFrame, view: dict, **options) -> None:
    """Print each score with its deviation over folds, and the paired interval of the first."""
    rows = suite.cached(f"papers/{name}", grid, table, view, options)
    metrics, by = view["metrics"], view["by"]
    print(f"\n### {name}\n\n| {by} | {' | '.join(metrics)} | {metrics[0]} - {view['baseline']} |")
    print("|---" * (len(metrics) + 2) + "|")
    for row in rows:
        if row["status"] != "complete":
            print(f"| {row[by]} | {row['status']}: {row['reason']} |")
            continue
        cells = [f"{row[metric]:.3f} ± {row[f'{metric}_sd']:.3f}" for metric in metrics]
        gap = f"{row['diff']:+.3f} ({row['diff_low']:+.3f}, {row['diff_high']:+.3f})"
        print(f"| {row[by]} | {' | '.join(cells)} | {gap} |", flush=True)


def compare(by: str, baseline: str, metrics: str) -> dict:
    names = metrics.split()
    return {"by": by, "baseline": baseline, "metrics": names, "sort": names[0]}


def llt(folder: Path) -> None:
    for name in LLT_TABLES:
        table = suite.load_table(folder, name)
        show(
            f"{name}-samplers",
            table,
            compare("sampler", "cascade", "minority_recall recall specificity gmean_ovr"),
            space="llt-paper",
            samplers=["none", "cascade", "smote", "adasyn", "near_miss"],
        )
        show(
            f"{name}-models",
            table,
            compare("model", "llt", "auc accuracy f1 map recall specificity gmean_ovr"),
            space="llt-paper",
            models=["llt", *LLT_BASELINES],
        )


def leaked(pima: pd.DataFrame) -> pd.DataFrame:
    """The paper's protocol. Each gap gets the median of the row's own class, scored rows included,
    so the filled value gives the label away. The product never does this."""
    measured = pima[NOT_MEASURED].replace(0, np.nan)
    return pima.assign(**measured.fillna(measured.groupby(pima[TARGET]).transform("median")))


def resnet(folder: Path) -> None:
    pima = suite.load_table(folder, "pima")
    view = compare("model", "resnet", "accuracy f1 auc")
    paper = {"space": "resnet-paper", "repeats": 2}
    half = {**Plan.new({"target": TARGET, **paper}).settings.space, "selection": {"keep": 0.5}}
    protocols = {
        "honest": (pima, {"missing": dict.fromkeys(NOT_MEASURED, 0), **paper}),
        "leaking": (leaked(pima), paper),
    }
    for name, (table, options) in protocols.items():
        plugins = variants("resnet-paper", "resnet", RESNET_VARIANTS)
        models = ["resnet", *RESNET_VARIANTS, *RESNET_BASELINES]
        show(f"pima-{name}", table, view, plugins=plugins, models=models, **options)
        balanced = table.groupby(TARGET).sample(table[TARGET].sum(), random_state=0)
        show(f"pima-{name}-balanced", balanced, view, **options)
        show(f"pima-{name}-four-columns", table, view, **options | {"space": half})


def auditor(folder: Path) -> None:
    crashes = suite.load_table(folder, "crashes").sample(AUDITOR_ROWS, random_state=0)
    bought = purchases.make_purchases(AUDITOR_ROWS, seed=0).drop(columns=purchases.PLANTED)
    bought = bought.rename(columns={purchases.TARGET: TARGET})
    for name, table, time in (
        ("crashes", crashes, "yearacc"),
        ("synthetic-purchases", bought, "month"),
    ):
        show(
            name,
            table,
            compare("model", "auditor", "map precision recall f1 auc"),
            space="auditor-paper",
            order=time,
            folds=3,
            plugins=variants("auditor-paper", "auditor", AUDITOR_VARIANTS),
            models=["auditor", *AUDITOR_VARIANTS],
        )


PAPERS = {paper.__name__: paper for paper in (llt, resnet, auditor)}


@click.command(help=__doc__)
@click.argument("papers", nargs=-1, type=click.Choice(list(PAPERS)))
@click.option("--suite", "folder", type=Path, default=suite.TABLES)
def main(papers, folder) -> None:
    for paper in papers or PAPERS:
        PAPERS[paper](folder)


if __name__ == "__main__":
    main()

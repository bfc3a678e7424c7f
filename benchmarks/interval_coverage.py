"""Do the estimate's 95% intervals hold the score on new rows?

Draws small training sets from a large table, and takes the score on all other rows as the truth.
"""

from pathlib import Path

import click
import pandas as pd
from sklearn.model_selection import train_test_split

from automl_core import AutoMLClassifier
from benchmarks import suite

TRAINING_ROWS = 3_000


def one_draw(table: pd.DataFrame, seed: int, trials: int) -> list[dict]:
    X, y = table.drop(columns=suite.TARGET), table[suite.TARGET]
    X, X_rest, y, y_rest = train_test_split(
        X, y, train_size=TRAINING_ROWS, stratify=y, random_state=seed
    )
    search = AutoMLClassifier(n_trials=trials, random_state=seed).fit(X, y)
    proba, y_rest = search.predict_proba(X_rest), y_rest.to_numpy()
    decided = search.pipeline_.decide(proba)
    truth = {
        "gmean": suite.gmean(y_rest, decided),
        "f1": suite.f1(y_rest, decided),
        **suite.ranking_scores(y_rest, proba),
    }
    estimate = search.summary_["estimate"]
    return [{"metric": name, "truth": value, **estimate[name]} for name, value in truth.items()]


def verdict(draws: pd.DataFrame) -> pd.Series:
    error = draws["value"] - draws["truth"]
    return pd.Series(
        {
            "mean truth": draws["truth"].mean(),
            "mean error": error.mean(),
            "coverage": draws["truth"].between(draws["low"], draws["high"]).mean(),
            "width / RMS error": (draws["high"] - draws["low"]).mean() / (error**2).mean() ** 0.5,
        }
    )


@click.command(help=__doc__)
@click.option("--suite", "folder", type=Path, default=suite.TABLES)
@click.option("--tables", default="crashes,fars", show_default=True)
@click.option("--draws", default=20, show_default=True)
@click.option("--trials", default=5, show_default=True)
def main(folder, tables, draws, trials) -> None:
    rows = []
    for name in tables.split(","):
        table = suite.load_table(folder, name)
        for seed in range(draws):
            cell = suite.cached(f"coverage/{name}-{trials}-{seed}", one_draw, table, seed, trials)
            rows += [{"table": name, **row} for row in cell]
    print(pd.DataFrame(rows).groupby(["table", "metric"]).apply(verdict).round(3).to_string())


if __name__ == "__main__":
    main()

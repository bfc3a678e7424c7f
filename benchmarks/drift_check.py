"""Whether sound rows stay quiet in `predict` and `drift`, and whether `drift` finds planted faults.

Run: python -m benchmarks.drift_check SUITE
"""

import warnings
from pathlib import Path

import click
import pandas as pd
from sklearn.model_selection import train_test_split

from automl_core import AutoMLClassifier, InputWarning, Pipeline
from benchmarks.suite import TARGET, cached, load_table, table_names

FAULTY_ROWS = 1_000
# One quick trial is enough: only the order of the columns and the scores depend on the model.
SEARCH = {"n_trials": 1, "models": ["decision_tree"], "samplers": ["none"], "features": []}


def faults(pipeline: Pipeline, rows: pd.DataFrame) -> dict[str, tuple[str, pd.Series]]:
    """Each fault, planted in the column of its kind that the pipeline relies on most."""
    by_weight = pipeline.explain(rows.head(30)).abs().mean().sort_values(ascending=False).index
    kinds = {column.name: column.kind for column in pipeline.schema.columns}
    number = next(name for name in by_weight if kinds[name] == "number")
    planted = {
        "blanked": (by_weight[0], rows[by_weight[0]].where(rows.index < 0)),
        "unit": (number, rows[number] * 2.54),
        "up": (number, rows[number] + rows[number].std() / 2),
        "down": (number, rows[number] - rows[number].std() / 2),
    }
    if category := next((name for name in by_weight if kinds[name] == "category"), None):
        second = rows[category].value_counts().index[1]
        planted["renamed"] = (category, rows[category].replace(second, "renamed"))
    return planted


def measure(suite: Path, name: str, seed: int) -> dict[str, object]:
    table = load_table(suite, name)
    train, test = train_test_split(table, test_size=0.25, stratify=table[TARGET], random_state=seed)
    search = AutoMLClassifier(**SEARCH, folds=3, n_jobs=1, debug=True, verbose=False)
    pipeline = search.fit(train.drop(columns=TARGET), train[TARGET]).pipeline_
    with warnings.catch_warnings(record=True, action="always", category=InputWarning) as caught:
        pipeline.predict(test)
    result: dict[str, object] = {"warnings": len(caught), "alarm": pipeline.drift(test)["drifted"]}
    rows = test.head(FAULTY_ROWS)
    for fault, (changed, cells) in faults(pipeline, rows).items():
        moved = pipeline.drift(rows.assign(**{changed: cells}))["columns"]
        result[fault] = [column["name"] for column in moved] == [changed]
    return {"rows": len(rows), **result}


@click.command(help=__doc__)
@click.argument("suite", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--seed", default=0, show_default=True)
def main(suite: Path, seed: int) -> None:
    results = {
        name: cached(f"drift/{name}-{seed}", measure, suite, name, seed)
        for name in table_names(suite)
    }
    table = pd.DataFrame(results).T
    click.echo(table.to_string(na_rep="-"))
    if table["warnings"].any() or table["alarm"].any():
        raise click.ClickException("Sound rows gave a warning or an alarm.")
    if not table.drop(columns=["rows", "warnings", "alarm"]).all(axis=None):
        raise click.ClickException("A planted fault was missed, or another column was named.")


if __name__ == "__main__":
    main()

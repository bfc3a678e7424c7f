"""Whether `automl audit` names the faulty column, and what it costs beside `automl predict`.

The records are synthetic. Run: python -m benchmarks.audit_check
"""

import tempfile
from pathlib import Path

import click
import pandas as pd

from benchmarks.ours import automl
from benchmarks.purchases import PLANTED, TARGET, make_purchases

TRAINING_ROWS, NEW_ROWS, MONTH_ROWS = 10_000, 100_000, 2_000
LEAST_NAMED, MOST_SLOWDOWN = 0.8, 3.0


def naming(listed: pd.DataFrame, records: pd.DataFrame) -> dict[str, float]:
    """Of the wrong records in an audit list, the shares whose planted column it names."""
    planted = records[PLANTED].to_numpy()[listed["row"] - 1]
    wrong = planted != ""
    named = listed[["column_1", "column_2"]].to_numpy()[wrong] == planted[wrong, None]
    return {"wrong": wrong.sum(), "first": named[:, 0].mean(), "first_two": named.any(1).mean()}


def measure(folder: Path, seed: int, seconds: float) -> dict[str, float]:
    history, new, run, out = (folder / n for n in ("history.csv", "new.csv", "run", "list.csv"))
    make_purchases(TRAINING_ROWS, 3 * seed).drop(columns=PLANTED).to_csv(history, index=False)
    automl("search", history, "--target", TARGET, "--time", seconds, "--seed", seed, "--out", run)

    # In a small file the top 50 reach down to the errors that the model is less sure of.
    records = make_purchases(MONTH_ROWS, 3 * seed + 1)
    records.drop(columns=[TARGET, PLANTED]).to_csv(new, index=False)
    automl("audit", run, new, "--top", 50, "--out", out)
    found = naming(pd.read_csv(out), records)

    make_purchases(NEW_ROWS, 3 * seed + 2).drop(columns=[TARGET, PLANTED]).to_csv(new, index=False)
    predict = automl("predict", run, new, "--out", folder / "predictions.csv")
    audit = automl("audit", run, new, "--top", 100, "--out", out)
    return {**found, "predict_s": predict, "audit_s": audit, "slowdown": audit / predict}


@click.command(help=__doc__)
@click.option("--seeds", default=3, show_default=True)
@click.option("--time", "seconds", default=15.0, show_default=True, help="Of each search.")
def main(seeds: int, seconds: float) -> None:
    results = []
    for seed in range(seeds):
        with tempfile.TemporaryDirectory() as folder:
            results.append(measure(Path(folder), seed, seconds))
    table = pd.DataFrame(results).rename_axis("seed")
    click.echo(table.round(2).to_string())
    if not table["first_two"].mean(skipna=False) >= LEAST_NAMED:
        raise click.ClickException(f"Fewer than {LEAST_NAMED:.0%} of planted columns were named.")
    if table["slowdown"].max() >= MOST_SLOWDOWN:
        raise click.ClickException(f"audit took {MOST_SLOWDOWN:g} times as long as predict.")


if __name__ == "__main__":
    main()

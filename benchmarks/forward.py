"""`flights` as a user would meet it: trained on three quarters of the year, scored on the last.

A shuffled split lets a model learn from labels of the very day that it predicts.
"""

import json
import tempfile
from pathlib import Path

import click
import joblib
import pandas as pd

from benchmarks import suite
from benchmarks.ours import search


@click.command(help=__doc__)
@click.option("--suite", "folder", type=Path, default=suite.TABLES)
@click.option("--time", "seconds", default=30, show_default=True)
def main(folder, seconds) -> None:
    table = suite.load_table(folder, "flights")
    parts = {"year": 2013, "month": table.pop("month"), "day": table.pop("day")}
    table["date"] = pd.to_datetime(pd.DataFrame(parts))
    later = table["date"] >= "2013-10-01"
    with tempfile.TemporaryDirectory() as scratch:
        train, run = Path(scratch, "train.csv"), Path(scratch, "run")
        table[~later].to_csv(train, index=False)
        search(train, run, "--order", "date", "--time", seconds)
        printed = json.loads((run / "summary.json").read_text())["estimate"]
        pipeline = joblib.load(run / "pipeline.joblib")
    proba, y = pipeline.predict_proba(table[later]), table[suite.TARGET][later].to_numpy()
    decided = pipeline.decide(proba)
    truth = {"gmean": suite.gmean(y, decided), "f1": suite.f1(y, decided)}
    truth |= suite.ranking_scores(y, proba)
    rows = {name: {**printed[name], "last quarter": value} for name, value in truth.items()}
    print(pd.DataFrame(rows).T.round(3))


if __name__ == "__main__":
    main()

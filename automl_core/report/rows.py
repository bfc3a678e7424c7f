"""The rows behind a report's scores. Unlike the page, they are as private as the data."""

import numpy as np
import pandas as pd

from automl_core.report.facts import Facts
from automl_core.runs.outcome import replayed
from automl_core.system.spreadsheet import csv_bytes


def row_files(facts: Facts) -> dict[str, bytes]:
    return {
        "folds.csv": csv_bytes(_folds(facts)),
        "out-of-fold.csv": csv_bytes(_out_of_fold(facts)),
    }


def _folds(facts: Facts) -> pd.DataFrame:
    """Rows, repeats and folds count from 1. Under `--order`, fold 0 only trains."""
    task = facts.run.task
    repeats, rows = task.fold.shape
    return pd.DataFrame(
        {
            "row": np.tile(task.source_row + 1, repeats),
            "repeat": np.arange(1, repeats + 1).repeat(rows),
            "fold": task.fold.ravel() + 1,
        }
    )


def _out_of_fold(facts: Facts) -> pd.DataFrame:
    task, held, predictions = facts.run.task, facts.run.held, replayed(facts.run, facts.goal)
    names = np.array(task.class_names, dtype=object)
    repeat, fold = np.divmod(held.fold[held.scored], task.n_folds // len(task.fold))
    columns = {
        "row": task.source_row[held.row[held.scored]] + 1,
        "repeat": repeat + 1,
        "fold": fold + 1,
        "weight": predictions.weight,
        "label": names[predictions.y],
        "prediction": names[predictions.decided],
        **{f"p_{name}": proba for name, proba in zip(names, predictions.proba.T, strict=True)},
    }
    return pd.DataFrame(columns).sort_values(["repeat", "row"])

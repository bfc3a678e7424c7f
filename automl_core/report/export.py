"""A report's figures and tables as files of their own, with the rows behind its scores."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from automl_core.errors import InputError
from automl_core.report.facts import Facts
from automl_core.report.parts import Bars, Chart, Heatmap, Page, Table
from automl_core.report.render import render_figure
from automl_core.system.spreadsheet import csv_bytes


def export(page: Page, facts: Facts, folder: Path) -> list[Path]:
    """Nothing is written if any of the files exists."""
    contents = {folder / name: content for name, content in _files(page, facts)}
    try:
        if taken := next((path for path in contents if path.exists()), None):
            raise InputError(f"{taken} exists already. Give --export a new or empty folder.")
        folder.mkdir(parents=True, exist_ok=True)
        for path, content in contents.items():
            with path.open("xb") as file:
                file.write(content)
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder}: {error.strerror}. Give --export another folder."
        ) from None
    return list(contents)


def _files(page: Page, facts: Facts) -> Iterator[tuple[str, bytes]]:
    for part in page.parts():
        if isinstance(part, Chart | Bars | Heatmap) and (figure := render_figure(part)):
            yield f"{part.name}.svg", figure.encode()
        table = part.table if isinstance(part, Heatmap) else part
        if isinstance(table, Table) and table.header:
            frame = pd.DataFrame(list(table.rows), columns=list(table.header), dtype=object)
            yield f"{part.name}.csv", csv_bytes(frame)
    yield "folds.csv", csv_bytes(_folds(facts))
    yield "out-of-fold.csv", csv_bytes(_out_of_fold(facts))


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
    task, held, predictions = facts.run.task, facts.run.held, facts.predictions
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

"""The records most likely to be of a rare class, each with the columns most responsible."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from automl_core.coded import Coded
from automl_core.errors import InputError
from automl_core.pipeline import Pipeline
from automl_core.prediction.word_weights import telling_words
from automl_core.runs.assemble import fold_pipelines
from automl_core.runs.folder import Run
from automl_core.spelling import names_parameters
from automl_core.table import find_column, load_table, read_batches
from automl_core.table.cells import spellings
from automl_core.table.names import kept_columns, match_names

REASONS = 3
# Of the row's largest contribution. Naming a column with less would send the reader astray.
_LEAST_SHARE = 0.05


@dataclass(frozen=True, eq=False)
class _Suspects:
    """Ranked rows, as their source holds them and indexed by their place in it."""

    cells: pd.DataFrame
    proba: np.ndarray
    contributions: pd.DataFrame
    words: list[str]
    notes: list[str]
    labels: np.ndarray | None = None


@names_parameters
def audit_rows(
    source: Pipeline | str | os.PathLike[str],
    data: Any = None,
    *,
    top: int = 50,
    keep: Sequence[str] = (),
    positive: object = None,
    unmarked: bool = False,
    sheet: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """The `top` rows by their probability of a rare class, likeliest first.

    Args:
        source: A pipeline, its file, or a run folder.
        data: A file or a table. With none, the run's training rows are ranked out of fold.
        keep: Columns to copy to the result.
        positive: The class to look for, or a list. By default the run's positive class or, with
            many classes and none named, any but the commonest.
        unmarked: Rank only the training rows that are not labelled with such a class already.

    Returns:
        `row` (1 is the first row of data), the kept columns, `label` for training rows, the
        likeliest of the classes looked for as `class`, their `probability`, then `column_N`,
        `value_N` and `contribution_N` for up to three reasons. `attrs` holds the `classes`, the
        `baseline` that contributions start from, and `notes`.
    """
    if top < 1:
        raise InputError(f"--top must be a whole number from 1 up, not {top}.")
    keep = [keep] if isinstance(keep, str) else keep
    pipeline = source if isinstance(source, Pipeline) else Pipeline.load(Path(source))
    classes = pipeline.state.audited if positive is None else pipeline.labels.codes_of(positive)
    if data is None:
        if isinstance(source, Pipeline) or not Path(source).is_dir():
            raise InputError("A pipeline holds no training rows. Give DATA, or its run folder.")
        suspects = _training_rows(Run.open(Path(source)), pipeline, classes, top, keep, unmarked)
    elif unmarked:
        raise InputError("--unmarked picks among the training rows. Leave out DATA.")
    elif isinstance(data, str | os.PathLike):
        batches = read_batches(Path(data), sheet, keep, encoding=encoding, trained=pipeline.trained)
        suspects = _new_rows(batches, pipeline, classes, top, keep)
    else:
        suspects = _new_rows([pipeline.as_frame(data)], pipeline, classes, top, keep)
    return _as_table(suspects, pipeline, classes, keep)


def _likeliest(proba: np.ndarray, classes: list[int], top: int) -> np.ndarray:
    """Of equally likely rows, the earliest come first."""
    return np.argsort(-proba[:, classes].sum(axis=1), kind="stable")[:top]


def _new_rows(
    batches: Iterable[pd.DataFrame],
    pipeline: Pipeline,
    classes: list[int],
    top: int,
    keep: Sequence[str],
) -> _Suspects:
    """Only the leaders outlive their batch, so a file of any length fits in memory."""
    leaders: pd.DataFrame | None = None
    coded: list[Coded] = []
    proba = np.empty((0, len(pipeline.classes_)))
    rows = 0
    for batch, encoded in pipeline.code_batches(batches):
        predicted = pipeline.proba_of(encoded)
        best = _likeliest(predicted, classes, top)
        leaders = pd.concat([leaders, _as_written(batch.iloc[best], pipeline, keep)])
        joined = Coded.concatenate([*coded, encoded.take(best)])
        proba = np.vstack([proba, predicted[best]])
        best = _likeliest(proba, classes, top)
        leaders, coded, proba = leaders.iloc[best], [joined.take(best)], proba[best]
        rows += len(batch)
    explainer = pipeline.explainer(classes)
    contributions, words = explainer.contributions(coded[0]), telling_words(explainer, coded[0])
    return _Suspects(leaders, proba, contributions, words, [f"Ranked {rows:,} rows."])


def _training_rows(
    run: Run, pipeline: Pipeline, classes: list[int], top: int, keep: Sequence[str], unmarked: bool
) -> _Suspects:
    """Each row is scored and explained by the fold that held it out, averaged over repeats."""
    task, repeats = run.task, len(run.task.fold)
    wanted = ~np.isin(task.y, classes) if unmarked else np.ones(len(task.y), bool)
    folds = [(each, task.split(n)[1]) for n, each in enumerate(fold_pipelines(run, pipeline))]
    proba = np.zeros((len(task.y), task.n_classes))
    for model, held_out in folds:
        rows = held_out[wanted[held_out]]
        proba[rows] += model.proba_of(task.coded.take(rows)) / repeats
    ranked = np.flatnonzero(wanted & (task.fold[0] >= 0))
    best = ranked[_likeliest(proba[ranked], classes, top)]

    contributions = pd.DataFrame(0.0, range(len(best)), pipeline.schema.inputs)
    words = np.full(len(best), "", dtype=object)
    for model, held_out in folds:
        own = np.isin(best, held_out)
        explainer, coded = model.explainer(classes), task.coded.take(best[own])
        contributions.loc[own] += explainer.contributions(coded).to_numpy() / repeats
        words[own] = telling_words(explainer, coded)

    notes = [f"Ranked {len(ranked):,} training rows, each by models that did not train on it."]
    if earliest := np.count_nonzero(wanted) - len(ranked):
        notes.append(f"The earliest {earliest:,} rows have no such model under --order.")
    with run.reading(run.table_path) as file:
        table = load_table(file)
    cells = _as_written(table.iloc[task.source_row[best]], pipeline, keep)
    labels = np.array(task.class_names, dtype=object)[task.y[best]]
    return _Suspects(cells, proba[best], contributions, words.tolist(), notes, labels)


def _as_written(rows: pd.DataFrame, pipeline: Pipeline, keep: Sequence[str]) -> pd.DataFrame:
    """The cells that the list may show, as text, since batches can differ in their types."""
    inputs = match_names(pipeline.schema.inputs, rows.columns.tolist()).values()
    columns = {}
    for name in dict.fromkeys([*(find_column(rows, name) for name in keep), *inputs]):
        places, texts = spellings(rows[name])
        columns[name] = np.array(texts, dtype=object)[places]
    return pd.DataFrame(columns, index=rows.index)


def _as_table(
    suspects: _Suspects, pipeline: Pipeline, classes: list[int], keep: Sequence[str]
) -> pd.DataFrame:
    cells, proba = suspects.cells, suspects.proba[:, classes]
    names = np.array(pipeline.labels.names, dtype=object)[classes]
    findings = {
        **({} if suspects.labels is None else {"label": suspects.labels}),
        "class": names[proba.argmax(axis=1)],
        "probability": proba.sum(axis=1),
        **({"words": suspects.words} if any(c.worded for c in pipeline.schema.columns) else {}),
        **_reasons(suspects.contributions, cells),
    }
    kept = kept_columns(cells, keep, beside=["row", *findings]).to_dict("list")
    table = pd.DataFrame({"row": cells.index + 1, **kept, **findings})
    baseline = pipeline.explainer(classes).baseline
    table.attrs = {"classes": names.tolist(), "baseline": baseline, "notes": suspects.notes}
    return table


def _reasons(contributions: pd.DataFrame, cells: pd.DataFrame) -> dict[str, np.ndarray]:
    """The columns that raise each row's probability most. A row may have fewer than `REASONS`."""
    spelled = match_names(contributions.columns.tolist(), cells.columns.tolist())
    names = np.array([spelled[name] for name in contributions.columns], dtype=object)
    values, amounts = cells[names].to_numpy(), contributions.to_numpy()
    least = np.maximum(_LEAST_SHARE * amounts.max(axis=1), 1e-6)
    rows, reasons = np.arange(len(amounts)), {}
    for place, column in enumerate(np.argsort(-amounts, kind="stable").T[:REASONS], start=1):
        absent = amounts[rows, column] < least
        reasons[f"column_{place}"] = np.where(absent, "", names[column])
        reasons[f"value_{place}"] = np.where(absent, "", values[rows, column])
        reasons[f"contribution_{place}"] = np.where(absent, np.nan, amounts[rows, column])
    return reasons

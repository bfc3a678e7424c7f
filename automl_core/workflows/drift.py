"""Whether new rows are like those that a pipeline was trained on."""

import math
import os
from collections.abc import Callable, Iterable
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from automl_core.interfaces.coded import Coded
from automl_core.pipeline import Pipeline
from automl_core.prediction.scores import PERCENTILES, Scores, ScoreTally, scores_of
from automl_core.runs.folder import Run
from automl_core.runs.outcome import load_predictions
from automl_core.table import read_batches
from automl_core.table.columns import Date, Text
from automl_core.table.profile import Profile
from automl_core.validation.moves import ColumnTally
from automl_core.validation.reliance import Reservoir, reliance
from automl_core.workflows.evaluate import run_at
from automl_core.workflows.predict import history_for

# Harm only orders the columns, so a few rows, and the columns that moved most, are enough.
_ROWS_FOR_HARM, _COLUMNS_FOR_HARM = 200, 50
# The mean score has moved if it is this many times training's, or that part of it, and so many
# standard errors away.
_SCORE_RATIO, _STANDARD_ERRORS = 1.5, 5
# With fewer rows, only a move of a fifth of them or more can be told from chance.
_FEW_ROWS = 100
# The fewest that a pipeline's histogram of a large table rests on.
_HISTOGRAM_ROWS = 400


def drift_rows(
    pipeline: Pipeline,
    folder: Path | None,
    data: Any,
    *,
    history: Any = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> dict[str, Any]:
    """`Pipeline.drift`. `folder` is the pipeline's run, if it is known."""
    read: Callable[[], Iterable[pd.DataFrame]]
    if isinstance(data, str | os.PathLike):
        read = partial(read_batches, Path(data), sheet, encoding=encoding, trained=pipeline.trained)
    else:
        read = [pipeline.as_frame(data)].copy
    run = run_at(folder)
    columns, notes = _column_tally(pipeline, run)
    scores, sample = ScoreTally(pipeline.state.audited), Reservoir(_ROWS_FOR_HARM)
    past = history_for(pipeline, history, read(), encoding)
    for batch, coded in pipeline.code_batches(read(), past, columns.intake):
        proba = pipeline.proba_of(coded)
        scores.add(proba, pipeline.decide_codes(proba, batch))
        columns.add(batch, coded.native)
        sample.add(coded)

    usual, now = pipeline.state.scores, scores.result()
    if usual is None and run is not None:
        usual = scores_of(load_predictions(run), pipeline.state.audited)
    moved = _moved_columns(pipeline, columns, sample.rows, (usual or now).deviation)
    compared = _compared(pipeline, usual, now)
    if now.rows < _FEW_ROWS:
        notes.append(f"With only {now.rows:,} rows, a small move cannot be told from chance.")
    return {
        "rows": now.rows,
        "drifted": bool(moved) or compared["moved"],
        "columns": moved,
        "columns_checked": len(pipeline.schema.used),
        "scores": compared,
        "notes": notes,
    }


def _moved_columns(
    pipeline: Pipeline, tally: ColumnTally, rows: Coded, spread: float
) -> list[dict[str, Any]]:
    """Most harmful first. Harm is the size of the move times the reliance on the column."""
    found = [(column, tally.moves(place)) for place, column in enumerate(pipeline.schema.used)]
    found = sorted((each for each in found if each[1]), key=lambda each: -each[1][0].size)
    moved = []
    for rank, (column, moves) in enumerate(found):
        size, harm = float(moves[0].size), None
        if rank < _COLUMNS_FOR_HARM:
            # A pipeline holds no text to try, so text is taken to explain all the scores' spread.
            harm = size * (spread if column.worded else reliance(pipeline, rows, column.name))
        details = [asdict(move) | {"size": float(move.size)} for move in moves]
        moved.append({"name": column.name, "size": size, "harm": harm, "moves": details})
    return sorted(moved, key=lambda each: 1 if each["harm"] is None else -each["harm"])


def _compared(pipeline: Pipeline, usual: Scores | None, now: Scores) -> dict[str, Any]:
    """Calibrated scores average the classes' frequency, which every pipeline knows."""
    classes = pipeline.state.audited
    mean = usual.mean if usual else float(pipeline.state.background.frequencies[classes].sum())
    spread = max(now.deviation, usual.deviation if usual else math.sqrt(mean * (1 - mean)))
    error = spread * math.sqrt(1 / now.rows + 1 / (usual.rows if usual else _HISTOGRAM_ROWS))
    far = not mean / _SCORE_RATIO < now.mean < mean * _SCORE_RATIO
    percentiles = {
        f"p{percent}": {"training": usual and usual.percentiles[n], "new": now.percentiles[n]}
        for n, percent in enumerate(PERCENTILES)
    }
    return {
        "classes": [pipeline.labels.names[code] for code in classes],
        "moved": far and abs(now.mean - mean) > _STANDARD_ERRORS * error,
        "flag_rate": {"training": usual and usual.flag_rate, "new": now.flag_rate},
        "mean": {"training": mean, "new": now.mean},
        **percentiles,
    }


def _column_tally(pipeline: Pipeline, run: Run | None) -> tuple[ColumnTally, list[str]]:
    """A pipeline of format 1 has no profiles, but its run or its histogram can stand in."""
    schema = pipeline.schema
    if not schema.profiles and run is not None:
        schema = schema.profiled(run.task.X, run.task.time)
    if schema.profiles or not schema.used:  # History may give every column.
        return ColumnTally(schema, [schema.profiles[column.name] for column in schema.used]), []
    profiles = []
    for column, place in zip(schema.used, schema.gauge.places.tolist(), strict=True):
        values, shares = pipeline.state.background.histogram(place)
        filled = values > 0 if isinstance(column, Text) else ~np.isnan(values)
        profile = Profile(rows=_HISTOGRAM_ROWS, gaps=float(shares[~filled].sum()))
        if filled.any() and not isinstance(column, Date):
            shares = shares[filled] / shares[filled].sum()
            below = shares.cumsum()
            points = [float(str(value)) for value in values[filled]]
            profile = replace(profile, quantiles=points, under=below - shares, below=below)
        profiles.append(profile)
    note = "This pipeline has only a coarse histogram of training. Its run folder shows more."
    return ColumnTally(schema, profiles, coarse=True), [note]

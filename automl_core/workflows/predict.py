"""Applying a saved pipeline to new files."""

import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from automl_core.history.store import History
from automl_core.pipeline import Pipeline
from automl_core.table import read_batches
from automl_core.table.names import kept_columns


def history_for(
    pipeline: Pipeline, given: Any, data: Iterable[pd.DataFrame], encoding: str | None = None
) -> History | None:
    """All that the batches of `data` may look back on: what was `given`, and each other.

    Without `--entity`, `data` is not read.
    """
    past = pipeline.as_history(given, encoding)
    with warnings.catch_warnings(action="ignore"):  # They come again when the rows are scored.
        return None if past is None else past.with_data(data)


def predict_file(
    pipeline: Pipeline,
    data: Path,
    keep: Sequence[str] = (),
    sheet: str | None = None,
    encoding: str | None = None,
    history: tuple[Path, ...] = (),
    report: Callable[[str], None] = lambda line: None,
) -> Iterator[pd.DataFrame]:
    """Batches of the kept columns, `prediction` and `p_<class>`, a row per input row."""
    names = pipeline.labels.names
    added = ["prediction", *(f"p_{name}" for name in names)]
    read = partial(read_batches, data, sheet, keep, encoding=encoding, trained=pipeline.trained)
    past = history_for(pipeline, history, read(), encoding)
    rows, started = 0, time.monotonic()
    for batch, coded in pipeline.code_batches(read(), past):
        kept = kept_columns(batch, keep, beside=added)
        proba = pipeline.proba_of(coded)
        columns = [np.array(names, dtype=object)[pipeline.decide_codes(proba, batch)], *proba.T]
        yield kept.assign(**dict(zip(added, columns, strict=True)))
        rows += len(batch)
        report(f"{rows:,} rows predicted in {time.monotonic() - started:.0f} s")

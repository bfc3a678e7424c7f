"""Applying a saved pipeline to new files."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from automl_core.pipeline import Pipeline
from automl_core.table import read_batches
from automl_core.table.names import kept_columns


def predict_file(
    pipeline: Pipeline,
    data: Path,
    keep: Sequence[str] = (),
    sheet: str | None = None,
    encoding: str | None = None,
) -> Iterator[pd.DataFrame]:
    """Batches of the kept columns, `prediction` and `p_<class>`, a row per input row."""
    names = pipeline.labels.names
    added = ["prediction", *(f"p_{name}" for name in names)]
    for batch in read_batches(data, sheet, keep, encoding=encoding, trained=pipeline.trained):
        kept = kept_columns(batch, keep, beside=added)
        proba = pipeline.predict_proba(batch)
        columns = [np.array(names, dtype=object)[pipeline.decide(proba)], *proba.T]
        yield kept.assign(**dict(zip(added, columns, strict=True)))

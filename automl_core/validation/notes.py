"""What a reader must know to trust an evaluation, in sentences."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from automl_core.prediction.promise import Promise, fingerprint_of, own_cells
from automl_core.table import Schema
from automl_core.table.names import listed
from automl_core.task.copies import row_hashes

# The usual rule of thumb. With fewer, a recall's interval can be over 0.1 wide on each side.
_ENOUGH_POSITIVE_ROWS = 100
# Rows equal by chance are taken for training rows only past so many deviations.
_BEYOND_CHANCE = 4
_FLATTERED = "The scores flatter the pipeline. Give it rows that the search did not have."


def training_rows_note(
    native: np.ndarray,
    y: np.ndarray,
    schema: Schema,
    promise: Promise | None,
    training: np.ndarray | None,
) -> str | None:
    """A run has the `training` rows to count by. A bare pipeline knows only the whole table."""
    if training is not None:
        known, copies = np.unique(row_hashes(own_cells(training, schema)), return_counts=True)
        seen = int(np.isin(row_hashes(own_cells(native, schema)), known).sum())
        # A new row repeats a training row about as often as those repeat each other.
        by_chance = len(native) * (1 - np.count_nonzero(copies == 1) / len(training))
        if seen > by_chance + _BEYOND_CHANCE * np.sqrt(
            by_chance * (1 + len(native) / len(training))
        ):
            return f"{seen:,} of these {len(native):,} rows are training rows. {_FLATTERED}"
    if promise is None or promise.fingerprint is None:
        return None
    if fingerprint_of(native[y == promise.rarest], schema) == promise.fingerprint:
        return f"This table holds the training rows. {_FLATTERED}"
    return None


def class_notes(
    y: np.ndarray, names: Sequence[str], positive: str, positive_rows: int
) -> Iterator[str]:
    counts = np.bincount(y, minlength=len(names))
    if absent := [name for name, count in zip(names, counts, strict=True) if not count]:
        present = len(names) - len(absent)
        effect = (
            f"Scores that average over classes, such as AUC, cover the other {present} alone."
            if present > 1
            else "Most scores need two classes."
        )
        yield f"No row is of the class {listed(absent)}. {effect}"
    if 0 < positive_rows < _ENOUGH_POSITIVE_ROWS:
        yield (
            f"Rows of {positive!r}: {positive_rows}. A precise validation takes at least "
            f"{_ENOUGH_POSITIVE_ROWS}."
        )


def fell_short(
    found: Mapping[str, Mapping[str, Any]], promised: Mapping[str, Any], signs: Mapping[str, int]
) -> list[str]:
    """The metrics that are worse than promised by more than the two intervals allow together."""
    short = []
    for name, now in found.items():
        then = promised.get(name)
        if then and then["value"] is not None and now["value"] is not None:
            lower, upper = (now, then) if signs[name] > 0 else (then, now)
            slack = np.hypot(lower["high"] - lower["value"], upper["value"] - upper["low"])
            if upper["value"] - lower["value"] > slack:
                short.append(name)
    return short

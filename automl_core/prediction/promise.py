"""What a search expected of its pipeline. The pipeline carries it, for `evaluate` to check."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from automl_core.table import Schema
from automl_core.task.copies import row_hashes
from automl_core.task.task import Task


@dataclass(frozen=True, kw_only=True)
class Promise:
    """
    Attributes:
        estimate, class_counts: As in `summary.json`.
        fingerprint: See `fingerprint_of`. Also `None` in a run that is older than this field.
    """

    estimate: dict[str, dict[str, Any]]
    class_counts: dict[str, int]
    fingerprint: int | None = None

    @classmethod
    def of(cls, summary: dict[str, Any], fingerprint: int | None = None) -> Self:
        estimate, counts = summary["estimate"], summary["class_counts"]
        return cls(estimate=estimate, class_counts=counts, fingerprint=fingerprint)

    @classmethod
    def made(cls, summary: dict[str, Any], task: Task, schema: Schema) -> Self:
        rarest = task.columns(schema.names)[task.y == cls.of(summary).rarest]
        return cls.of(summary, fingerprint_of(rarest, schema))

    @property
    def rarest(self) -> int:
        return int(np.argmin(list(self.class_counts.values())))


def own_cells(native: np.ndarray, schema: Schema) -> np.ndarray:
    """Without the columns of history, which depend on what other rows are at hand."""
    return native[:, : native.shape[1] - len(schema.recalled)]


def fingerprint_of(rarest_rows: np.ndarray, schema: Schema) -> int | None:
    """One number for the rarest class's native rows, in any order.

    It tells whether a table is the training table, but not whether any one row was in it.
    `None` where history gives every column, as all tables then look alike.
    """
    if not schema.used:
        return None
    hashes = row_hashes(own_cells(rarest_rows, schema))
    # A row's hash is a sum over its cells. Squared, it also depends on which cells are together.
    return int((hashes * (hashes >> 17)).sum())

"""How long a trial will take: its declared cost, scaled to the table, corrected by experience."""

import statistics
from collections import defaultdict
from collections.abc import Mapping

from automl_core.record import Record
from automl_core.run import Run
from automl_core.specs import ModelSpec

_REFERENCE_ROWS = 4_000  # A training fold of the table that `Start.cost` is declared for.
_OVERHEAD_ROWS = 1_500  # What a fit costs whatever its size, in rows' worth.
_RECENT = 5


class Costs:
    def __init__(self, run: Run, models: Mapping[str, ModelSpec]) -> None:
        task = run.task
        widths = {"native": len(task.levels), "dense": len(run.encoders[0].sources)}
        shape = (task.n_classes / 2) ** 0.8 * task.n_folds / 5
        self._scales = {
            name: shape * ((widths[spec.input] + 20) / 40) ** 0.85 for name, spec in models.items()
        }
        self._surprises: dict[tuple[str, ...], list[float]] = defaultdict(list)

    def seconds(self, sampler: str, model: str, cost: float, rows: int) -> float:
        seen = self._surprises[model, sampler] or self._surprises[model,] or [1.0]
        return cost * self._size(model, rows) * statistics.median(seen[-_RECENT:])

    def cost_of(self, record: Record) -> float:
        """The declared cost that would have foretold this trial's time."""
        return record.seconds / self._size(record.model, record.rows)

    def observe(self, record: Record, cost: float) -> None:
        surprise = self.cost_of(record) / cost
        if record.complete:
            self._surprises[record.model,].append(surprise)
            self._surprises[record.model, record.sampler].append(surprise)
        elif surprise > 2:  # It was stopped, so it would have taken longer still.
            self._surprises[record.model, record.sampler].append(2 * surprise)

    def _size(self, model: str, rows: int) -> float:
        return self._scales[model] * (rows + _OVERHEAD_ROWS) / (_REFERENCE_ROWS + _OVERHEAD_ROWS)

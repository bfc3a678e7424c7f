"""How long a trial will take: its declared cost, scaled to the table, corrected by experience."""

import statistics
from collections import defaultdict

from automl_core.record import Record
from automl_core.task.task import Task

_REFERENCE_ROWS = 4_000  # A training fold of the table that `Start.cost` is declared for.
_OVERHEAD_ROWS = 1_500  # What a fit costs whatever its size, in rows' worth.
_RECENT = 5


class Costs:
    def __init__(self, task: Task) -> None:
        columns = (len(task.levels) + 10) / 30
        self._table = columns * (task.n_classes / 2) ** 0.8 * task.n_folds / 5
        self._surprises: dict[tuple[str, ...], list[float]] = defaultdict(list)

    def seconds(self, sampler: str, model: str, cost: float, rows: int) -> float:
        for key in ((model, sampler), (model,)):
            if seen := self._surprises[key]:
                return self._declared(cost, rows) * statistics.median(seen[-_RECENT:])
        return self._declared(cost, rows)

    def cost_of(self, record: Record) -> float:
        """The declared cost that would have foretold this trial's time."""
        return record.seconds / self._declared(1.0, record.rows)

    def observe(self, record: Record, cost: float) -> None:
        surprise = self.cost_of(record) / cost
        if record.complete:
            self._surprises[record.model,].append(surprise)
            self._surprises[record.model, record.sampler].append(surprise)
        elif surprise > 2:  # It was stopped, so it would have taken longer still.
            self._surprises[record.model, record.sampler].append(2 * surprise)

    def _declared(self, cost: float, rows: int) -> float:
        return cost * self._table * (rows + _OVERHEAD_ROWS) / (_REFERENCE_ROWS + _OVERHEAD_ROWS)

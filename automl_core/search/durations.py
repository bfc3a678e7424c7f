"""How long a trial will take: its declared cost, scaled to the table, corrected by experience."""

import statistics
from collections import defaultdict
from collections.abc import Mapping

from automl_core.runs.folder import Run
from automl_core.specs import ModelSpec
from automl_core.trials.record import Record, kept_share

_REFERENCE_ROWS = 4_000  # A training fold of the table that `Start.cost` is declared for.
_OVERHEAD_ROWS = 1_500  # What a fit costs whatever its size, in rows' worth.
_RECENT = 5
# By a model's input. Boosters grow a tree for each class, but a network only widens its output.
_POWER_OF_CLASSES = {"native": 0.8, "dense": 0.3}


class Costs:
    def __init__(self, run: Run, models: Mapping[str, ModelSpec]) -> None:
        task = run.task
        self._widths = {"native": len(task.levels), "dense": len(run.encoders[0].sources)}
        self._inputs = {name: spec.input for name, spec in models.items()}
        self._classes, self._folds = task.n_classes, task.n_folds
        self._surprises: dict[tuple[str, ...], list[float]] = defaultdict(list)

    def seconds(self, sampler: str, model: str, cost: float, rows: int, share: float) -> float:
        """On so many rows a fold, and that `share` of the columns, without the scoring."""
        seen = self._surprises[model, sampler] or self._surprises[model,] or [1.0]
        return cost * self._size(model, rows, share) * statistics.median(seen[-_RECENT:])

    def cost_of(self, record: Record) -> float:
        """The declared cost that would have foretold this trial's time."""
        size = self._size(record.model, record.rows, kept_share(record.params))
        return (record.seconds - record.scoring_seconds) / size

    def observe(self, record: Record, cost: float) -> None:
        surprise = self.cost_of(record) / cost
        if record.complete:
            self._surprises[record.model,].append(surprise)
            self._surprises[record.model, record.sampler].append(surprise)
        elif surprise > 2:  # It was stopped, so it would have taken longer still.
            self._surprises[record.model, record.sampler].append(2 * surprise)

    def _size(self, model: str, rows: int, share: float) -> float:
        view = self._inputs[model]
        length = (rows + _OVERHEAD_ROWS) / (_REFERENCE_ROWS + _OVERHEAD_ROWS)
        width = ((share * self._widths[view] + 20) / 40) ** 0.85
        return length * width * (self._classes / 2) ** _POWER_OF_CLASSES[view] * self._folds / 5

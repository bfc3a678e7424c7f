"""How long a trial will take: its declared cost, scaled to the table, corrected by experience."""

import statistics
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from automl_core.features import Encoder
from automl_core.specs import FeatureSpec, ModelSpec
from automl_core.task.task import Task
from automl_core.trials.record import Record, kept_share

# The table that `Start.cost` is declared for. The rows are those that one fold trains on.
_REFERENCE_ROWS, _REFERENCE_COLUMNS, _REFERENCE_CLASSES, _REFERENCE_FOLDS = 4_000, 20, 2, 5
# What a fit costs however small its table is, as so many further rows and columns.
_OVERHEAD_ROWS, _OVERHEAD_COLUMNS = 1_500, 20
_REFERENCE_CHARACTERS = 100  # Of text in a row, for features that read it.
_FEATURE_CLASS_EXPONENT = 0.5  # Part of a feature's work is done once, and part for each class.
_COLUMN_EXPONENT = 0.85  # Below 1, since many models look at only some columns in each step.
_RECENT = 5  # Trials whose median corrects a forecast: it ignores an outlier, yet follows a trend.
# A trial that ended unfinished after this many times its forecast was probably stopped for time.
# It is then taken to need this many times what it had.
_OVERRUN = 2


@dataclass(frozen=True, kw_only=True)
class TableSize:
    """All that the budget needs to know of a table.

    Attributes:
        rows: The most rows that a fold can train on.
        rare_share: The share of rows outside the largest class.
        columns, dense_columns: The widths of the native and of the dense view.
        characters: How much text a row has on average.
    """

    rows: int
    rare_share: float
    columns: int
    dense_columns: int
    classes: int
    folds: int
    characters: float = 0.0

    @classmethod
    def of(cls, task: Task, encoder: Encoder) -> Self:
        return cls(
            rows=max(map(len, task.training_sets)),
            rare_share=1 - task.class_counts.max() / len(task.y),
            columns=len(task.levels),
            dense_columns=len(encoder.sources),
            classes=task.n_classes,
            folds=task.n_folds,
            characters=task.coded.characters,
        )

    def work(self, rows: int, width: float, class_exponent: float) -> float:
        """How many times more work this is than the reference table, at `width` times its own."""
        length = (rows + _OVERHEAD_ROWS) / (_REFERENCE_ROWS + _OVERHEAD_ROWS)
        classes = (self.classes / _REFERENCE_CLASSES) ** class_exponent
        return length * width * classes * self.folds / _REFERENCE_FOLDS


def _width(columns: float) -> float:
    ratio = (columns + _OVERHEAD_COLUMNS) / (_REFERENCE_COLUMNS + _OVERHEAD_COLUMNS)
    return ratio**_COLUMN_EXPONENT


def feature_seconds(spec: FeatureSpec, size: TableSize, rows: int) -> float:
    """As declared: a feature runs too seldom for experience to correct that."""
    width = size.characters / _REFERENCE_CHARACTERS if spec.reads_text else _width(size.columns)
    return spec.starts[0].cost * size.work(rows, width, _FEATURE_CLASS_EXPONENT)


class Durations:
    def __init__(self, size: TableSize, models: Mapping[str, ModelSpec]) -> None:
        self._size, self._models = size, models
        # Real times over declared ones, by model and by (model, sampler).
        self._ratios: dict[tuple[str, ...], list[float]] = defaultdict(list)

    def seconds(self, sampler: str, model: str, cost: float, rows: int, share: float) -> float:
        """On so many rows a fold, and that `share` of the columns, without the scoring."""
        seen = self._ratios[model, sampler] or self._ratios[model,] or [1.0]
        return cost * self._scale(model, rows, share) * statistics.median(seen[-_RECENT:])

    def cost_of(self, record: Record) -> float:
        """The declared cost that would have foretold this trial's time."""
        scale = self._scale(record.model, record.rows, kept_share(record.params))
        return (record.seconds - record.scoring_seconds - record.feature_seconds) / scale

    def observe(self, record: Record, cost: float) -> None:
        ratio = self.cost_of(record) / cost
        if record.complete:
            self._ratios[record.model,].append(ratio)
            self._ratios[record.model, record.sampler].append(ratio)
        elif ratio > _OVERRUN:
            self._ratios[record.model, record.sampler].append(_OVERRUN * ratio)

    def _scale(self, model: str, rows: int, share: float) -> float:
        size, spec = self._size, self._models[model]
        columns = share * (size.columns if spec.input == "native" else size.dense_columns)
        return size.work(rows, _width(columns), spec.class_exponent)

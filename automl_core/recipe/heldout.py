"""The rows that every trial's out-of-fold probabilities describe."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from automl_core.components.scoring import Predictions
from automl_core.components.thinning import class_quotas
from automl_core.task.task import Task


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Each fold's validation rows, one fold after another. A row appears once per repeat.

    Attributes:
        row: Its place in the task.
        fold: The fold whose model predicts it.
        block: Its fold in the first repeat. A block is scored by a recipe fitted on other blocks.
        multiplicity: How many rows it represents: 1, unless a large table's rows were thinned.
        weight: `multiplicity` times the user's weight.
        priors: Per fold, the class shares of its training rows.
    """

    row: np.ndarray
    fold: np.ndarray
    block: np.ndarray
    y: np.ndarray
    multiplicity: np.ndarray
    weight: np.ndarray
    unit: np.ndarray
    priors: np.ndarray
    ordered: bool

    @classmethod
    def of(cls, task: Task, multiplicity: np.ndarray) -> Self:
        """`multiplicity` has a value per row of the task, 0 for one that is not scored."""
        weight = np.ones(len(task.y), np.float32) if task.weight is None else task.weight
        parts, totals = [], []
        for train, validation in map(task.split, range(task.n_folds)):
            parts.append(validation[multiplicity[validation] > 0])
            totals.append(np.bincount(task.y[train], weight[train], task.n_classes) + 1e-9)
        row = np.concatenate(parts)
        return cls(
            row=row,
            fold=np.repeat(np.arange(len(parts)), [len(part) for part in parts]),
            block=task.fold[0, row],
            y=task.y[row].astype(np.intp),
            multiplicity=multiplicity[row].astype(float),
            weight=multiplicity[row].astype(float) * weight[row],
            unit=task.unit[row],
            priors=np.array([total / total.sum() for total in totals]),
            ordered=task.ordered,
        )

    @cached_property
    def shares(self) -> np.ndarray:
        """The class frequencies that probabilities are calibrated to."""
        totals = np.bincount(self.y, self.weight, self.priors.shape[1])
        totals = np.where(totals > 0, totals, 0.5)
        return totals / totals.sum()

    @cached_property
    def splits(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Pairs of the places that a recipe is fitted on and the places that it then scores.

        Under `--order` only earlier blocks are used, so the first is never scored. The last pair
        fits the final recipe, on everything, and scores nothing.
        """
        pairs = []
        for block in np.unique(self.block):
            others = self.block < block if self.ordered else self.block != block
            if others.any():
                pairs.append((np.flatnonzero(others), np.flatnonzero(self.block == block)))
        return [*pairs, (np.arange(len(self.y)), np.arange(0))]

    @cached_property
    def scored(self) -> np.ndarray:
        """The places that a shown score covers, in the order of `splits`."""
        return np.concatenate([scored for _, scored in self.splits])

    def predictions(self, proba: np.ndarray, decided: np.ndarray) -> Predictions:
        """Attach the truth to probabilities and decisions for the `scored` places."""
        return Predictions(self.y[self.scored], proba, decided, self.weight[self.scored])

    def balanced_weight(self, places: np.ndarray) -> np.ndarray:
        """Weights under which these places have the overall class shares, whichever they are."""
        y, weight = self.y[places], self.weight[places]
        totals = np.bincount(y, weight, len(self.shares))
        return weight * (self.shares * weight.sum() / totals.clip(1e-12))[y]


def sample_rows(
    y: np.ndarray, hardness: np.ndarray, total: int, rng: np.random.Generator
) -> np.ndarray:
    """Choose about `total` rows to score, and return how many rows each stands for (0 if none).

    Rare classes are kept whole. In a large class the chance grows with `hardness`, so the rows
    that could become false alarms are all kept, and precision is measured rather than guessed.
    """
    chance = np.ones(len(y), np.float32)
    counts = np.bincount(y)
    for label, quota in enumerate(class_quotas(counts, total)):
        if quota < counts[label]:
            members = y == label
            appeal = hardness[members] + 0.3 * hardness[members].mean() + 1e-12
            for _ in range(8):  # What is clipped at certainty goes to the other rows.
                appeal = np.minimum(1.0, appeal * (quota / appeal.sum()))
            chance[members] = appeal
    return np.where(rng.random(len(y), dtype=np.float32) < chance, 1 / chance, 0).astype(np.float32)

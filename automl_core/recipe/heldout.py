"""The rows that every trial's out-of-fold probabilities describe."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from automl_core.components.scoring import Predictions
from automl_core.components.thinning import class_quotas
from automl_core.recipe.outlook import Outlook, reweighted, stretches
from automl_core.task.task import Task


@dataclass(frozen=True, eq=False)
class Forecasts:
    """What `--order` adds to the held-out rows.

    Attributes:
        known_from: Per place, the first block whose recipe may use its label, after the gap.
        outlooks: Per block, a forecast from the labels known before it; then the next period's.
        prior: The class shares of all rows, which the saved model trains on.
    """

    known_from: np.ndarray
    outlooks: list[Outlook]
    prior: np.ndarray

    @classmethod
    def of(cls, task: Task, row: np.ndarray, weight: np.ndarray) -> Self:
        assert task.period is not None
        assert task.time is not None
        stretch, when = stretches(task.period)
        cells, block = stretch * task.n_classes + task.y, task.fold[0]
        observations = weight * (weight.sum(dtype=float) / np.square(weight, dtype=float).sum())

        def forecast(known: np.ndarray | slice, ahead: float) -> Outlook:
            totals = np.bincount(cells[known], observations[known], len(when) * task.n_classes)
            return Outlook.forecast(totals.reshape(len(when), -1), when, ahead)

        starts, outlooks, ripe_at = [], [], task.time + task.gap
        for inside in (block == number for number in range(task.n_folds)):
            starts.append(task.time[inside].min())
            outlooks.append(forecast(ripe_at < starts[-1], when[stretch[inside]].mean()))
        outlooks.append(forecast(slice(None), 1 + np.mean(block == block.max()) / 2))
        prior = Outlook.steady(np.bincount(task.y, weight, task.n_classes)).shares
        return cls(np.searchsorted(starts, ripe_at[row], side="right"), outlooks, prior)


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
        stake: Under `--miss-cost`, what it costs to miss it.
        replay: Under `--order`, recipes aim at the period after the table, and rows are weighted
            to stand for it. In a replay each aims at its own block, as it would have at the time.
    """

    row: np.ndarray
    fold: np.ndarray
    block: np.ndarray
    y: np.ndarray
    multiplicity: np.ndarray
    weight: np.ndarray
    unit: np.ndarray
    priors: np.ndarray
    forecasts: Forecasts | None
    replay: bool = False
    stake: np.ndarray | None = None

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
            forecasts=Forecasts.of(task, row, weight) if task.ordered else None,
        )

    @property
    def ordered(self) -> bool:
        return self.forecasts is not None

    @cached_property
    def repeats(self) -> float:
        return len(self.row) / len(np.unique(self.row))

    @cached_property
    def outlook(self) -> Outlook:
        """What to expect of new rows: under `--order`, of those of the next period."""
        return self.forecasts.outlooks[-1] if self.forecasts else self._steady(slice(None))

    @property
    def shares(self) -> np.ndarray:
        """The class frequencies that the pipeline's probabilities are calibrated to."""
        return self.outlook.shares

    @cached_property
    def splits(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Pairs of the places that a recipe is fitted on and the places that it then scores.

        Under `--order` only labels known before a block are used, so the first is never scored.
        The last pair fits the final recipe, on everything, and scores nothing.
        """
        pairs = []
        for block in np.unique(self.block):
            others = self.forecasts.known_from <= block if self.forecasts else self.block != block
            if others.any():
                pairs.append((np.flatnonzero(others), np.flatnonzero(self.block == block)))
        return [*pairs, (np.arange(len(self.y)), np.arange(0))]

    @cached_property
    def scored(self) -> np.ndarray:
        """The places that a shown score covers, in the order of `splits`."""
        return np.concatenate([scored for _, scored in self.splits])

    @cached_property
    def aims(self) -> list[Outlook]:
        """Per split, what its recipe expects of the rows that it will meet."""
        if not (self.forecasts and self.replay):
            return [self.outlook] * len(self.splits)
        blocks = [self.block[scored[0]] for _, scored in self.splits[:-1]]
        return [*(self.forecasts.outlooks[block] for block in blocks), self.outlook]

    @cached_property
    def pasts(self) -> list[Outlook]:
        """Per split, the class shares to give the rows that it is fitted on, with no forecast.

        Shuffled blocks get the overall shares. As they are, they would hint at the labels of the
        scored block by what they lack.
        """
        return [self._steady(fitted) for fitted, _ in self.splits] if self.ordered else self.aims

    def predictions(self, proba: np.ndarray, decided: np.ndarray) -> Predictions:
        """Attach the truth to probabilities and decisions for the `scored` places."""
        places = self.scored
        weight, count = self.weight[places], self.multiplicity[places]
        stake = None if self.stake is None else self.stake[places]
        rows = Predictions(self.y[places], proba, decided, weight, count, stake)
        if self.ordered and not self.replay:
            return rows.scaled(reweighted(rows.y, weight, self.shares))
        return rows

    def weight_for(self, outlook: Outlook, places: np.ndarray) -> np.ndarray:
        """Weights under which these places have the outlook's class shares."""
        return self.weight[places] * reweighted(self.y[places], self.weight[places], outlook.shares)

    def _steady(self, places: np.ndarray | slice) -> Outlook:
        n_classes = self.priors.shape[1]
        return Outlook.steady(np.bincount(self.y[places], self.weight[places], n_classes))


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

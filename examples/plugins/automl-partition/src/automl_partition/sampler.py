"""Splits the larger classes into parts, trains a model on each, and averages the models.

Unlike under-sampling or bagging, it leaves no row unused.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from automl_core import Context, Features, Fold, Learner, Panel, Predictor, Rows, panels_of


@dataclass(frozen=True, kw_only=True)
class Partition:
    max_parts: int

    def wrap(self, learner: Learner) -> Learner:
        return Partitioned(learner, self.max_parts)


@dataclass(frozen=True)
class Partitioned:
    learner: Learner
    max_parts: int

    def fit_folds(self, folds: Sequence[Fold], context: Context) -> list[Predictor]:
        rng = np.random.default_rng(context.seed)
        n_parts = min(self.max_parts, *(_imbalance(fold.train.y) for fold in folds))
        hands = [_deal(fold.train.y, n_parts, rng) for fold in folds]
        models = []
        # One call for each part, with every fold in it, lets the folds share a stopping round.
        for part in range(n_parts):
            smaller = [
                replace(fold, train=fold.train.take(hand[part]))
                for fold, hand in zip(folds, hands, strict=True)
            ]
            models.append(self.learner.fit_folds(smaller, context.share(1 / (n_parts - part))))
        return [Average(members) for members in zip(*models, strict=True)]


def _imbalance(y: np.ndarray) -> int:
    sizes = np.unique(y, return_counts=True)[1]
    return round(sizes.max() / sizes.min())


def _deal(y: np.ndarray, n_parts: int, rng: np.random.Generator) -> list[np.ndarray]:
    """The row numbers of each part. No piece of a class is much smaller than the rarest class."""
    classes = [rng.permutation(np.flatnonzero(y == label)) for label in np.unique(y)]
    smallest = min(map(len, classes))
    pieces = [np.array_split(rows, min(n_parts, round(len(rows) / smallest))) for rows in classes]
    return [np.concatenate([each[part % len(each)] for each in pieces]) for part in range(n_parts)]


@dataclass(frozen=True)
class Average:
    members: tuple[Predictor, ...]

    def predict_proba(self, X: Features) -> np.ndarray:
        return np.mean([member.predict_proba(X) for member in self.members], axis=0)

    def panels(self, rows: Rows, classes: Sequence[str]) -> list[Panel]:
        """What the report shows: how far the parts agree, then the first model's own panels."""
        means = [member.predict_proba(rows.X).mean(axis=0).tolist() for member in self.members]
        agreement = Panel(
            title="Mean probability from each part",
            kind="table",
            values=means,
            rows=[str(part + 1) for part in range(len(means))],
            columns=classes,
            row_title="Part",
        )
        return [agreement, *panels_of(self.members[0], rows, classes)]

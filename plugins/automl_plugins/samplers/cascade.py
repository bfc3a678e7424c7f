"""Cascade under-sampling (Yang et al., 2023, doi:10.19734/j.issn.1001-3695.2023.01.0056)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from automl_core import Context, Fold, InputError, Learner, Predictor, Rows
from automl_plugins.samplers.sizes import class_sizes, hold_out
from automl_plugins.samplers.staged import (
    Plan,
    StagedPredictor,
    StagedSampler,
    class_recalls,
    combine,
    gmean,
)

_SHARE_FOR_WEIGHTS = 0.2


@dataclass(frozen=True, kw_only=True)
class Cascade(StagedSampler):
    """After each stage, deletes rows of the larger classes that the stage classified correctly.

    `balance` is the share of each class's excess over the smallest that is gone by the last
    stage; the paper's is 1. Under `weighting="gmean"`, a fifth of the training rows is set aside
    to score the stages.
    """

    fewest_stages = 2
    n_stages: int = 5
    weighting: Literal["uniform", "gmean"] = "uniform"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.weighting not in ("uniform", "gmean"):
            raise InputError(f"weighting must be 'uniform' or 'gmean', not {self.weighting!r}.")

    def wrap(self, learner: Learner) -> Learner:
        return super().wrap(learner) if self.weighting == "uniform" else _ByGmean(self, learner)

    def plan(self, rows: Rows, rng: np.random.Generator) -> Plan:
        sizes = class_sizes(rows.y)
        smallest = min(sizes.values())
        kept = np.ones(len(rows), dtype=bool)
        for number in range(1, self.n_stages):
            predictor = yield np.flatnonzero(kept)
            for label, size in sizes.items():
                members = np.flatnonzero(kept & (rows.y == label))
                # Aiming at a size, not a step, carries a shortfall over to the next stage.
                surplus = len(members) - self._size_at(number, size, smallest)
                if surplus > 0:
                    predicted = predictor.predict_proba(rows.X.take(members)).argmax(axis=1)
                    kept[rng.permutation(members[predicted == label])[:surplus]] = False
        yield np.flatnonzero(kept)

    def _size_at(self, number: int, size: int, smallest: int) -> int:
        """The rows that a class should have left after so many deletions."""
        excess = self.balance * (size - smallest)
        step = math.ceil(excess / (self.n_stages - 1))
        return size - min(number * step, round(excess))


@dataclass(frozen=True)
class _ByGmean:
    """Scores stages on rows cut from `train`: weights tuned on `watch` would flatter the trial."""

    cascade: Cascade
    learner: Learner

    def fit_folds(self, folds: Sequence[Fold], context: Context) -> list[Predictor]:
        rng = np.random.default_rng(context.seed)
        smaller, judges = [], []
        for fold in folds:
            stay, held = hold_out(fold.train.y, _SHARE_FOR_WEIGHTS, rng)
            smaller.append(replace(fold, train=fold.train.take(stay)))
            judges.append(fold.train.take(held))
        history = self.cascade.train(self.learner, smaller, context)
        return [
            _weigh(combine(stages, fold.train.y, context.n_classes), judge)
            for stages, fold, judge in zip(history, smaller, judges, strict=True)
        ]


def _weigh(staged: StagedPredictor, judge: Rows) -> StagedPredictor:
    """The weights stay equal where no row could be spared, or every stage misses a class."""
    if not len(judge):
        return staged
    scores = np.array([gmean(class_recalls(p, judge)) for p in staged.stage_proba(judge.X)])
    return replace(staged, weights=scores / scores.sum()) if scores.any() else staged

"""The loop that the cascade and its rivals share: a model per stage, each on rows of its own."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import ClassVar, NamedTuple

import numpy as np

from automl_core import (
    Context,
    Features,
    Fold,
    InputError,
    Learner,
    Panel,
    Predictor,
    Rows,
    panels_of,
)
from automl_plugins.samplers.sizes import check_balance

# Yields each stage's row numbers, and is sent the model that was trained on them.
type Plan = Generator[np.ndarray, Predictor]


class Stage(NamedTuple):
    rows: np.ndarray
    predictor: Predictor


def class_recalls(proba: np.ndarray, rows: Rows) -> dict[int, float]:
    """The recall of each class that `rows` holds, by the most probable class."""
    totals = rows.class_totals(proba.shape[1])
    found = rows.take(proba.argmax(axis=1) == rows.y).class_totals(proba.shape[1])
    return {int(label): found[label] / totals[label] for label in np.flatnonzero(totals)}


def gmean(recalls: dict[int, float]) -> float:
    return float(np.prod(np.power(list(recalls.values()), 1 / len(recalls))))


@dataclass(frozen=True, eq=False)
class StagedPredictor:
    """A weighted mean of `stages`. `counts[stage, class]` is how many rows each trained on."""

    stages: tuple[Predictor, ...]
    weights: np.ndarray
    counts: np.ndarray

    def stage_proba(self, X: Features) -> np.ndarray:
        """Each stage's own probabilities, indexed by stage, row and class."""
        return np.stack([stage.predict_proba(X) for stage in self.stages])

    def predict_proba(self, X: Features) -> np.ndarray:
        proba = np.zeros((len(X), self.counts.shape[1]))
        for weight, stage in zip(self.weights, self.stages, strict=True):
            proba += weight * stage.predict_proba(X)
        return proba

    def panels(self, rows: Rows, classes: Sequence[str]) -> list[Panel]:
        names = [str(number + 1) for number in range(len(self.stages))]
        recalls = [class_recalls(proba, rows) for proba in self.stage_proba(rows.X)]
        sizes = Panel(
            title="Training rows at each stage",
            kind="table",
            values=self.counts.tolist(),
            rows=names,
            columns=list(classes),
            row_title="Stage",
        )
        scores = Panel(
            title="Each stage alone",
            kind="table",
            values=[
                [weight, gmean(stage), *map(float, stage.values())]
                for weight, stage in zip(self.weights.tolist(), recalls, strict=True)
            ],
            rows=names,
            columns=["Weight", "G-mean", *(f"Recall of {classes[c]}" for c in recalls[0])],
            row_title="Stage",
            caption=f"On {len(rows):,} held-out rows, by each stage's most probable class.",
        )
        inner = panels_of(self.stages[-1], rows, classes)
        return [sizes, scores, *(replace(p, title=f"{p.title} (last stage)") for p in inner)]


@dataclass(frozen=True, kw_only=True)
class StagedSampler(ABC):
    """A sampler that trains a model in stages. A subclass says which rows each stage gets."""

    fewest_stages: ClassVar[int] = 1
    n_stages: int = 10
    balance: float = 1.0

    def __post_init__(self) -> None:
        check_balance(self.balance)
        if not isinstance(self.n_stages, Integral) or self.n_stages < self.fewest_stages:
            raise InputError(
                f"n_stages must be a whole number from {self.fewest_stages} up, "
                f"not {self.n_stages!r}."
            )

    @abstractmethod
    def plan(self, rows: Rows, rng: np.random.Generator) -> Plan:
        """The stages of one fold."""

    def wrap(self, learner: Learner) -> Learner:
        return _StagedLearner(self, learner)

    def train(self, learner: Learner, folds: Sequence[Fold], context: Context) -> list[list[Stage]]:
        """Each fold's stages. The folds advance together, and no stage starts past the deadline."""
        rngs = np.random.default_rng(context.seed).spawn(len(folds))
        plans = [self.plan(fold.train, rng) for fold, rng in zip(folds, rngs, strict=True)]
        chosen = [next(plan) for plan in plans]
        history: list[list[Stage]] = [[] for _ in folds]
        for number in range(self.n_stages):
            stages_left = self.n_stages - number
            predictors = learner.fit_folds(
                [replace(f, train=f.train.take(r)) for f, r in zip(folds, chosen, strict=True)],
                replace(context.share(1 / stages_left), seed=context.seed + number),
            )
            for stages, rows, predictor in zip(history, chosen, predictors, strict=True):
                stages.append(Stage(rows, predictor))
            if stages_left == 1 or context.seconds_left <= 0:
                break
            chosen = [plan.send(each) for plan, each in zip(plans, predictors, strict=True)]
        return history


@dataclass(frozen=True)
class _StagedLearner:
    sampler: StagedSampler
    learner: Learner

    def fit_folds(self, folds: Sequence[Fold], context: Context) -> list[Predictor]:
        history = self.sampler.train(self.learner, folds, context)
        return [
            combine(stages, fold.train.y, context.n_classes)
            for stages, fold in zip(history, folds, strict=True)
        ]


def combine(stages: Sequence[Stage], y: np.ndarray, n_classes: int) -> StagedPredictor:
    """The stages, weighted equally. Only the counts of their rows are kept."""
    return StagedPredictor(
        stages=tuple(stage.predictor for stage in stages),
        weights=np.full(len(stages), 1 / len(stages)),
        counts=np.array([np.bincount(y[stage.rows], minlength=n_classes) for stage in stages]),
    )

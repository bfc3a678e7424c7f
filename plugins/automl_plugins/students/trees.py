"""Boosted trees as a student. They follow a teacher's sharp steps better than a network does."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from automl_core import Context, Drawn, Features, Graph, Lesson
from automl_plugins.models.lightgbm import LightGBMPredictor, lightgbm
from automl_plugins.models.lightgbm_text import parse_trees
from automl_plugins.models.logits import draw_probabilities, outputs_of, prior_logits, probabilities
from automl_plugins.students.drawn_trees import draw_trees

_MOST_ROUNDS, _MOST_TREES = 250, 800  # A round grows a tree for each output.
_LEAVES, _ROWS_A_LEAF = (32, 64), 4_000  # More than 64 would predict far more slowly.
# Few rounds must each take a longer step. A teacher's probabilities have no noise to overfit.
_SUM_OF_RATES, _RATES = 35.0, (0.14, 0.5)
_ROUNDS_TO_TIME, _LEAST_ROUNDS = 3, 10
_QUICK_ROUNDS, _QUICK_LEAVES = 20, 12  # For weighing columns.
_CELLS_IN_HISTOGRAMS = 40_000


@dataclass(frozen=True, eq=False)
class SmallTrees:
    """The trees add to the logits in `start`."""

    trees: LightGBMPredictor
    start: np.ndarray

    def predict_proba(self, X: Features) -> np.ndarray:
        return probabilities(self.trees.sums(X.native) + self.start)

    def draw(self, graph: Graph, X: Drawn) -> str:
        logits = draw_trees(graph, X.native, parse_trees(self.trees.model), self.start)
        return draw_probabilities(graph, logits, len(self.start))


class TreeStudent:
    def learn(self, lesson: Lesson, context: Context) -> SmallTrees:
        start = prior_logits(lesson.proba)
        rounds = min(_MOST_ROUNDS, max(_QUICK_ROUNDS, _MOST_TREES // len(start)))
        leaves = int(np.clip(len(lesson) // _ROWS_A_LEAF, *_LEAVES))
        booster = _boosted(lesson, context, rounds, leaves)
        return SmallTrees(LightGBMPredictor(booster.model_to_string()), start)

    def merits(self, lesson: Lesson, context: Context) -> np.ndarray:
        return _boosted(lesson, context, _QUICK_ROUNDS, _QUICK_LEAVES).feature_importance("gain")


def _boosted(lesson: Lesson, context: Context, rounds: int, leaves: int) -> lightgbm.Booster:
    """Newton steps on the cross-entropy. No objective of LightGBM's takes many classes' shares."""
    targets, start = outputs_of(lesson.proba), prior_logits(lesson.proba)
    params = {
        "objective": "none",
        "num_class": len(start),
        "num_leaves": leaves,
        "learning_rate": _rate(rounds),
        "max_delta_step": 3.0,  # A leaf of a few rare rows would otherwise leap out of range.
        "lambda_l2": 1.0,
        "min_data_in_leaf": min(20, 1 + len(lesson) // 100),
        "max_bin": int(np.clip(_CELLS_IN_HISTOGRAMS // len(lesson.X.levels), 15, 127)),
        "feature_pre_filter": False,
        "force_col_wise": True,
        "deterministic": True,
        "num_threads": context.threads,
        "seed": context.seed,
        "verbosity": -1,
    }
    categories = [column for column, count in enumerate(lesson.X.levels) if count > 2]
    rows = lightgbm.Dataset(lesson.X.native, categorical_feature=categories, params=params)
    booster = lightgbm.Booster(params, rows)

    def slopes(sums: np.ndarray, _: Any) -> tuple[np.ndarray, np.ndarray]:
        logits = (sums.reshape(len(lesson), -1) + start).astype(np.float32)
        proba = outputs_of(probabilities(logits))
        curvature = proba * (1 - proba) + 1e-6
        return (proba - targets).reshape(sums.shape), curvature.reshape(sums.shape)

    seconds = context.seconds_left
    for done in range(1, rounds + 1):
        if booster.update(fobj=slopes) or (context.seconds_left <= 0 and done >= _LEAST_ROUNDS):
            break
        if done == _ROUNDS_TO_TIME and context.deadline is not None:
            affordable = max(1, done * seconds / max(seconds - context.seconds_left, 1e-6))
            booster.reset_parameter({"learning_rate": _rate(min(rounds, affordable))})
    return booster


def _rate(rounds: float) -> float:
    return float(np.clip(_SUM_OF_RATES / rounds, *_RATES))

"""scikit-learn's trees, forests and histogram boosting. Keywords are scikit-learn's own."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np
from sklearn import ensemble, tree

from automl_core import Context, Fold, Predictor
from automl_plugins.models.tree_arrays import Tree, TreeEnsemble, tree_view


def _grow(
    build: Callable[..., Any], size_name: str, size: int, folds: Sequence[Fold], context: Context
) -> list[Any]:
    """Fit an ensemble per fold. Under a deadline, a few members first show how many will fit."""
    models = [build(warm_start=True, random_state=context.seed) for _ in folds]
    grown, goal = 0, size if context.deadline is None else min(size, 8)
    while goal > grown:
        before = context.seconds_left
        for model, fold in zip(models, folds, strict=True):
            model.set_params(**{size_name: goal})
            model.fit(tree_view(fold.train.X), fold.train.y, sample_weight=fold.train.weight)
        if context.deadline is None:
            break
        affordable = (goal - grown) * context.seconds_left / (before - context.seconds_left + 1e-9)
        grown, goal = goal, min(size, goal + int(0.7 * affordable))
    return models


def _as_arrays(fitted: Any, classes: np.ndarray, n_classes: int) -> Tree:
    nodes = fitted.tree_
    values = np.zeros((nodes.node_count, n_classes), np.float32)
    values[:, classes] = nodes.value[:, 0]
    left, right = nodes.children_left, nodes.children_right
    return Tree(left < 0, nodes.feature, nodes.threshold, left, right, values)


class _Forest:
    """`max_features` is a share of the columns, but never more than `most_features` of them."""

    estimator: ClassVar[Any]

    def __init__(
        self,
        *,
        n_estimators: int = 100,
        max_features: float = 0.3,
        most_features: int = 40,
        **params: Any,
    ) -> None:
        self._size, self._share, self._most = n_estimators, max_features, most_features
        self._params = params

    def fit_folds(self, folds: Sequence[Fold], context: Context) -> list[Predictor]:
        width = min(len(fold.train.X.levels) for fold in folds)
        tried = max(1, min(round(self._share * width), max(self._most, int(width**0.5))))

        def build(**shared: Any) -> Any:
            return self.estimator(max_features=tried, **shared, **self._params)

        return [
            TreeEnsemble.of([_as_arrays(t, forest.classes_, context.n_classes) for t in forest])
            for forest in _grow(build, "n_estimators", self._size, folds, context)
        ]


class RandomForest(_Forest):
    estimator = ensemble.RandomForestClassifier


class ExtraTrees(_Forest):
    estimator = ensemble.ExtraTreesClassifier


class DecisionTree:
    def __init__(self, **params: Any) -> None:
        self._params = params

    def fit_folds(self, folds: Sequence[Fold], context: Context) -> list[Predictor]:
        predictors: list[Predictor] = []
        for rows in (fold.train for fold in folds):
            model = tree.DecisionTreeClassifier(random_state=context.seed, **self._params)
            model.fit(tree_view(rows.X), rows.y, sample_weight=rows.weight)
            predictors.append(
                TreeEnsemble.of([_as_arrays(model, model.classes_, context.n_classes)])
            )
        return predictors


class HistogramBoosting:
    def __init__(self, *, max_iter: int = 100, **params: Any) -> None:
        self._size, self._params = max_iter, params

    def fit_folds(self, folds: Sequence[Fold], context: Context) -> list[Predictor]:
        def build(**shared: Any) -> Any:
            params = {"early_stopping": False, **shared, **self._params}
            return ensemble.HistGradientBoostingClassifier(**params)

        models = _grow(build, "max_iter", self._size, folds, context)
        return [_boosted_arrays(model, context.n_classes) for model in models]


def _boosted_arrays(model: Any, n_classes: int) -> TreeEnsemble:
    """scikit-learn has no public view of these trees, so a test compares the predictions."""
    classes = model.classes_
    outputs = classes[1:] if len(classes) == 2 else classes
    baseline = np.full(n_classes, -np.inf)
    baseline[classes] = 0.0
    baseline[outputs] = model._baseline_prediction.ravel()
    trees = []
    for iteration in model._predictors:
        for output, predictor in zip(outputs, iteration, strict=True):
            nodes = predictor.nodes
            values = np.zeros((len(nodes), n_classes), np.float32)
            values[:, output] = nodes["value"]
            split = (nodes["feature_idx"], nodes["num_threshold"], nodes["left"], nodes["right"])
            trees.append(Tree(nodes["is_leaf"] > 0, *split, values))
    return TreeEnsemble.of(trees, baseline)

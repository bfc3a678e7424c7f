"""scikit-learn's trees, forests and histogram boosting. Keywords are scikit-learn's own."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np
from sklearn import ensemble, tree

from automl_core import Context, Fold, InputError, Predictor
from automl_plugins.models.libraries import keywords_of
from automl_plugins.models.tree_arrays import Tree, TreeEnsemble, tree_view

_SET_BY_THE_SEARCH = ("warm_start", "random_state")
_MOST_BINS = 255  # Of scikit-learn's histogram boosting.


def _grow(
    build: Callable[..., Any],
    size_name: str,
    size: int,
    folds: Sequence[Fold],
    context: Context,
    views: Sequence[np.ndarray] = (),
) -> list[Any]:
    """Fit an ensemble per fold. Under a deadline, a few members first show how many will fit.

    `views` has each fold's training columns, where they are not its `tree_view`.
    """
    models = [build(warm_start=True, random_state=context.seed) for _ in folds]
    grown, goal = 0, size if context.deadline is None else min(size, 8)
    while goal > grown:
        before = context.seconds_left
        for number, (model, fold) in enumerate(zip(models, folds, strict=True)):
            model.set_params(**{size_name: goal})
            columns = views[number] if views else tree_view(fold.train.X)
            model.fit(columns, fold.train.y, sample_weight=fold.train.weight)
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

    @classmethod
    def parameter_names(cls) -> dict[str, str]:
        return keywords_of(cls, cls.estimator, without=_SET_BY_THE_SEARCH)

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

    @classmethod
    def parameter_names(cls) -> dict[str, str]:
        return keywords_of(tree.DecisionTreeClassifier, without=_SET_BY_THE_SEARCH)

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
        if "categorical_features" in params:  # The stored trees can only compare with a threshold.
            raise InputError("gbdt splits a category's codes. Leave out categorical_features.")
        self._size, self._params = max_iter, params

    @classmethod
    def parameter_names(cls) -> dict[str, str]:
        settled = (*_SET_BY_THE_SEARCH, "categorical_features")
        own = keywords_of(ensemble.HistGradientBoostingClassifier, without=settled)
        return own | {"n_estimators": "max_iter"}

    def fit_folds(self, folds: Sequence[Fold], context: Context) -> list[Predictor]:
        def build(**shared: Any) -> Any:
            params = {"early_stopping": False, **shared, **self._params}
            return ensemble.HistGradientBoostingClassifier(**params)

        # With weights, scikit-learn 1.9 sorts a column again for each of its bins, which takes
        # many times longer than the boosting. So it is given columns that are binned already.
        n_bins = self._params.get("max_bins", _MOST_BINS)
        binned = [_binned(tree_view(fold.train.X), n_bins) for fold in folds]
        models = _grow(build, "max_iter", self._size, folds, context, [bins for bins, _ in binned])
        return [
            _boosted_arrays(model, edges, context.n_classes)
            for model, (_, edges) in zip(models, binned, strict=True)
        ]


def _binned(columns: np.ndarray, n_bins: int) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's bin, and each column's edges. A cell in bin b is at most edge b."""
    bins = np.empty(columns.shape, np.uint8)
    edges = np.full((columns.shape[1], n_bins), np.inf)
    for place, column in enumerate(columns.T):
        values, counts = np.unique(column.astype(np.float64), return_counts=True)
        last = np.arange(len(values) - 1)
        if len(values) > n_bins:
            ranks = np.arange(1, n_bins) * len(column) / n_bins
            last = np.intersect1d(last, counts.cumsum().searchsorted(ranks))
        edges[place, : len(last)] = (values[last] + values[last + 1]) / 2
        bins[:, place] = edges[place].searchsorted(column)
    return bins, edges


def _boosted_arrays(model: Any, edges: np.ndarray, n_classes: int) -> TreeEnsemble:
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
            feature = nodes["feature_idx"]
            threshold = edges[feature, nodes["num_threshold"].astype(int)]
            split = (feature, threshold, nodes["left"], nodes["right"])
            trees.append(Tree(nodes["is_leaf"] > 0, *split, values))
    return TreeEnsemble.of(trees, baseline)

"""LightGBM, with native categories and gaps."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from automl_core import Context, Features, Fold, Predictor, Rows
from automl_plugins.features.crosses import Crosses
from automl_plugins.models.boosting import boost_together, both_columns
from automl_plugins.models.crosses import WithCrosses
from automl_plugins.models.leaf_masks import LeafMasks
from automl_plugins.models.libraries import keywords_of, needing_openmp
from automl_plugins.models.lightgbm_text import parse_trees
from automl_plugins.models.logits import probabilities

with needing_openmp():
    import lightgbm

# Below this a histogram's size, not its rows, would set the cost of a split.
_CELLS_IN_HISTOGRAMS = 40_000
# LightGBM never splits off a level with fewer rows than `cat_smooth`, or a set of levels with fewer
# than `min_data_per_group`. That would hide a small table's categories, so below this many rows
# both shrink in proportion. Shrinking them on larger tables lets trees fit noisy categories.
_ROWS_FOR_FULL_SMOOTHING = 1_500
_CAT_SMOOTH, _MIN_DATA_PER_GROUP = 10.0, 100
# The folds' shared loop and the table settle these, so LightGBM would ignore them.
_SETTLED = ("early_stopping_round", "early_stopping_min_delta", "categorical_feature", "num_class")
# Building the masks takes about as long as LightGBM needs for so many rows.
_ROWS_WORTH_MASKS = 3_000
# A space may choose another, whose probabilities only LightGBM itself can work out.
_PLAIN_OBJECTIVE = re.compile(r"objective=(binary sigmoid:1|multiclass num_class:\d+)\n(?!average)")


@dataclass(frozen=True)
class LightGBMPredictor:
    """`model` is LightGBM's own text format."""

    model: str

    def predict_proba(self, X: Features) -> np.ndarray:
        if len(X) >= _ROWS_WORTH_MASKS and _PLAIN_OBJECTIVE.search(self._header):
            return probabilities(self.sums(X.native))
        return both_columns(np.asarray(self._booster.predict(X.native, num_threads=1)))

    def sums(self, native: np.ndarray) -> np.ndarray:
        """Per row and output, the sum of the leaves that the row reaches."""
        if len(native) >= _ROWS_WORTH_MASKS and self._masks is not None:
            return self._masks.sums(native)
        sums = self._booster.predict(native, raw_score=True, num_threads=1)
        return np.asarray(sums).reshape(len(native), -1)

    @cached_property
    def _header(self) -> str:
        return self.model[: self.model.index("feature_names=")]

    @cached_property
    def _masks(self) -> LeafMasks | None:
        n_outputs = int(self._header.partition("num_tree_per_iteration=")[2].split()[0])
        try:
            return LeafMasks.of(parse_trees(self.model), n_outputs)
        except NotImplementedError:
            return None

    @cached_property
    def _booster(self) -> lightgbm.Booster:
        return lightgbm.Booster(model_str=self.model)

    def __getstate__(self) -> dict[str, Any]:
        return {"model": self.model}


class LightGBM:
    """Other keywords are LightGBM's own parameters.

    `crosses` gives these trees alone that many of the columns of the feature `crosses`.
    Without `native_categories`, trees split a category's codes as if they were numbers.
    """

    def __init__(
        self,
        *,
        rounds: int = 2000,
        learning_rate: float = 0.1,
        native_categories: bool = True,
        crosses: int = 0,
        **params: Any,
    ) -> None:
        self._trees = _Trees(rounds, native_categories, {"learning_rate": learning_rate, **params})
        self._crosses = crosses

    @classmethod
    def parameter_names(cls) -> dict[str, str]:
        """Each name that a space may use, with the keyword that it stands for."""
        # LightGBM's Python package has no public list of them.
        aliases = lightgbm.basic._ConfigAliases._get_all_param_aliases()
        names = {
            alias: "rounds" if name == "num_iterations" else name
            for name in aliases
            if name not in _SETTLED
            for alias in (name, *aliases[name])
        }
        return names | keywords_of(cls)

    def fit_folds(self, folds: Sequence[Fold], context: Context) -> list[Predictor]:
        if not self._crosses:
            return self._trees.fit_folds(folds, context)
        return WithCrosses(self._trees, Crosses(count=self._crosses)).fit_folds(folds, context)


@dataclass(frozen=True)
class _Trees:
    rounds: int
    native_categories: bool
    params: dict[str, Any]

    def fit_folds(self, folds: Sequence[Fold], context: Context) -> list[Predictor]:
        n = context.n_classes
        smoothing = min(1.0, len(folds[0].train) / _ROWS_FOR_FULL_SMOOTHING)
        params = {
            **({"objective": "binary"} if n == 2 else {"objective": "multiclass", "num_class": n}),
            "max_bin": int(np.clip(_CELLS_IN_HISTOGRAMS // len(folds[0].train.X.levels), 15, 255)),
            "max_delta_step": 4.0,  # A leaf of a few rare rows would otherwise leap out of range.
            "bagging_freq": 1,
            "force_col_wise": True,
            "deterministic": True,
            "num_threads": context.threads,
            "seed": context.seed,
            "verbosity": -1,
            "min_data_per_group": max(1, round(smoothing * _MIN_DATA_PER_GROUP)),
            **self.params,
            "cat_smooth": smoothing * self.params.get("cat_smooth", _CAT_SMOOTH),
        }
        runs = [_Run(fold, params, n, self.native_categories) for fold in folds]
        kept = boost_together(runs, context, self.rounds, params["learning_rate"])
        return [LightGBMPredictor(_model_text(run.booster, kept)) for run in runs]


class _Run:
    def __init__(
        self, fold: Fold, params: dict[str, Any], n_classes: int, native_categories: bool
    ) -> None:
        levels = fold.train.X.levels if native_categories else ()
        categories = [column for column, count in enumerate(levels) if count > 2]

        def dataset(rows: Rows, reference: lightgbm.Dataset | None = None) -> lightgbm.Dataset:
            return lightgbm.Dataset(
                rows.X.native,
                rows.y,
                reference=reference,
                weight=rows.weight,
                categorical_feature=categories,
                params=params,
            )

        train = dataset(fold.train)
        self.booster = lightgbm.Booster(params, train)
        if watch := fold.matched_watch(n_classes):
            self.booster.add_valid(dataset(watch, train), "watch")

    def advance(self) -> None:
        self.booster.update()

    def watch_loss(self) -> float | None:
        if not (results := self.booster.eval_valid()):
            return None
        _, _, value, higher_is_better = results[0][:4]
        return 1 - value if higher_is_better else value


def _model_text(booster: lightgbm.Booster, rounds: int) -> str:
    """LightGBM lists each column's least and greatest value, which are some row's own.

    Prediction does not read that list, but loading needs an entry for each column.
    """
    blank = "feature_infos=" + " ".join(["none"] * booster.num_feature())
    text = booster.model_to_string(num_iteration=rounds)
    return re.sub(r"(?m)^feature_infos=.*$", blank, text, count=1)

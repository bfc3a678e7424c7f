"""LightGBM, with native categories and gaps."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import lightgbm
import numpy as np

from automl_core import Context, Features, Fold, Predictor, Rows
from automl_plugins.models.boosting import boost_together, both_columns
from automl_plugins.models.crosses import WithCrosses

# Below this a histogram's size, not its rows, would set the cost of a split.
_CELLS_IN_HISTOGRAMS = 40_000


@dataclass(frozen=True)
class LightGBMPredictor:
    """`model` is LightGBM's own text format."""

    model: str

    def predict_proba(self, X: Features) -> np.ndarray:
        return both_columns(np.asarray(self._booster.predict(X.native, num_threads=1)))

    @cached_property
    def _booster(self) -> lightgbm.Booster:
        return lightgbm.Booster(model_str=self.model)

    def __getstate__(self) -> dict[str, Any]:
        return {"model": self.model}


class LightGBM:
    """Other keywords are LightGBM's own parameters.

    `crosses` adds that many generated columns: class rates within combinations of columns.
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

    def fit_folds(self, folds: Sequence[Fold], context: Context) -> list[Predictor]:
        if not self._crosses:
            return self._trees.fit_folds(folds, context)
        scout = _Trees(20, False, {"learning_rate": 0.25, "num_leaves": 12, "lambda_l2": 5})
        return WithCrosses(self._trees, scout, self._crosses).fit_folds(folds, context)


@dataclass(frozen=True)
class _Trees:
    rounds: int
    native_categories: bool
    params: dict[str, Any]

    def fit_folds(self, folds: Sequence[Fold], context: Context) -> list[Predictor]:
        n = context.n_classes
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
            **self.params,
        }
        runs = [_Run(fold, params, n, self.native_categories) for fold in folds]
        kept = boost_together(runs, context, self.rounds, params["learning_rate"])
        return [LightGBMPredictor(run.booster.model_to_string(num_iteration=kept)) for run in runs]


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
        results = self.booster.eval_valid()
        return results[0][2] if results else None

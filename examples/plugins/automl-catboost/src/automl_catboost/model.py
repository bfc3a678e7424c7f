"""CatBoost with native categories, a deadline, and one stopping round for all folds."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd
from catboost import CatBoostClassifier, Pool

from automl_core import Context, Features, Fold, Predictor, Rows, Stopper

MAX_ROUNDS = 1000
UNWATCHED_ROUNDS = 200
PATIENCE = 40
LOSS = "MultiClass"


def _pool(X: Features, y: np.ndarray | None = None, weight: np.ndarray | None = None) -> Pool:
    """CatBoost wants categories as whole numbers, so a gap becomes a level of its own."""
    columns = {
        place: np.nan_to_num(column, nan=-1).astype(int) if levels else column
        for place, (column, levels) in enumerate(zip(X.native.T, X.levels, strict=True))
    }
    categories = np.flatnonzero(X.levels).tolist()
    return Pool(pd.DataFrame(columns), y, cat_features=categories, weight=weight)


@dataclass(frozen=True, eq=False)
class Trees:
    """A CatBoost model pickles as its own stable format."""

    model: CatBoostClassifier
    n_classes: int

    def predict_proba(self, X: Features) -> np.ndarray:
        proba = np.zeros((len(X), self.n_classes))
        proba[:, self.model.classes_] = self.model.predict_proba(_pool(X), thread_count=1)
        return proba


@dataclass(frozen=True)
class _Callback:
    stopper: Stopper

    def after_iteration(self, info: Any) -> bool:
        loss = info.metrics["validation"][LOSS][-1] if "validation" in info.metrics else None
        return not self.stopper.should_stop(info.iteration, loss)


@dataclass(frozen=True, kw_only=True)
class CatBoost:
    """CatBoost trains one fold at a time, so the folds cannot advance together.

    The first runs until it stops improving, and none runs for more rounds than the one before.
    Then all are cut back to the round with the best mean loss on their watch rows.
    """

    depth: int
    learning_rate: float
    l2_leaf_reg: float

    def fit_folds(self, folds: Sequence[Fold], context: Context) -> list[Predictor]:
        rounds = MAX_ROUNDS if folds[0].watch else UNWATCHED_ROUNDS
        models = []
        for done, fold in enumerate(folds):
            share = context.share(1 / (len(folds) - done))
            stopper = Stopper(share, patience=MAX_ROUNDS if done else PATIENCE)
            models.append(self._fit(fold, rounds, stopper, context))
            rounds = models[-1].tree_count_

        results = [model.get_evals_result() for model in models]
        curves = [each["validation"][LOSS][:rounds] for each in results if "validation" in each]
        best = int(np.mean(curves, axis=0).argmin()) + 1 if curves else rounds
        for model in models:
            model.shrink(best)
        return [Trees(model, context.n_classes) for model in models]

    def _fit(
        self, fold: Fold, rounds: int, stopper: Stopper, context: Context
    ) -> CatBoostClassifier:
        model = CatBoostClassifier(
            **asdict(self),
            iterations=rounds,
            loss_function=LOSS,
            use_best_model=False,  # That would give each fold a round of its own.
            random_seed=context.seed,
            thread_count=context.threads,
            allow_writing_files=False,
            verbose=False,
        )
        watch = _scorable(fold, context.n_classes)
        return model.fit(
            _pool(fold.train.X, fold.train.y, fold.train.weight),
            eval_set=_pool(watch.X, watch.y, watch.weight) if watch else None,
            callbacks=[_Callback(stopper)],
        )


def _scorable(fold: Fold, n_classes: int) -> Rows | None:
    """The watch rows, less those of a class that training lacks, which CatBoost refuses."""
    watch = fold.matched_watch(n_classes)
    return watch.take(np.isin(watch.y, fold.train.y)) if watch else None

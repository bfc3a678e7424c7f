"""XGBoost, with native gaps, and splits that single out one level of a category."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import xgboost

from automl_core import Context, Features, Fold, InputError, Predictor
from automl_plugins.models.boosting import boost_together, both_columns

_ROWS_WORTH_A_GPU = 50_000
_MOST_LEVELS = 256  # The codes of a larger category are split as numbers.


@dataclass(frozen=True)
class XGBoostPredictor:
    """`model` is XGBoost's own UBJSON format, which names no device."""

    model: bytes

    def predict_proba(self, X: Features) -> np.ndarray:
        return both_columns(self._booster.inplace_predict(X.native, validate_features=False))

    @cached_property
    def _booster(self) -> xgboost.Booster:
        return xgboost.Booster({"nthread": 1}, model_file=bytearray(self.model))

    def __getstate__(self) -> dict[str, Any]:
        return {"model": self.model}


class XGBoost:
    """Other keywords are XGBoost's own parameters."""

    def __init__(self, *, rounds: int = 2000, learning_rate: float = 0.1, **params: Any) -> None:
        self._rounds, self._learning_rate, self._params = rounds, learning_rate, params

    def fit_folds(self, folds: Sequence[Fold], context: Context) -> list[Predictor]:
        n = context.n_classes
        many = {"objective": "multi:softprob", "num_class": n}
        params = {
            **({"objective": "binary:logistic"} if n == 2 else many),
            "learning_rate": self._learning_rate,
            "max_bin": 64,
            "max_cat_to_onehot": _MOST_LEVELS + 1,
            "device": _device(context.device, len(folds[0].train)),
            "nthread": context.threads,
            "seed": context.seed,
            "verbosity": 0,
            **self._params,
        }
        runs = [_Run(fold, params, n) for fold in folds]
        kept = boost_together(runs, context, self._rounds, self._learning_rate)
        return [XGBoostPredictor(bytes(run.booster[:kept].save_raw("ubj"))) for run in runs]


def _device(wanted: str, rows: int) -> str:
    has_gpu = xgboost.build_info()["USE_CUDA"] and shutil.which("nvidia-smi")
    if wanted == "cuda" and not has_gpu:  # XGBoost itself would fall back to the CPU unseen.
        raise InputError("XGBoost finds no CUDA device. Use the device 'cpu' or 'auto'.")
    worthwhile = wanted == "auto" and has_gpu and rows >= _ROWS_WORTH_A_GPU
    return "cuda" if wanted == "cuda" or worthwhile else "cpu"


class _Run:
    def __init__(self, fold: Fold, params: dict[str, Any], n_classes: int) -> None:
        sets = [rows for rows in (fold.train, fold.matched_watch(n_classes)) if rows]
        options: dict[str, Any] = {
            "feature_types": ["c" if 2 < n <= _MOST_LEVELS else "q" for n in fold.train.X.levels],
            "enable_categorical": True,
            "nthread": params["nthread"],
        }
        self._train, *self._watch = matrices = [
            xgboost.DMatrix(rows.X.native, rows.y, weight=rows.weight, **options) for rows in sets
        ]
        self.booster = xgboost.Booster(params, matrices)
        self._done = 0

    def advance(self) -> None:
        self.booster.update(self._train, self._done)
        self._done += 1

    def watch_loss(self) -> float | None:
        return float(self.booster.eval(self._watch[0]).rpartition(":")[2]) if self._watch else None

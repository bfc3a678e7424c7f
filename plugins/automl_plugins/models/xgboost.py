"""XGBoost, with native gaps, and splits that single out one level of a category."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from automl_core import Context, Features, Fold, InputError, Predictor
from automl_plugins.models.boosting import boost_together, both_columns
from automl_plugins.models.libraries import keywords_of, needing_openmp
from automl_plugins.models.xgboost_splits import with_thresholds_between_values

with needing_openmp():
    import xgboost

_ROWS_WORTH_A_GPU = 50_000
_MOST_LEVELS = 256  # The codes of a larger category are split as numbers.
_MAXIMISED = ("auc", "pre", "map", "ndcg")  # How the names of such metrics begin.
_ALIASES = {
    "eta": "learning_rate",
    "lambda": "reg_lambda",
    "alpha": "reg_alpha",
    "min_split_loss": "gamma",
    "random_state": "seed",
    "n_jobs": "nthread",
    **dict.fromkeys(("n_estimators", "num_boost_round", "num_round"), "rounds"),
}
# What XGBoost's scikit-learn interface, which lists the other parameters, leaves out.
_UNLISTED = (
    *("seed", "nthread", "seed_per_iteration", "updater", "refresh_leaf", "max_cached_hist_node"),
    *("sample_type", "normalize_type", "rate_drop", "one_drop", "skip_drop"),
)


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

    def __setstate__(self, state: dict[str, Any]) -> None:
        """An older XGBoost may misread a model with no error, so it must give the same one back."""
        self.__dict__.update(state)
        content, made_with = _split_version(self.model)
        if tuple(map(int, xgboost.__version__.split(".")[:2])) >= made_with:
            return
        if _split_version(bytes(self._booster.save_raw("ubj")))[0] != content:
            wanted = ".".join(map(str, made_with))
            raise InputError(
                f"XGBoost {xgboost.__version__} would misread this model of XGBoost {wanted}. "
                f"Install xgboost>={wanted}."
            )


def _split_version(model: bytes) -> tuple[bytes, tuple[int, ...]]:
    """A model ends with its version: three numbers of a type byte and a value byte, then `}`."""
    content, _, version = model.rpartition(b"version")
    return content, (version[-6], version[-4])


class XGBoost:
    """Other keywords are XGBoost's own parameters."""

    def __init__(self, *, rounds: int = 2000, learning_rate: float = 0.1, **params: Any) -> None:
        self._rounds, self._learning_rate, self._params = rounds, learning_rate, params

    @classmethod
    def parameter_names(cls) -> dict[str, str]:
        """Each name that a space may use, with the keyword that it stands for."""
        own = (*xgboost.XGBClassifier().get_xgb_params(), *_UNLISTED)
        return {name: name for name in own} | keywords_of(cls) | _ALIASES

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
        models = (bytes(run.booster[:kept].save_raw("ubj")) for run in runs)
        return [
            XGBoostPredictor(with_thresholds_between_values(model, fold.train.X))
            for model, fold in zip(models, folds, strict=True)
        ]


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
        if not self._watch:
            return None
        metric, _, value = self.booster.eval(self._watch[0]).rpartition("eval-")[2].rpartition(":")
        maximised = metric.startswith(_MAXIMISED) and metric != "mape"
        return 1 - float(value) if maximised else float(value)

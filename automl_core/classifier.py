"""The search as a scikit-learn classifier."""

import os
import shutil
import tempfile
import time
import warnings
import weakref
from collections.abc import Mapping, Sequence
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from typing import Any, Self

import numpy as np
import optuna
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, column_or_1d
from sklearn.utils.validation import check_is_fitted

from automl_core.components.registry import LocalPlugin
from automl_core.errors import InputError
from automl_core.pipeline import Pipeline
from automl_core.recipe.cost_matrix import read_costs
from automl_core.runs.folder import Run
from automl_core.runs.leaderboard import Leaderboard, as_table
from automl_core.search.plan import Plan
from automl_core.search.study import build_study
from automl_core.settings import Objective
from automl_core.table import as_frame, read_table
from automl_core.task.spans import write_span
from automl_core.workflows.retune import retune
from automl_core.workflows.search import Session, search

PathLike = str | os.PathLike[str]
_NOT_SETTINGS = ("out", "from_run", "plugins", "client", "optuna_sampler")
_LISTS = ("models", "samplers", "ignore", "categorical", "entity")


class AutoMLClassifier(ClassifierMixin, BaseEstimator):
    """Searches samplers, models and their parameters, and keeps the best blend.

    Each parameter is an option of `automl search`, and has that option's default when it is
    `None`. `time_budget` is `--time`, `n_trials` is `--trials`, `random_state` is `--seed` and
    `n_jobs` is `--jobs`. `client` is a Dask client, or a scheduler's address. Without `out`, the
    run folder is temporary and lasts as long as this object.

    Attributes:
        pipeline_: The fitted `Pipeline`, which `predict` and `predict_proba` call.
        leaderboard_: A DataFrame with the columns of `leaderboard.csv`.
        summary_: The content of `summary.json`. `summary_["estimate"]` has the honest scores.
        study_: The trials as an Optuna study.
        run_: The run folder.
    """

    def __init__(
        self,
        *,
        metric: str | None = None,
        time_budget: float | None = None,
        n_trials: int | None = None,
        grid: bool | None = None,
        random_state: int | None = None,
        out: PathLike | None = None,
        from_run: PathLike | None = None,
        positive: Any = None,
        min_precision: float | None = None,
        min_recall: float | None = None,
        max_flag_rate: float | None = None,
        costs: PathLike | pd.DataFrame | Mapping[Any, Mapping[Any, float]] | None = None,
        models: Sequence[str] | None = None,
        samplers: Sequence[str] | None = None,
        space: PathLike | Mapping[str, Any] | None = None,
        plugins: Sequence[LocalPlugin] | None = None,
        blend: bool | None = None,
        sheet: str | None = None,
        encoding: str | None = None,
        ignore: Sequence[str] | None = None,
        categorical: Sequence[str] | None = None,
        missing: Mapping[str, Any] | None = None,
        unlabelled_as: Any = None,
        min_class_rows: int | None = None,
        folds: int | None = None,
        repeats: int | None = None,
        group: str | None = None,
        order: str | None = None,
        gap: str | float | timedelta | None = None,
        entity: Sequence[str] | None = None,
        shuffle: bool | None = None,
        weight: str | None = None,
        n_jobs: int | None = None,
        device: str | None = None,
        client: Any = None,
        optuna_sampler: optuna.samplers.BaseSampler | None = None,
    ) -> None:
        self.metric = metric
        self.time_budget = time_budget
        self.n_trials = n_trials
        self.grid = grid
        self.random_state = random_state
        self.out = out
        self.from_run = from_run
        self.positive = positive
        self.min_precision = min_precision
        self.min_recall = min_recall
        self.max_flag_rate = max_flag_rate
        self.costs = costs
        self.models = models
        self.samplers = samplers
        self.space = space
        self.plugins = plugins
        self.blend = blend
        self.sheet = sheet
        self.encoding = encoding
        self.ignore = ignore
        self.categorical = categorical
        self.missing = missing
        self.unlabelled_as = unlabelled_as
        self.min_class_rows = min_class_rows
        self.folds = folds
        self.repeats = repeats
        self.group = group
        self.order = order
        self.gap = gap
        self.entity = entity
        self.shuffle = shuffle
        self.weight = weight
        self.n_jobs = n_jobs
        self.device = device
        self.client = client
        self.optuna_sampler = optuna_sampler

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """`sample_weight` and `groups` do what the `weight` and `group` columns would.

        `X` may be a file's path, read with `sheet` and `encoding`. `y` is then the target's name.
        """
        started = time.monotonic()
        if y is None:
            raise InputError("The search requires y to be passed, but the target y is None.")
        if not isinstance(self.optuna_sampler, optuna.samplers.BaseSampler | None):
            raise InputError(
                "optuna_sampler must be a sampler such as optuna.samplers.TPESampler(), "
                f"not {self.optuna_sampler!r}."
            )
        options = _options(self.get_params(deep=False))
        if isinstance(X, str | os.PathLike):
            if not isinstance(y, str):
                raise InputError("With the path of a file as X, give the target's name as y.")
            table = read_table([Path(X)], self.sheet, [y], encoding=self.encoding)
            options["target"], y = y, None
        else:
            table = as_frame(X).reset_index(drop=True)
        for role, values in (("target", y), ("weight", sample_weight), ("group", groups)):
            if values is not None:
                column = _column(values, role, table)
                if role in options:
                    raise InputError(f"The {role} is given both as a column and to fit. Keep one.")
                options[role], table[column.name] = column.name, column

        plan = Plan.new(options, _as_list(self.plugins), self.from_run)
        for problem in plan.registry.problems:
            warnings.warn(problem, stacklevel=2)
        with closing(plan.start_pool(self.client)) as pool:
            session = Session(plan, pool, started, optuna_sampler=self.optuna_sampler)
            run = search(lambda: table, self._folder(), session)
        return self._adopt(run, plan)

    def retune(
        self, *, out: PathLike | None = None, trial: int | None = None, **objective: Any
    ) -> Self:
        """A fitted copy for another objective, or of one trial alone. Nothing is trained.

        `objective` takes `metric`, `positive`, and one of `min_precision`, `min_recall`,
        `max_flag_rate` and `costs`.
        """
        check_is_fitted(self)
        if unknown := objective.keys() - vars(Objective()).keys():
            raise TypeError(f"retune() got an unexpected keyword argument {unknown.pop()!r}")
        other = type(self)(**self.get_params(deep=False) | {"out": out})
        run = retune(Run.open(self.run_), other._folder(), _options(objective), trial)
        other.set_params(**vars(run.settings.objective))
        return other._adopt(run, Plan.of(run))

    def predict(self, X: Any) -> np.ndarray:
        return self._fitted().predict(X)

    def predict_proba(self, X: Any) -> np.ndarray:
        return self._fitted().predict_proba(X)

    def explain(self, X: Any, label: object = None) -> pd.DataFrame:
        """Each column's contribution to each row's probability. See `Pipeline.explain`."""
        return self._fitted().explain(X, label)

    def _fitted(self) -> Pipeline:
        check_is_fitted(self)
        return self.pipeline_

    def _folder(self) -> Path:
        if self.out is not None:
            return Path(self.out)
        folder = Path(tempfile.mkdtemp(prefix="automl-"))
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        return folder

    def _adopt(self, run: Run, plan: Plan) -> Self:
        leaderboard = Leaderboard(run, plan.registry)
        records = [record for _, record in sorted(run.records.items())]
        space = plan.sized_space(run.task)
        self.run_: Path = run.folder.resolve()
        self.pipeline_: Pipeline = Pipeline.load(run.pipeline_path)
        self.summary_: dict[str, Any] = run.summary
        self.leaderboard_: pd.DataFrame = as_table(leaderboard.rows())
        self.study_: optuna.Study = build_study(records, space, leaderboard.goal)
        self.classes_ = self.pipeline_.classes_
        self.n_features_in_ = self.pipeline_.n_features_in_
        self.feature_names_in_ = self.pipeline_.feature_names_in_
        return self

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A search that an earlier release pickled gets the defaults of the newer parameters."""
        super().__setstate__(vars(type(self)()) | state)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "pipeline_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


def _as_list(value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if isinstance(value, list | tuple | set | np.ndarray | pd.Index) else [value]


def _options(params: Mapping[str, Any]) -> dict[str, Any]:
    """The parameters that are set, in the plain forms that `Settings` takes."""
    options = {
        name: value.item() if isinstance(value, np.generic) else value
        for name, value in params.items()
        if value is not None and name not in _NOT_SETTINGS
    }
    convert = {
        **dict.fromkeys(_LISTS, lambda names: [str(name) for name in _as_list(names)]),
        **dict.fromkeys(("positive", "unlabelled_as"), str),
        "missing": lambda gaps: {str(k): [str(v) for v in _as_list(gaps[k])] for k in gaps},
        "costs": read_costs,
        "gap": write_span,
    }
    if options.get("n_jobs") == -1:
        del options["n_jobs"]
    return {name: convert[name](v) if name in convert else v for name, v in options.items()}


def _column(values: Any, role: str, table: pd.DataFrame) -> pd.Series:
    """`values` as a new column for the table, under a name that it does not have yet."""
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        values = values.iloc[:, 0]
    if not isinstance(values, pd.Series):
        cells = np.array(values, dtype=object) if isinstance(values, list) else np.asarray(values)
        values = pd.Series(column_or_1d(cells, warn=True, dtype=None)).infer_objects()
    if len(values) != len(table):
        raise InputError(f"X has {len(table)} rows, but the {role} has {len(values)}.")
    name = values.name if isinstance(values.name, str) and values.name.strip() else role
    while name.strip().casefold() in {column.strip().casefold() for column in table.columns}:
        name += "_"
    return values.reset_index(drop=True).rename(name)

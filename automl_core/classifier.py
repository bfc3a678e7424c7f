"""The search as a scikit-learn classifier."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from typing import Any, Self

import numpy as np
import optuna
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from automl_core.api import display, temporary
from automl_core.api.arguments import as_list, as_options, training_table
from automl_core.api.splits import read_splits
from automl_core.components.registry import LocalPlugin
from automl_core.errors import InputError, warn
from automl_core.history.store import History
from automl_core.pipeline import Pipeline
from automl_core.report.facts import Facts
from automl_core.runs.folder import Run
from automl_core.runs.leaderboard import as_table
from automl_core.search.plan import Plan
from automl_core.search.study import build_study
from automl_core.settings import Objective
from automl_core.system.cores import limited_cores
from automl_core.system.signals import passing_signals_on
from automl_core.system.spelling import methods_name_parameters
from automl_core.task.given_folds import Split
from automl_core.workflows.distil import distil
from automl_core.workflows.drift import drift_rows
from automl_core.workflows.evaluate import evaluate_rows
from automl_core.workflows.export import export
from automl_core.workflows.progress import show_progress, show_status
from automl_core.workflows.retune import retune
from automl_core.workflows.search import Session, search

type PathLike = str | os.PathLike[str]


@methods_name_parameters
class AutoMLClassifier(ClassifierMixin, BaseEstimator):
    """Searches samplers, models and their parameters, and keeps the best blend.

    It runs the same search as `automl search`. A parameter that is `None` takes the value that the
    run in `from_run` had, or else the one that its description gives.

    Parameters
    ----------
    metric : str, default=None
        What trials are ranked by, and what the decision rule aims for: "gmean" if not given.
        `automl plugins list` shows the others, such as "f1", "auc", "map" and "mcc".
    time_budget : float, default=None
        Seconds for the whole of `fit`: 60 if neither `n_trials` nor `grid` is given.
    n_trials : int, default=None
        Stop after this many trials. Without `time_budget`, the search then repeats exactly.
    grid : bool, default=None
        If true, run every pair of a sampler and a model, on all rows, and nothing else.
    random_state : int, default=None
        The seed of the folds, the proposals and the models: 0 if not given.
    out : str or path, default=None
        A new or empty folder for the run. Without it the folder is temporary, and lasts as long
        as this object or a copy of it.
    from_run : str or path, default=None
        An earlier run, whose settings are taken and whose best trials are tried first.
    positive : label or list of labels, default=None
        The class of interest: the rarest if not given. Several count as one.
    min_precision : float, default=None
        Find as many positive rows as can be found at this precision.
    min_recall : float, default=None
        Be as precise as can be while finding this share of the positive rows.
    max_flag_rate : float, default=None
        Find as many positive rows as can be found by flagging this share of all rows.
    costs : path, DataFrame or dict, default=None
        Decide by least cost. The index, or the outer key, is the true class, and the columns are
        the predicted ones. Give at most one of this and the three parameters before it.
    miss_cost : str or float, default=None
        What a missed row of the positive class costs: a column of `X`, or one number. Rows are
        then flagged by their expected loss, within `max_flag_rate` if that is given.
    review_cost : float, default=None
        What a flag costs, in the unit of `miss_cost`.
    features : list of str, default=None
        The plugins that add columns: those that suit the table if not given, and none for `[]`
        or `"none"`.
    models : list of str, default=None
        The models to try: all that are installed if not given.
    samplers : list of str, default=None
        The ways to rebalance the classes: all that are installed if not given.
    space : str, path or dict, default=None
        Changes to the search space: a name such as "llt-paper", a TOML file, or its content.
    plugins : list of paths, modules or specs, default=None
        Components to use beside the installed ones.
    blend : bool, default=None
        If false, keep the best trial alone. A blend is kept if not given.
    sheet : str, default=None
        The sheet to read, when `fit` is given a workbook's path.
    encoding : str, default=None
        The encoding to read, when `fit` is given a text file's path. It is detected if not given.
    ignore : list of str, default=None
        Columns to leave out.
    categorical : list of str, default=None
        Columns to read as categories, whatever they look like.
    text : list of str, default=None
        Columns to read as free text, however short or repetitive their cells are.
    missing : dict, default=None
        By column, a value or a list of values that mean a gap, such as `{"insulin": 0}`.
    unlabelled_as : label, default=None
        The class of rows that have no label. They are left out if not given.
    grades : list of labels, default=None
        The classes from the lowest to the highest, if they have an order. An ordered
        `Categorical` as `y` gives it too. `classes_` stays sorted.
    min_class_rows : int, default=None
        Leave out the classes that have fewer rows.
    folds : int, default=None
        The number of folds. If not given: 5, or 3 for a large table, or 10 for a long budget.
    repeats : int, default=None
        The number of reshuffled sets of folds: 1 if not given.
    cv : int, splitter or list of (train, validation) positions, default=None
        Your own folds, which are kept exactly. There must be from 2 to 100 splits, whose
        validation rows do not overlap, unless in whole repeats. They need not cover every row.
        Splits that go forward, such as `TimeSeriesSplit`'s, are treated as under `order`.
    fold_column : str, default=None
        A column of `X` that names each row's fold. A row with -1 or a gap only trains.
    group : str, default=None
        A column of `X`. Rows that share a value in it stay in one fold.
    order : str, default=None
        A column of `X` with each row's time. A row is then scored only by models of earlier rows.
    gap : str, float or timedelta, default=None
        Under `order`, how long a label takes to be known, such as "36h" or "7d": 0 if not given.
    entity : list of str, default=None
        Columns that name who or what recurs, such as a card. Every trial is given what each did
        before the row. It needs `order` and `gap`.
    shuffle : bool, default=None
        If true, keep shuffled folds even where the table's dates show that they would flatter.
    weight : str, default=None
        A column of `X` that says how much each row counts.
    n_jobs : int, default=None
        The cores to search and predict on. If not given, or -1, one for each core, as far as
        memory allows. -2 is one fewer, and so on.
    device : {"auto", "cpu", "cuda"}, default=None
        Where networks and XGBoost train: "auto" if not given.
    client : dask.distributed.Client or str, default=None
        A Dask client, or a scheduler's address, to run the trials on.
    debug : bool, default=None
        Run the trials in this process, one at a time, so that `print`, `breakpoint()` and
        tracebacks work. Nothing stops a trial that overruns.
    optuna_sampler : optuna.samplers.BaseSampler, default=None
        Proposes the trials that follow the portfolio, in a study that maximises. If not given,
        components are drawn by rank, and TPE proposes steps near their best trials.
    verbose : bool or int, default=None
        If not given, `fit` shows one live line of progress in a terminal or a notebook, and
        nothing elsewhere. If true, it prints a line for each trial elsewhere. If false, nothing.

    Attributes
    ----------
    pipeline_ : Pipeline
        The fitted pipeline, which `predict`, `predict_proba` and `explain` call.
    summary_ : dict
        The content of `summary.json`. `summary_["estimate"]` has the scores to expect on new rows.
    leaderboard_ : pandas.DataFrame
        A row for each trial, best first, with the columns of `leaderboard.csv`.
    study_ : optuna.Study
        The trials, valued by `metric`.
    run_ : pathlib.Path
        The run folder, which every command accepts.
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted. The columns of `predict_proba` follow them.
    n_features_in_ : int
        The number of columns in `feature_names_in_`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        The names of the columns that new rows are given with.

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> from automl_core import AutoMLClassifier
    >>> X, y = make_classification(300, weights=[0.9], random_state=0)
    >>> search = AutoMLClassifier(metric="f1", n_trials=1, verbose=False).fit(X, y)
    >>> sorted(search.summary_["estimate"]["f1"])
    ['high', 'low', 'value']
    >>> search.predict_proba(X[:3]).shape
    (3, 2)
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
        miss_cost: str | float | None = None,
        review_cost: float | None = None,
        features: Sequence[str] | None = None,
        models: Sequence[str] | None = None,
        samplers: Sequence[str] | None = None,
        space: PathLike | Mapping[str, Any] | None = None,
        plugins: Sequence[LocalPlugin] | None = None,
        blend: bool | None = None,
        sheet: str | None = None,
        encoding: str | None = None,
        ignore: Sequence[str] | None = None,
        categorical: Sequence[str] | None = None,
        text: Sequence[str] | None = None,
        missing: Mapping[str, Any] | None = None,
        unlabelled_as: Any = None,
        grades: Sequence[Any] | None = None,
        min_class_rows: int | None = None,
        folds: int | None = None,
        repeats: int | None = None,
        cv: Any = None,
        fold_column: str | None = None,
        group: str | None = None,
        order: str | None = None,
        gap: str | float | timedelta | None = None,
        entity: Sequence[str] | None = None,
        shuffle: bool | None = None,
        weight: str | None = None,
        n_jobs: int | None = None,
        device: str | None = None,
        client: Any = None,
        debug: bool | None = None,
        optuna_sampler: optuna.samplers.BaseSampler | None = None,
        verbose: bool | int | None = None,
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
        self.miss_cost = miss_cost
        self.review_cost = review_cost
        self.features = features
        self.models = models
        self.samplers = samplers
        self.space = space
        self.plugins = plugins
        self.blend = blend
        self.sheet = sheet
        self.encoding = encoding
        self.ignore = ignore
        self.categorical = categorical
        self.text = text
        self.missing = missing
        self.unlabelled_as = unlabelled_as
        self.grades = grades
        self.min_class_rows = min_class_rows
        self.folds = folds
        self.repeats = repeats
        self.cv = cv
        self.fold_column = fold_column
        self.group = group
        self.order = order
        self.gap = gap
        self.entity = entity
        self.shuffle = shuffle
        self.weight = weight
        self.n_jobs = n_jobs
        self.device = device
        self.client = client
        self.debug = debug
        self.optuna_sampler = optuna_sampler
        self.verbose = verbose

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Run the search.

        Ctrl-C or SIGTERM ends it early. This object is then fitted with the trials that have
        finished, and the signal goes on to the caller.

        Parameters
        ----------
        X : DataFrame, Arrow table, array of shape (n_rows, n_columns) or path
            Numbers, text, dates and gaps, as they are. A file is read with `sheet` and `encoding`.
        y : array-like of shape (n_rows,) or str
            The labels or, if `X` is a file, the name of their column.
        sample_weight : array-like of shape (n_rows,), default=None
            What a `weight` column would hold.
        groups : array-like of shape (n_rows,), default=None
            What a `group` column would hold.

        Returns
        -------
        self : AutoMLClassifier
        """
        started = time.monotonic()
        if not isinstance(self.optuna_sampler, optuna.samplers.BaseSampler | None):
            raise InputError(
                "optuna_sampler must be a sampler such as optuna.samplers.TPESampler(), "
                f"not {self.optuna_sampler!r}."
            )
        options = as_options(self.get_params(deep=False))
        table, roles = training_table(X, y, sample_weight, groups, options)
        options |= roles
        plan = Plan.new(options, as_list(self.plugins), self.from_run)
        splits = read_splits(self.cv, X, table, plan.settings) if "given_folds" in options else []
        for problem in plan.registry.problems:
            warn(problem)
        folder = self._folder()
        with passing_signals_on() as signals, limited_cores(self.n_jobs):
            try:
                self._adopt(self._search(plan, table, splits, folder, started), plan)
            except BaseException:
                _keep_trials(folder)
                raise
            if signals:
                _keep_trials(folder)
        return self

    def _search(
        self, plan: Plan, table: pd.DataFrame, splits: list[Split], folder: Path, started: float
    ) -> Facts:
        progress = show_progress(live=self.verbose != 0 and not self.debug, log=bool(self.verbose))
        with closing(plan.start_pool(self.client, bool(self.debug))) as pool, progress as report:
            session = Session(plan, pool, started, report, self.optuna_sampler)
            return search(lambda: table, folder, session, splits)

    def retune(
        self,
        *,
        out: PathLike | None = None,
        trial: int | None = None,
        plugins: Sequence[LocalPlugin] | None = None,
        **objective: Any,
    ) -> Self:
        """A fitted copy for another objective, or of one trial alone. Nothing is trained.

        Parameters
        ----------
        out : str or path, default=None
            A new or empty folder for the copy's run. It is temporary if not given.
        trial : int, default=None
            Keep this trial of `leaderboard_` alone.
        plugins : list, default=None
            Files, modules or specs with further metrics, which `metric` may name.
        **objective
            `metric`, `positive`, and one of `min_precision`, `min_recall`, `max_flag_rate` and
            `costs`, or `miss_cost` and `review_cost`, as in the constructor.

        Returns
        -------
        other : AutoMLClassifier
        """
        check_is_fitted(self)
        if unknown := objective.keys() - vars(Objective()).keys():
            raise TypeError(f"retune() got an unexpected keyword argument {unknown.pop()!r}")
        other = type(self)(**self.get_params(deep=False) | {"out": out})
        other.plugins = [*as_list(self.plugins), *as_list(plugins)] if plugins else self.plugins
        with limited_cores(self.n_jobs):
            facts = retune(
                self._run(), other._folder(), as_options(objective), trial, as_list(plugins)
            )
            other.set_params(**vars(facts.run.settings.objective))
            return other._adopt(facts, Plan.of(facts.run))

    def distil(
        self,
        *,
        out: PathLike | None = None,
        model: str | None = None,
        max_columns: int | None = None,
        time_budget: float | None = None,
    ) -> Self:
        """A fitted copy whose pipeline is one small model, taught by this one's.

        Its `summary_` has its own estimate, and its teacher's under "teacher".

        Parameters
        ----------
        out : str or path, default=None
            A new or empty folder for the copy's run. It is temporary if not given.
        model : {"mlp", "lightgbm", "logistic"}, default=None
            The kind of student: the better of the first two if not given. The equation of
            "logistic" is written to `equation.txt` in the copy's `run_`.
        max_columns : int, default=None
            The copy reads at most this many columns, which are chosen inside the folds.
        time_budget : float, default=None
            Seconds for the whole of it: 60 if not given.

        Returns
        -------
        other : AutoMLClassifier
        """
        started, run = time.monotonic(), self._run()
        other = type(self)(**self.get_params(deep=False) | {"out": out})
        progress = show_status("Opening the run", live=self.verbose != 0, log=bool(self.verbose))
        with limited_cores(self.n_jobs), progress as report:
            choices = (model, max_columns, time_budget)
            facts = distil(run, other._folder(), *choices, started=started, report=report)
            return other._adopt(facts, Plan.of(facts.run))

    def export(self, out: PathLike) -> Path:
        """Write a result of `distil` as one ONNX graph, from raw columns to decision.

        The graph is first checked against the pipeline. It holds the names of category levels.
        """
        export(self._run(), Path(out))
        return Path(out)

    def predict(self, X: Any, history: Any = None) -> np.ndarray:
        """Each row's label by the decision rule, which need not be its most probable class."""
        with limited_cores(self.n_jobs):
            return self._fitted().predict(X, history)

    def predict_proba(self, X: Any, history: Any = None) -> np.ndarray:
        """Calibrated probabilities, with a column for each of `classes_`.

        Under `entity`, earlier rows come from the training table, from `history` and from `X`.
        """
        with limited_cores(self.n_jobs):
            return self._fitted().predict_proba(X, history)

    def score(self, X: Any, y: Any, sample_weight: Any = None, history: Any = None) -> float:
        """Accuracy, for labels of any type. `evaluate` says far more."""
        with limited_cores(self.n_jobs):
            return self._fitted().score(X, y, sample_weight, history)

    def evaluate(self, X: Any, y: Any = None, **options: Any) -> dict[str, Any]:
        """Scores and calibration on labelled rows. See `Pipeline.evaluate` for the options."""
        with limited_cores(self.n_jobs):
            return evaluate_rows(self._fitted(), self.run_, X, y, **options)

    def drift(self, X: Any, history: Any = None) -> dict[str, Any]:
        """Whether new rows are like training's. See `Pipeline.drift`."""
        with limited_cores(self.n_jobs):
            return drift_rows(self._fitted(), self.run_, X, history=history)

    def explain(self, X: Any, label: object = None, history: Any = None) -> pd.DataFrame:
        """Each column's contribution to each row's probability. See `Pipeline.explain`."""
        with limited_cores(self.n_jobs):
            return self._fitted().explain(X, label, history)

    def explain_words(self, X: Any, label: object = None, history: Any = None) -> pd.DataFrame:
        """What each word of a text adds. See `Pipeline.explain_words`."""
        with limited_cores(self.n_jobs):
            return self._fitted().explain_words(X, label, history)

    def history(self, *tables: Any) -> History:
        """The training table and these later ones, indexed once. See `Pipeline.history`."""
        return self._fitted().history(*tables)

    def _fitted(self) -> Pipeline:
        check_is_fitted(self)
        return self.pipeline_.in_run(self.run_)

    def _folder(self) -> Path:
        if self.out is not None:
            return Path(self.out)
        return temporary.create(self)

    def _run(self) -> Run:
        check_is_fitted(self)
        if self.out is None and not self.run_.exists():
            raise InputError(
                "This needs the search's trials, but their folder was temporary, and went with the "
                "object that was fitted. Fit again with --out, which keeps them."
            )
        return Run.open(self.run_)

    def _adopt(self, facts: Facts, plan: Plan) -> Self:
        run = facts.run
        records = [record for _, record in sorted(run.records.items())]
        space = plan.sized_space(run.task)
        self.run_: Path = run.folder.resolve()
        self.pipeline_: Pipeline = Pipeline.load(run.pipeline_path)
        self.summary_: dict[str, Any] = facts.summary
        self.leaderboard_: pd.DataFrame = as_table([*facts.leaderboard])
        self.study_: optuna.Study = build_study(records, space, facts.goal)
        self.classes_ = self.pipeline_.classes_
        self.n_features_in_ = self.pipeline_.n_features_in_
        self.feature_names_in_ = self.pipeline_.feature_names_in_
        return self

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A search that an earlier release pickled gets the defaults of the newer parameters."""
        super().__setstate__(vars(type(self)()) | state)
        if "run_" in state:
            temporary.share(self.run_, self)

    @property
    def _repr_html_(self) -> Callable[[], str]:
        if not self.__sklearn_is_fitted__():
            return super()._repr_html_
        return lambda: display.as_html(self.summary_, self.leaderboard_)

    def _repr_mimebundle_(self, **kwargs: Any) -> dict[str, str]:
        if not self.__sklearn_is_fitted__():
            return super()._repr_mimebundle_(**kwargs)
        text = display.as_text(self.summary_, self.leaderboard_)
        return {"text/plain": f"{self!r}\n\n{text}", "text/html": self._repr_html_()}

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "pipeline_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags


def _keep_trials(folder: Path) -> None:
    """When `fit` raises, the caller may have no object left that could keep a temporary folder."""
    if Run(folder).complete and temporary.keep(folder):
        warn(
            f"The trials so far, and the table, are kept in {folder}. `automl retune` and "
            "`automl resume` take that folder. Delete it when you are done."
        )

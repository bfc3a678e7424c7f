"""The object in `pipeline.joblib`. Saved files name this class and its module, so neither moves."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, Self

import joblib
import numpy as np
import pandas as pd

from automl_core.errors import InputError
from automl_core.history.store import History
from automl_core.interfaces.coded import Coded
from automl_core.prediction.blend import Blend
from automl_core.prediction.explain import Explainer
from automl_core.prediction.state import PipelineState
from automl_core.prediction.word_weights import word_weights
from automl_core.recipe.money import decide_by_loss
from automl_core.recipe.rule import decide
from automl_core.system.formats import Stored, stamped
from automl_core.system.integrity import Checksums, DamagedFile, sealed, unsealed
from automl_core.system.shell import quoted
from automl_core.system.spelling import methods_name_parameters
from automl_core.table import Labels, Schema, load_table, read_table
from automl_core.table.frames import as_cells, as_trained
from automl_core.table.intake import Intake
from automl_core.table.trained import Conventions, Trained

if TYPE_CHECKING:
    from sklearn.utils import Tags


@methods_name_parameters
class Pipeline:
    """A fitted classifier of raw rows: it reads the columns, blends its members and decides.

    `predict_proba` is calibrated to the true class frequencies. `predict` applies the decision
    rule, so it need not pick the most probable class.

    If it was searched with `entity`, its methods need `history`: the earlier events, as a table, a
    file, or the result of `Pipeline.history`. The rows of `X` are history for each other too.

    A search makes one: it is `AutoMLClassifier.pipeline_`, and the `pipeline.joblib` of a run.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted. The columns of `predict_proba` follow them.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        The columns that new rows are given with. Those with no names are taken in this order.
    n_features_in_ : int
        The number of those columns.

    Examples
    --------
    >>> import joblib
    >>> pipeline = joblib.load("runs/first/pipeline.joblib")  # doctest: +SKIP
    >>> pipeline.predict(new_rows)  # doctest: +SKIP
    """

    _training_table: Path | None = None  # Known only to a pipeline that a run folder gave.
    _in_run: Self | None = None

    def __init__(self, state: PipelineState) -> None:
        self.state = state

    @classmethod
    def load(cls, path: Path) -> Self:
        """Open a pipeline file, or the one in a run folder. Only open files that you trust."""
        file = path / "pipeline.joblib" if path.is_dir() else path
        if not file.is_file():
            unfinished = (path / "run.json").is_file()
            advice = (
                f"Run: automl resume {quoted(path)}"
                if unfinished
                else "Give a run folder or its file."
            )
            raise InputError(f"There is no pipeline at {path}. {advice}")
        try:
            pipeline = joblib.load(file)
        except Exception as error:
            if isinstance(error, InputError) and not isinstance(error, DamagedFile):
                raise
            pipeline = None
        if not isinstance(pipeline, cls):
            raise DamagedFile(
                f"{file} is not a pipeline.joblib, or is damaged. "
                "`automl resume RUN` writes a run's pipeline again."
            )
        return pipeline.in_run(path) if path.is_dir() else pipeline

    def in_run(self, folder: Path) -> Self:
        """This pipeline with its run's training table as history, where it uses any."""
        table = folder.resolve() / "table.parquet"
        if self.state.recall is None or not table.is_file():
            return self
        if self._in_run is None or self._in_run._training_table != table:
            self._in_run = type(self)(self.state)
            self._in_run._training_table = table
        return self._in_run

    def __getstate__(self) -> Stored:
        return stamped(sealed(self.state.to_stored()))

    def __setstate__(self, stored: Stored) -> None:
        self.state = PipelineState.from_stored(unsealed(stored))
        _ = self._blend  # Fail now, with advice, not at the first prediction.

    @property
    def schema(self) -> Schema:
        return self.state.schema

    @property
    def labels(self) -> Labels:
        return self.state.labels

    @cached_property
    def trained(self) -> Trained:
        """What a reader needs, to read a file as training did."""
        return Trained(self.schema, Conventions.from_json(self.state.conventions))

    @property
    def classes_(self) -> np.ndarray:
        return self.labels.classes[self.labels.sorted_codes]

    @property
    def feature_names_in_(self) -> np.ndarray:
        """The training table's columns, less the target, the groups and the weights."""
        return np.array(self.state.columns, dtype=object)

    @property
    def n_features_in_(self) -> int:
        return len(self.feature_names_in_)

    def read(
        self, path: str | Path, *, sheet: str | None = None, encoding: str | None = None
    ) -> pd.DataFrame:
        """A file of new rows, read as `automl predict` reads it."""
        return read_table([Path(path)], sheet, encoding=encoding, trained=self.trained)

    def predict_proba(self, X: Any, history: Any = None) -> np.ndarray:
        """A column per entry of `classes_`."""
        proba = self.proba_of(self.code(self.as_frame(X), history))
        return proba.take(self.labels.sorted_codes, axis=1)

    def predict(self, X: Any, history: Any = None) -> np.ndarray:
        return self.classes_[self.decide(self.predict_proba(X, history), X)]

    def score(self, X: Any, y: Any, sample_weight: Any = None, history: Any = None) -> float:
        """Accuracy, as every scikit-learn classifier gives. `evaluate` says far more."""
        hits = self.predict(X, history) == np.ravel(as_cells(y, "target", X))
        return float(np.average(hits, weights=as_cells(sample_weight, "weight", X)))

    def evaluate(
        self,
        X: Any,
        y: Any = None,
        *,
        sample_weight: Any = None,
        groups: Any = None,
        metrics: Sequence[str] = (),
        by: Sequence[str] = (),
        against: Any = (),
        history: Any = None,
        out: str | Path | None = None,
    ) -> dict[str, Any]:
        """Scores and calibration on labelled rows, as `automl evaluate --format json` gives them.

        `X` is a table or a file's path. Without `y`, it must have the target column. `by` names
        columns, with any cuts: `["sex", "age:65,75"]`. `against` has names of columns, pipelines,
        their paths or fitted searches, in a list or by name. `out` is a folder for the page.
        """
        from automl_core.workflows.evaluate import evaluate_rows

        return evaluate_rows(
            self,
            None,
            X,
            y,
            sample_weight=sample_weight,
            groups=groups,
            metrics=metrics,
            by=by,
            against=against,
            history=history,
            out=out,
        )

    def drift(self, X: Any, history: Any = None) -> dict[str, Any]:
        """Whether new rows are like training's, as `automl drift --format json` gives it.

        `X` is a table or a file's path, and needs no labels. The result has `drifted`, the
        `columns` that have moved, most harmful first, and how the `scores` have moved.
        """
        from automl_core.workflows.drift import drift_rows

        return drift_rows(self, None, X, history=history)

    def explain(self, X: Any, label: object = None, history: Any = None) -> pd.DataFrame:
        """Each used column's contribution to each row's probability of the positive class.

        `label` names another class. A row sums to its probability less `attrs["baseline"]`, the
        class's frequency in training.
        """
        rows = self.code(self.as_frame(X), history)
        contributions = self._explainer_of(label).contributions(rows)
        return contributions.set_axis(X.index) if isinstance(X, pd.DataFrame) else contributions

    def explain_words(self, X: Any, label: object = None, history: Any = None) -> pd.DataFrame:
        """How much each word of each text adds to the log-odds of the positive class, or `label`.

        There is a line for each `row` of `X`, text `column` and `word`, highest `weight` first.
        """
        weights = word_weights(self._explainer_of(label), self.code(self.as_frame(X), history))
        return (
            weights.assign(row=X.index[weights["row"]]) if isinstance(X, pd.DataFrame) else weights
        )

    def _explainer_of(self, label: object) -> Explainer:
        labels = self.state.objective.positives if label is None else label
        return self.explainer(self.labels.codes_of(labels))

    def explainer(self, classes: list[int]) -> Explainer:
        """`explain` for encoded rows, and for any set of class codes."""
        return Explainer(self.proba_of, self.state.background, self.schema.sources, classes)

    def decide(self, proba: np.ndarray, X: Any = None) -> np.ndarray:
        """The position in `classes_` that the decision rule picks for each row.

        The rows themselves are needed only where `miss_cost` names one of their columns.
        """
        places = np.argsort(self.labels.sorted_codes)
        return places[self.decide_codes(np.take(proba, places, axis=1), X)]

    def decide_codes(self, proba: np.ndarray, X: Any = None) -> np.ndarray:
        """`decide` for the result of `proba_of`, which gives class codes."""
        state = self.state
        if state.least_loss is None or state.stakes is None:
            return decide(proba, state.rule)
        if X is None:
            raise InputError("This rule weighs each row's --miss-cost. Give decide the rows too.")
        positives = self.labels.codes_of(state.objective.positives)
        stake = state.stakes.read(self.as_frame(X))
        return decide_by_loss(proba, stake, positives, state.least_loss)

    def as_frame(self, X: Any) -> pd.DataFrame:
        """Columns are matched by name or, where `X` has no names, by position."""
        return as_trained(X, self.state.columns, self.schema.inputs, self.state.teachers_columns)

    def history(self, *tables: Any, encoding: str | None = None) -> History:
        """Index earlier events once, from tables or files. Its `add` takes more, and late labels.

        If the pipeline was loaded from a run folder, the training table comes first.
        """
        past = self._training_history.copy()
        for table in tables:
            past.add(table, encoding=encoding)
        return past

    @cached_property
    def _training_history(self) -> History:
        if self.state.recall is None:
            raise InputError("This pipeline was searched without --entity. Leave out --history.")
        past = History(self.state.recall, self.trained)
        if self._training_table is None:
            return past
        with Checksums(self._training_table.parent).reading(self._training_table) as file:
            table = load_table(file)
        return past.add(table)

    def as_history(self, history: Any, encoding: str | None = None) -> History | None:
        """What a caller gave as `history`, indexed. None for a pipeline that uses no history."""
        if isinstance(history, tuple):  # The files of a command, which may be none.
            history = self.history(*history, encoding=encoding) if history else None
        if isinstance(history, History):
            return history.checked_for(self._training_history.recall)
        if history is not None:
            return self.history(history, encoding=encoding)
        if self.state.recall is not None and self._training_table is None:
            raise InputError(
                "This pipeline uses each entity's earlier rows, and holds none itself. "
                "Give it those rows with --history, or use its run folder."
            )
        return None if self.state.recall is None else self._training_history

    def code(self, frame: pd.DataFrame, history: Any = None) -> Coded:
        """New rows, as models take them. What does not fit training is refused or warned of."""
        return self._completed(frame, self.as_history(history), self.schema.read(frame))

    def code_batches(
        self, batches: Iterable[pd.DataFrame], history: Any = None, intake: Intake | None = None
    ) -> Iterator[tuple[pd.DataFrame, Coded]]:
        """`code` for the batches of one file, with one warning for a column that does not fit.

        With an `intake`, what does not fit is only counted there.
        """
        past = self.as_history(history)
        for batch, native in self.schema.read_batches(batches, intake):
            yield batch, self._completed(batch, past, native)

    def _completed(self, frame: pd.DataFrame, past: History | None, native: np.ndarray) -> Coded:
        if past is not None and len(frame):
            past.fill(native[:, -len(self.schema.recalled) :], frame)
        return self.schema.coded(frame, native)

    def proba_of(self, rows: Coded) -> np.ndarray:
        """For rows that are already coded, a column per class code: with grades, in their order."""
        return self._blend.proba_of(rows)

    @cached_property
    def _blend(self) -> Blend:
        return Blend(self.state)

    def __repr__(self) -> str:
        members = (f"{m.weight:.2f} {m.name}" for m in self.state.members)
        return f"Pipeline({', '.join(members)})"

    # What scikit-learn's tools ask of a fitted classifier. Inheriting it would mean importing
    # scikit-learn, which takes longer than loading most pipelines.

    def fit(self, X: Any, y: Any) -> NoReturn:
        raise TypeError("A saved pipeline is already fitted. Use AutoMLClassifier to search again.")

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Tags:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        return Tags(
            estimator_type="classifier",
            target_tags=TargetTags(required=True),
            classifier_tags=ClassifierTags(),
            input_tags=InputTags(allow_nan=True, string=True, sparse=True),
        )

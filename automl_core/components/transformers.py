"""Make feature steps of scikit-learn transformers. Saved files name the classes here."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from automl_core.adapters import fresh_copy
from automl_core.errors import SkipTrial
from automl_core.features import Features
from automl_core.interfaces.feature_steps import FeatureStep, InnerFolds, NewColumns
from automl_core.learning import Context, Rows
from automl_core.specs import FeatureSpec

_INNER_FOLDS = 5
# Every model gets the columns as a dense matrix, which a vocabulary's worth would not fit.
_MOST_COLUMNS = 2_000


def build_step(spec: FeatureSpec, params: Mapping[str, Any]) -> FeatureStep:
    step = spec.load()(**params)
    return step if hasattr(step, "fit_columns") else TransformerStep(step, spec.name, spec.input)


@dataclass(frozen=True, eq=False)
class FittedTransformers:
    """One transformer for a view of the numbers, or one for each text column in turn."""

    transformers: list[Any]
    input: str

    def columns(self, X: Features) -> np.ndarray:
        pairs = zip(self.transformers, _inputs(X, self.input), strict=True)
        return np.column_stack([_as_matrix(each.transform(cells)) for each, cells in pairs])


@dataclass(frozen=True)
class TransformerStep:
    """A transformer is given labels only if it fails without them, and is then cross-fitted."""

    transformer: Any
    name: str
    input: str

    def fit_columns(self, rows: Rows, context: Context) -> NewColumns:
        try:
            maker = self._fit(rows.X, None, context)
        except Exception:  # If labels are not what it lacks, it fails again below.
            maker = self._fit(rows.X, rows.y, context)
            train = self._cross_fitted(rows, maker.columns(rows.X.take(slice(1))).shape[1], context)
        else:
            train = maker.columns(rows.X)
        return NewColumns(maker, train, [f"{self.name} {n + 1}" for n in range(train.shape[1])])

    def _fit(self, X: Features, y: np.ndarray | None, context: Context) -> FittedTransformers:
        inputs = _inputs(X, self.input)
        copies = [fresh_copy(self.transformer, context) for _ in inputs]
        for copy, cells in zip(copies, inputs, strict=True):
            copy.fit(cells, None if y is None else y.copy())
        return FittedTransformers(copies, self.input)

    def _cross_fitted(self, rows: Rows, width: int, context: Context) -> np.ndarray:
        """A block whose teachers lack a class keeps gaps: its columns would mean something else."""
        inner = InnerFolds.of(rows, _INNER_FOLDS, context.seed)
        train = np.full((len(rows), width), np.nan, np.float32)
        for block, teachers in enumerate(inner.teachers):
            own = inner.block == block
            if own.any() and set(rows.y[teachers]) == set(rows.y):
                maker = self._fit(rows.X.take(teachers), rows.y[teachers], context)
                train[own] = maker.columns(rows.X.take(own))
        return train


def _inputs(X: Features, input: str) -> list[Any]:
    if input == "text":
        return [texts.tolist() for texts in X.texts.values()]
    return [getattr(X, input).copy()]  # The views are shared, and it may write to its input.


def _as_matrix(output: Any) -> np.ndarray:
    if np.prod(np.shape(output)[1:]) > _MOST_COLUMNS:
        raise SkipTrial(
            f"it makes {np.shape(output)[1]:,} columns, and the most is {_MOST_COLUMNS:,}; "
            "end it with a step such as TruncatedSVD"
        )
    return np.asarray(output.toarray() if hasattr(output, "toarray") else output, dtype=np.float32)

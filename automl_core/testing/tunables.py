"""The checks of models and samplers. A sampler is tried around a simple model of our own."""

import pickle
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import Any

import cloudpickle
import numpy as np

from automl_core.adapters import ClassLost, build_learner, build_sampler
from automl_core.errors import SkipTrial, describe
from automl_core.features import Features
from automl_core.learning import Context, Fold, Predictor, Rows
from automl_core.specs import ModelSpec, SamplerSpec
from automl_core.testing.failure import CheckFailed, fails_at, require
from automl_core.testing.samples import LEVELS, awkward_folds, plain_folds, points_of

_SECONDS_PER_POINT = 0.2
_TOLERANCE = 1e-4

type Table = Callable[[], list[Fold]]


@dataclass(frozen=True, eq=False)
class _Centres:
    centres: dict[int, np.ndarray]
    n_classes: int

    def predict_proba(self, X: Features) -> np.ndarray:
        proba = np.zeros((len(X), self.n_classes))
        for label, centre in self.centres.items():
            proba[:, label] = 1 / (1 + np.square(X.dense - centre).sum(axis=1))
        return proba / proba.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class _Probe:
    """A nearest-centre model that remembers the folds a sampler hands it."""

    handed: list[Fold] = field(default_factory=list)

    def fit_folds(self, folds: Sequence[Fold], context: Context) -> list[Predictor]:
        self.handed.extend(folds)
        return [_Centres(self._centres(fold.train), context.n_classes) for fold in folds]

    def _centres(self, rows: Rows) -> dict[int, np.ndarray]:
        weight = np.ones(len(rows)) if rows.weight is None else rows.weight
        return {
            label: np.average(rows.X.dense, axis=0, weights=weight * (rows.y == label))
            for label in np.unique(rows.y[weight > 0])
        }


@dataclass(frozen=True, eq=False)
class Fit:
    """One call of `fit_folds`. `handed` holds what a sampler passed on to its model."""

    table: Table
    n_classes: int
    folds: list[Fold]
    predictors: list[Predictor]
    handed: list[Fold]

    @cached_property
    def tests(self) -> list[Rows]:
        return [fold.watch or fold.train for fold in self.folds]

    @cached_property
    def probas(self) -> list[np.ndarray]:
        pairs = zip(self.predictors, self.tests, strict=True)
        return [predictor.predict_proba(rows.X) for predictor, rows in pairs]


@dataclass(frozen=True)
class Subject:
    spec: ModelSpec | SamplerSpec

    @cached_property
    def points(self) -> list[dict[str, Any]]:
        return points_of(self.spec, rows=100, columns=len(LEVELS), rarest=25)

    @cached_property
    def first(self) -> Fit:
        """The first start, on the hardest table that the component does not decline."""
        for table in (awkward_folds, plain_folds):
            try:
                return self.fit(table, self.points[0])
            except SkipTrial as error:
                reason = describe(error)
        raise CheckFailed(f"Its first start must suit a plain table, but was skipped: {reason}")

    def fit(
        self,
        table: Table,
        params: dict[str, Any],
        seconds: float | None = None,
        n_folds: int | None = None,
    ) -> Fit:
        folds, probe = table()[:n_folds], _Probe()
        if isinstance(self.spec, ModelSpec):
            learner = build_learner(self.spec, params)
        else:
            learner = build_sampler(self.spec, params).wrap(probe)
        n_classes = int(folds[0].train.y.max()) + 1
        deadline = None if seconds is None else time.monotonic() + seconds
        predictors = learner.fit_folds(folds[:], Context(n_classes=n_classes, deadline=deadline))
        require(
            isinstance(predictors, list) and len(predictors) == len(folds),
            "fit_folds must return a list with one predictor for each fold.",
        )
        return Fit(table, n_classes, folds, predictors, probe.handed)


def fits_across_its_space(subject: Subject) -> None:
    for params in subject.points:
        with fails_at(params):
            _require_valid(subject.fit(plain_folds, params, _SECONDS_PER_POINT))


def probabilities_are_valid(subject: Subject) -> None:
    _require_valid(subject.first)


def _require_valid(fit: Fit) -> None:
    for rows, proba in zip(fit.tests, fit.probas, strict=True):
        shape = (len(rows), fit.n_classes)
        require(
            isinstance(proba, np.ndarray) and proba.shape == shape,
            f"predict_proba must return an array of shape {shape}, not {np.shape(proba)}. "
            "Give it context.n_classes columns, even when a fold lacks a class.",
        )
        require(
            np.isfinite(proba).all(),
            "predict_proba returned NaN or infinity. Guard against empty classes and overflow, "
            "and use X.dense if the model cannot take gaps.",
        )
        require(
            proba.min() >= 0 and np.allclose(proba.sum(axis=1), 1, atol=_TOLERANCE),
            "Probabilities must be at least 0, and sum to 1 in each row. Normalise them.",
        )


def columns_follow_the_classes(subject: Subject) -> None:
    fit = subject.first
    _require_valid(fit)
    advice = "Column c must hold the probability of class code c, even when a fold lacks a class."
    for fold, rows, proba in zip(fit.folds, fit.tests, fit.probas, strict=True):
        trained = np.unique(fold.train.y)
        known = np.isin(rows.y, trained)
        for label in trained:
            own, others = (
                proba[known & where, label] for where in (rows.y == label, rows.y != label)
            )
            require(
                own.mean() >= others.mean() - _TOLERANCE,
                f"Column {label} is lower for the rows of class {label} than for others. {advice}",
            )
        means = proba.mean(axis=0)
        require(
            np.delete(means, trained).max(initial=0) <= means[trained].min() + _TOLERANCE,
            f"A class with no training rows is more probable than one that has them. {advice}",
        )


def a_row_ignores_its_batch(subject: Subject) -> None:
    fit = subject.first
    alone = [fit.predictors[0].predict_proba(fit.tests[0].X.take(np.array([i]))) for i in range(5)]
    require(
        _same([np.concatenate(alone)], [fit.probas[0][:5]]),
        "A row alone gets other probabilities than in a batch. When predicting, draw no random "
        "numbers and use only statistics that were stored in training.",
    )


def a_seed_repeats(subject: Subject) -> None:
    again = subject.fit(subject.first.table, subject.points[0])
    require(
        _same(subject.first.probas, again.probas),
        "Two fits with one seed differ. Draw every random number from context.seed, or take a "
        "scikit-learn parameter random_state=None, which the search fills in.",
    )


def inputs_are_unchanged(subject: Subject) -> None:
    fit = subject.first
    fit.probas  # noqa: B018  (Predicting must not change them either.)
    for (name, used), (_, fresh) in zip(_arrays(fit.folds), _arrays(fit.table()), strict=True):
        require(
            np.array_equal(used, fresh, equal_nan=True),
            f"It changed {name}, which other trials share. Work on a copy.",
        )


def survives_saving(subject: Subject) -> None:
    fit = subject.first
    probas = fit.probas
    try:
        loaded = pickle.loads(cloudpickle.dumps(fit.predictors))
        again = [each.predict_proba(rows.X) for each, rows in zip(loaded, fit.tests, strict=True)]
    except Exception as error:
        raise CheckFailed(
            f"The predictor cannot be saved and loaded ({describe(error)}). Keep arrays and plain "
            "data in it, not open files, locks or generators."
        ) from error
    require(
        _same(probas, again),
        "The predictor answers differently once saved and loaded. Pickle all of its state.",
    )


def keeps_every_class(subject: Subject) -> None:
    for table, params in product((awkward_folds, plain_folds), subject.points):
        advice = f"At {params}, a class lost all its rows. Keep at least one row of each."
        try:
            fit = subject.fit(table, params, n_folds=1)
        except ClassLost as error:
            raise CheckFailed(advice) from error
        except SkipTrial:
            continue
        require(all(f.train.class_totals(fit.n_classes).all() for f in fit.handed), advice)


def passes_on_the_weights(subject: Subject) -> None:
    fit = subject.first
    require(
        fit.folds[0].train.weight is None or all(f.train.weight is not None for f in fit.handed),
        "The rows lost their weights. Pick rows with Rows.take, or raise SkipTrial if it cannot.",
    )


def never_trains_on_watch(subject: Subject) -> None:
    fit = subject.first
    watched = {row.tobytes() for f in fit.folds if f.watch for row in f.watch.X.native}
    require(
        not any(row.tobytes() in watched for f in fit.handed for row in f.train.X.native),
        "Rows of fold.watch reached training, and they score the trial. Use only fold.train.",
    )


def _same(first: Sequence[np.ndarray], second: Sequence[np.ndarray]) -> bool:
    pairs = zip(first, second, strict=True)
    return all(np.allclose(a, b, atol=_TOLERANCE, equal_nan=True) for a, b in pairs)


def _arrays(folds: Sequence[Fold]) -> Iterator[tuple[str, np.ndarray]]:
    for fold in folds:
        for part, rows in (("train", fold.train), ("watch", fold.watch)):
            if rows is not None:
                views = {"X.native": rows.X.native, "X.dense": rows.X.dense}
                named = {**views, "y": rows.y, "weight": rows.weight, "period": rows.period}
                yield from ((f"fold.{part}.{k}", v) for k, v in named.items() if v is not None)


MODEL_CHECKS = (
    fits_across_its_space,
    probabilities_are_valid,
    columns_follow_the_classes,
    a_row_ignores_its_batch,
    a_seed_repeats,
    inputs_are_unchanged,
    survives_saving,
)
SAMPLER_CHECKS = (*MODEL_CHECKS, keeps_every_class, passes_on_the_weights, never_trains_on_watch)

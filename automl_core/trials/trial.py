"""One trial: train a sampler and a model on every fold, then score what they predict."""

import logging
import time
from bdb import BdbQuit
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace

import numpy as np

from automl_core.adapters import build_learner, build_sampler
from automl_core.components.scoring import class_rates, score
from automl_core.components.thinning import thin
from automl_core.errors import SkipTrial, describe
from automl_core.features import Features
from automl_core.learning import Context, Learner, Predictor, panels_of
from automl_core.recipe.goal import Goal
from automl_core.recipe.heldout import HeldOut
from automl_core.recipe.recipe import Calibrated, cross_fit_one
from automl_core.specs import ModelSpec, SamplerSpec
from automl_core.system import pickling
from automl_core.trials.record import Record, kept_share, section
from automl_core.trials.steps import Step
from automl_core.trials.workbench import Added, Workbench
from automl_core.wrappers import (
    CountsClasses,
    NeedsTwoClasses,
    PriorCorrected,
    SelectsColumns,
)

logger = logging.getLogger(__name__)

# The rest of a trial's time is for predicting, scoring and pickling.
_TRAINING_SHARE = 0.75
_FEATURE_SHARE = 0.75  # Of a trial's time, at most, so that some is left to train on the columns.
_PANEL_ROWS = 200


@dataclass(frozen=True, eq=False)
class Result:
    """`proba` is raw and follows `HeldOut`. `models` holds a pickled predictor per fold.

    `steps` holds the pickled feature steps that the record names.
    """

    record: Record
    proba: np.ndarray | None = None
    models: list[bytes] | None = None
    steps: dict[str, bytes] = field(default_factory=dict)


@dataclass(frozen=True)
class Trial:
    """A job for a worker. `record` is filled in as far as the proposal goes."""

    record: Record
    sampler: SamplerSpec
    model: ModelSpec
    max_rows: int | None = None
    column_gains: str | None = None
    steps: Sequence[Step] = ()

    def __call__(self, bench: Workbench, deadline: float | None) -> Result:
        started = time.monotonic()
        try:
            model = CountsClasses(build_learner(self.model, self._params("model")))
            learner = self._around(model)
            started = time.monotonic()  # Restarted, so that importing a library is not timed.
            until = deadline and started + _FEATURE_SHARE * (deadline - started)
            added = [bench.columns(step, until) for step in self.steps]
            adding = time.monotonic() - started
            result = self._run(bench, learner, deadline, added)
            record = replace(result.record, sampled=model.totals, feature_seconds=adding)
        except SkipTrial as reason:
            result = Result(record := replace(self.record, status="skipped", reason=str(reason)))
        except BdbQuit:  # The user left the debugger, under `--debug`.
            raise
        except (Exception, SystemExit) as error:
            logger.exception("Trial %d failed, with %s", self.record.trial, self.record.params)
            result = Result(record := replace(self.record, reason=describe(error)))
        return replace(result, record=replace(record, seconds=time.monotonic() - started))

    def out_of_fold(self, bench: Workbench, _: object, *, seconds: float | None) -> np.ndarray:
        """A job that gives the raw probabilities alone, after so many seconds of training."""
        learner = self._around(build_learner(self.model, self._params("model")))
        bench.folds(self.max_rows)
        deadline = None if seconds is None else time.monotonic() + seconds
        return _out_of_fold(self._fit(bench, learner, deadline, ()), bench, ())

    def _params(self, name: str) -> dict:
        return section(self.record.params, name)

    def _around(self, model: Learner) -> Learner:
        learner = build_sampler(self.sampler, self._params("sampler")).wrap(model)
        if (keep := kept_share(self.record.params)) < 1:
            learner = SelectsColumns(learner, keep, self.column_gains)
        return NeedsTwoClasses(learner)

    def _fit(
        self, bench: Workbench, learner: Learner, deadline: float | None, added: Added
    ) -> list[Predictor]:
        folds = bench.folds(self.max_rows, added)
        context = Context(
            n_classes=bench.task.n_classes,
            seed=(bench.seed * 10_007 + self.record.trial) % 2**31,
            device=bench.device,
            deadline=deadline,
        )
        predictors = learner.fit_folds(folds.folds, context.share(_TRAINING_SHARE))
        return [
            PriorCorrected(predictor, kept) if kept.min() < 1 else predictor
            for predictor, kept in zip(predictors, folds.kept, strict=True)
        ]

    def _run(
        self, bench: Workbench, learner: Learner, deadline: float | None, added: Added
    ) -> Result:
        predictors = self._fit(bench, learner, deadline, added)
        proba = _out_of_fold(predictors, bench, added)
        folds = bench.folds(self.max_rows, added)
        rows = max(len(fold.train) for fold in folds.folds)
        thinned = any(kept.min() < 1 for kept in folds.kept)

        by_fold = list(zip(*added, strict=True))

        scoring_started = time.monotonic()
        calibrated = Calibrated.fit(proba, bench.held)
        record = replace(
            scored(self.record, calibrated, bench.held, bench.goal),
            status="complete",
            reason=f"subsampled to {rows:,} training rows a fold" if thinned else "",
            rows=rows,
            steps=[[each.name for each in fold] for fold in by_fold],
            added=max((sum(each.train.shape[1] for each in fold) for fold in by_fold), default=0),
            calibrations=[asdict(each) for each in calibrated.calibrations],
            losses=calibrated.losses(bench.held),
            scoring_seconds=time.monotonic() - scoring_started,
        )
        last = bench.task.n_folds - 1
        if watch := folds.folds[last].watch:
            rng = np.random.default_rng(0)
            shown = watch.take(rng.permutation(thin(watch.y, _PANEL_ROWS, rng)[0]))
            panels = panels_of(predictors[last], shown, bench.task.class_names)
            record = replace(record, panels=[_plain(asdict(panel)) for panel in panels])
        steps = {each.name: each.stored for fold in by_fold for each in fold}
        models = [pickling.dumps(each) for each in predictors]
        saved = models[-1:] if bench.task.ordered else models
        return Result(replace(record, cost=self.model.cost_of(saved)), proba, models, steps)


def scored(record: Record, calibrated: Calibrated, held: HeldOut, goal: Goal) -> Record:
    """The record with its scores under this goal. One that misses the floor ranks last."""
    recipes, predictions = cross_fit_one(calibrated, held, goal)
    scores = score(goal.metrics.values(), predictions)
    merits: list[float | None] = []
    for recipe, (fitted, _) in zip(recipes, held.splits, strict=True):
        if recipe.rule.best_floor is not None:
            merits.append(-abs(recipe.rule.best_floor - goal.floor))
            continue
        seen = np.isin(held.scored, fitted, kind="table")
        value = score([goal.lead], predictions.take(seen)).values.get(goal.lead.name)
        merits.append(None if value is None else goal.lead.sign * value)
    if (best := recipes[-1].rule.best_floor) is not None:
        scores.values.pop(goal.lead.name, None)
        scores.reasons[goal.lead.name] = f"it can promise {best:.3g}, not {goal.floor:g}"
    found = class_rates(predictions.confusion)["recall"]
    recalls = [None if np.isnan(recall) else float(recall) for recall in found]
    return replace(
        record, scores=scores.values, recalls=recalls, missing=scores.reasons, merits=merits
    )


def _out_of_fold(predictors: list[Predictor], bench: Workbench, added: Added) -> np.ndarray:
    task = bench.task
    return np.concatenate(
        [
            checked_proba(predictors[fold], batch, task.n_classes)
            for fold in range(task.n_folds)
            for batch in bench.validation(fold, added)
        ]
    )


def checked_proba(predictor: Predictor, X: Features, n_classes: int) -> np.ndarray:
    proba = np.asarray(predictor.predict_proba(X), dtype=float)
    if proba.shape != (len(X), n_classes):
        raise ValueError(f"predict_proba gave shape {proba.shape}, not {(len(X), n_classes)}")
    if not (proba.min() >= -1e-6 and np.allclose(proba.sum(axis=1), 1, atol=1e-2)):
        raise ValueError("predict_proba gave rows that are not probabilities")
    return proba.clip(0).astype(np.float32)


def _plain(panel: dict) -> dict:
    values = np.nan_to_num(np.asarray(panel["values"], dtype=float)).round(5).tolist()
    labels = {axis: [str(label) for label in panel[axis]] for axis in ("rows", "columns")}
    return {**panel, **labels, "values": values}

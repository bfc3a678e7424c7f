"""The content of `summary.json`."""

import math
from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np

from automl_core.components.scoring import class_rates
from automl_core.pipeline import Pipeline
from automl_core.recipe.goal import Goal, flag_rate
from automl_core.runs.folder import Run
from automl_core.runs.known_and_new import known_and_new
from automl_core.runs.outcome import Outcome, commonest_cause
from automl_core.system.formats import FORMAT_VERSION
from automl_core.task.task import Task
from automl_core.trials.record import features_of

_MEMBER_KEYS = ("trial", "sampler", "model", "weight", "params")


def summarise(run: Run, goal: Goal, outcome: Outcome, pipeline: Pipeline) -> dict[str, Any]:
    task, records = run.task, run.records.values()
    confusion = outcome.predictions.confusion / len(task.fold)
    columns = pipeline.schema.columns
    reached = {("sampler", r.sampler) for r in records if r.seconds}
    reached |= {("feature", name) for r in records if r.seconds for name in features_of(r.params)}
    reached |= {("model", r.model) for r in records if r.seconds}
    return {
        "format_version": FORMAT_VERSION,
        "estimate": outcome.estimate,
        "known_and_new": known_and_new(run, goal, outcome.predictions),
        "lead_metric": goal.lead.name,
        "positive": " or ".join(task.class_names[code] for code in goal.positives),
        "grades": task.class_names if goal.graded else None,
        "class_counts": dict(zip(task.class_names, task.class_counts.tolist(), strict=True)),
        **per_class(confusion, task.class_names, outcome.class_intervals),
        "threshold": outcome.recipe.rule.threshold,
        "least_loss": outcome.recipe.rule.least_loss,
        "flag_rate": flag_rate(goal.positives)(outcome.predictions),
        "period": _period(run),
        "blend": [{key: getattr(m, key) for key in _MEMBER_KEYS} for m in pipeline.state.members],
        "blended": run.settings.blend and not run.manifest.teacher,
        "teacher": run.manifest.teacher,
        "trials": {
            status: sum(record.status == status for record in records)
            for status in ("complete", "failed", "skipped")
        },
        "not_reached": [
            plugin.name
            for plugin in run.manifest.plugins
            if plugin.kind != "metric" and (plugin.kind, plugin.name) not in reached
        ],
        "notes": [*task.notes, *_notes(run)],
        "encoding": ", ".join(pipeline.trained.conventions.encodings) or None,
        "columns": [{"name": c.name, "kind": c.kind, "reason": c.reason} for c in columns],
        "columns_used": list(pipeline.schema.inputs),
        "columns_left_out": {
            c.name: c.reason for c in columns if c.name not in set(pipeline.schema.inputs)
        },
        "folds": task.n_folds // len(task.fold),
        "settings": asdict(run.settings),
        "seed": run.settings.random_state,
        "data_hash": run.manifest.data_hash,
        "plugins": [asdict(plugin) for plugin in run.manifest.plugins],
        "libraries": pipeline.state.libraries,
    }


def per_class(
    confusion: np.ndarray, names: Sequence[str], intervals: Sequence[Any] = ()
) -> dict[str, Any]:
    """The confusion matrix, and each class's rates against the rest, as plain data."""
    rates = class_rates(confusion)
    return {
        "per_class": {
            name: {
                "rows": round(confusion[code].sum()),
                **{k: None if math.isnan(v[code]) else float(v[code]) for k, v in rates.items()},
                **({"intervals": intervals[code]} if intervals else {}),
            }
            for code, name in enumerate(names)
        },
        "confusion": confusion.round(2).tolist(),
    }


def shown_time(task: Task, time: float) -> str | float:
    """One of `task.time`, as ISO text if those are dates."""
    if not task.dated:
        return float(time)
    moment = datetime(1970, 1, 1) + timedelta(seconds=float(time))
    return moment.isoformat(" ", "seconds").removesuffix(" 00:00:00")


def _period(run: Run) -> dict[str, Any] | None:
    """Under `--order`, the times that the run covers, and what it expects of the next period."""
    task, held = run.task, run.held
    if task.time is None:
        return None
    return {
        "column": run.settings.order,
        "first": shown_time(task, task.time.min()),
        "last": shown_time(task, task.time.max()),
        "scored_from": shown_time(task, task.time[held.row[held.scored]].min()),
        "gap": run.settings.gap,
        "next_shares": dict(zip(task.class_names, held.shares.tolist(), strict=True)),
    }


def _notes(run: Run) -> list[str]:
    notes = [*run.manifest.notes]
    if (only := run.manifest.only_trial) is not None:
        notes.append(f"The estimate is trial {only}'s own, with no allowance for picking it.")
    if gone := [str(r.trial) for r in run.complete if not run.has_models(r.trial)]:
        notes.append(f"To the disk cap or to damage, trials lost their models: {', '.join(gone)}.")
    # A trial that only ran out of time has left no traceback, and needs no mending.
    failed = [record for record in run.records.values() if record.status == "failed"]
    if raised := [record for record in failed if run.log_path(record.trial).exists()]:
        notes.append(f"Some trials failed. {commonest_cause(run, raised, Path())}")
    if run.held.multiplicity.max() > 1:
        scored = len(np.unique(run.held.row))
        notes.append(f"Scores rest on {scored:,} rows, weighted to stand for all the others.")
    return notes

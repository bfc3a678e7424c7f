"""A new run from the trials of another, with no training."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from automl_core.components.registry import LocalPlugin, Registry
from automl_core.components.scoring import on_all_cores
from automl_core.errors import InputError
from automl_core.recipe.goal import Goal
from automl_core.report.facts import Facts
from automl_core.report.writing import no_importances, write_report
from automl_core.runs.assemble import build_pipeline
from automl_core.runs.claim import check_unused
from automl_core.runs.folder import Run
from automl_core.runs.outcome import conclude, goal_of
from automl_core.system.shell import quoted
from automl_core.trials.record import Record
from automl_core.trials.trial import scored
from automl_core.workflows.publish import publish


def retune(
    run: Run,
    out: Path,
    options: Mapping[str, Any],
    trial: int | None = None,
    plugins: Sequence[LocalPlugin] = (),
) -> Facts:
    """A new run with the same trials, under another objective or reduced to one trial.

    `plugins` may bring further metrics, which the new run keeps.
    """
    check_unused(out)
    if not run.complete:
        raise InputError(
            f"{run.folder} has no complete trial. Run: automl resume {quoted(run.folder)}"
        )
    settings = run.settings.updated(options)
    if trial is not None:
        _check_savable(run, trial)
        trial = run.records[trial].trial  # `leaderboard_` gives NumPy's integers, which JSON lacks.
    manifest = replace(run.manifest, settings=settings, only_trial=trial)

    # Decide first, on the old folder, so that a refusal leaves nothing behind.
    draft = Run(run.folder)
    draft.manifest = manifest
    registry = Registry.discover(run.local_plugins).with_metrics_of(plugins)
    goal = goal_of(draft, registry)
    rescored = _rescored(draft, goal) if settings.objective != run.settings.objective else {}
    draft.records = run.records | rescored
    outcome = conclude(draft, goal, trial)
    with Run.create(out) as new:
        run.copy_to(new)
        if plugins:
            new.save_plugins(registry.local_entries)
        for record in rescored.values():
            new.save_record(record)
        new.save_manifest(manifest)
        pipeline = build_pipeline(new, outcome.recipe, goal)
        facts = publish(new, registry, goal, outcome, pipeline)
        write_report(facts, no_importances)
    return facts


def _rescored(run: Run, goal: Goal) -> dict[int, Record]:
    def rescore(record: Record) -> Record:
        return scored(record, run.calibrated(record.trial), run.held, goal)

    return {record.trial: record for record in on_all_cores(rescore, run.complete)}


def _check_savable(run: Run, trial: int) -> None:
    if trial not in run.records or not run.records[trial].complete:
        raise InputError(
            f"Trial {trial} is not complete. See: automl leaderboard {quoted(run.folder)}"
        )
    if not run.has_models(trial):
        raise InputError(
            f"Trial {trial} lost its models to the disk cap, or to damage. Choose another."
        )

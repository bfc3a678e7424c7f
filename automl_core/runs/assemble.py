"""Putting a run's fold models and its recipe together as a pipeline."""

import platform
from dataclasses import replace

import numpy as np

from automl_core.components.registry import DISTRIBUTION
from automl_core.history.recall import Recall
from automl_core.pipeline import Pipeline
from automl_core.prediction.explain import Background
from automl_core.prediction.single import narrowed
from automl_core.prediction.state import Member, PipelineState, Roles
from automl_core.recipe.goal import Goal
from automl_core.recipe.recipe import Recipe
from automl_core.runs.folder import Run
from automl_core.system.versions import pinned
from automl_core.table import Labels, Schema
from automl_core.trials.record import features_of


def build_pipeline(run: Run, recipe: Recipe, goal: Goal) -> Pipeline:
    task, settings = run.task, run.settings
    # Under `--order`, and in a distilled run, one last model has learnt from all the rows.
    kept = slice(-1, None) if task.ordered or run.manifest.teacher else slice(None)
    sources = {(each.kind, each.name): each.source for each in run.manifest.plugins}
    members = []
    for number, weight in sorted(recipe.weights.items(), key=lambda pair: -pair[1]):
        record = run.records[number]
        members.append(
            Member(
                trial=number,
                sampler=record.sampler,
                model=record.model,
                params=record.params,
                weight=weight,
                calibration=recipe.calibrations[number],
                sources=[
                    sources["sampler", record.sampler],
                    sources["model", record.model],
                    *(sources["feature", name] for name in features_of(record.params)),
                ],
                python=platform.python_version(),
                models=run.models(number)[kept],
                steps=record.steps[kept],
            )
        )
    positives = [task.class_names[code] for code in goal.positives]
    used = [DISTRIBUTION, *(source for member in members for source in member.sources)]
    state = PipelineState(
        libraries=pinned(dict.fromkeys(used)),
        schema=Schema.from_state(task.schema),
        labels=Labels.from_state(task.labels),
        conventions=task.conventions,
        encoders=run.encoders[kept],
        members=members,
        steps=run.steps(fold for member in members for fold in member.steps),
        final=recipe.final,
        averages_first=False,
        recall=Recall.from_state(task.recall) if task.recall else None,
        rule=recipe.rule.matrix,
        least_loss=recipe.rule.least_loss,
        stakes=run.stakes[0] if run.stakes else None,
        background=Background.fit(task, run.held.shares),
        audited=_audited_classes(task.class_counts, goal),
        objective=replace(goal.objective, positive=positives if positives[1:] else positives[0]),
        roles=Roles(
            target=settings.target,
            group=settings.group,
            weight=settings.weight,
            order=settings.order,
        ),
    )
    columns = run.records[members[0].trial].columns
    return Pipeline(narrowed(state, columns) if columns else state)


def _audited_classes(class_counts: np.ndarray, goal: Goal) -> list[int]:
    # A miss cost is that of the positive class, so an expected loss must be of that class too.
    named = goal.objective.positive is not None or goal.objective.miss_cost is not None
    if len(class_counts) == 2 or named:
        return goal.positives
    return [code for code in range(len(class_counts)) if code != class_counts.argmax()]


def with_all_columns(run: Run, pipeline: Pipeline) -> Pipeline:
    """A pipeline that describes every column, as its folds' students each chose their own few.

    Only `fold_pipelines` of the result can predict.
    """
    if not run.records[pipeline.state.members[0].trial].columns:
        return pipeline
    schema, background = (
        Schema.from_state(run.task.schema),
        Background.fit(run.task, run.held.shares),
    )
    return Pipeline(replace(pipeline.state, schema=schema, background=background))


def fold_pipelines(run: Run, pipeline: Pipeline) -> list[Pipeline]:
    """The run's pipeline with each fold's models alone, to apply to the rows that it held out."""
    state = with_all_columns(run, pipeline).state
    models = {member.trial: run.models(member.trial) for member in state.members}

    def of_fold(fold: int) -> Pipeline:
        members = [
            replace(
                each,
                models=[models[each.trial][fold]],
                steps=run.records[each.trial].steps[fold : fold + 1],
            )
            for each in state.members
        ]
        steps = run.steps(member.steps_of(0) for member in members)
        return Pipeline(replace(state, encoders=[run.encoders[fold]], members=members, steps=steps))

    return [of_fold(fold) for fold in range(run.task.n_folds)]

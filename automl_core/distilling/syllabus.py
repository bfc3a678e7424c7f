"""What `distil` will do, settled or refused before anything is trained."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Self

import numpy as np

from automl_core.components.registry import Registry
from automl_core.distilling.course import Course
from automl_core.errors import InputError, unknown_name
from automl_core.pipeline import Pipeline
from automl_core.prediction.added import FittedStep
from automl_core.recipe.goal import Goal
from automl_core.runs.assemble import build_pipeline, fold_pipelines
from automl_core.runs.folder import Run
from automl_core.runs.outcome import split_recipes
from automl_core.specs import FeatureSpec, ModelSpec
from automl_core.trials.record import features_of

# A feature costs the student time, so it is kept only if members of this much weight use it.
_LEAST_WEIGHT_OF_FEATURE = 0.5


@dataclass(frozen=True, eq=False)
class Syllabus:
    """
    Attributes:
        features: By name, the features that the students share with the teacher: for each of the
            run's fold models, the name of its fitted step.
    """

    run: Run
    teacher: Pipeline
    students: list[ModelSpec]
    features: dict[str, list[str]]
    max_columns: int | None

    @classmethod
    def of(cls, run: Run, registry: Registry, model: str | None, max_columns: int | None) -> Self:
        if run.manifest.teacher is not None:
            raise InputError(f"{run.folder} is distilled already. Distil the run it came from.")
        if max_columns is not None and not (isinstance(max_columns, Integral) and max_columns >= 1):
            raise InputError(f"--max-columns must be a whole number from 1 up, not {max_columns}.")
        if max_columns is not None and run.task.recall:
            raise InputError(
                "Under --entity, history reads columns of its own. Leave out --max-columns."
            )
        students, teacher = _students(registry, model), Pipeline.load(run.folder)
        features = _shared_features(run, registry, teacher, max_columns)
        return cls(run, teacher, students, features, max_columns and int(max_columns))

    @property
    def params(self) -> dict[str, Any]:
        """What the students' records show."""
        narrowed = {} if self.max_columns is None else {"max_columns": self.max_columns}
        return {f"features.{name}": True for name in self.features} | narrowed

    def courses(self, goal: Goal, until: float, workers: int) -> Iterator[Course]:
        """One for each fold, and lastly one for the saved student."""
        run, n_folds = self.run, self.run.task.n_folds
        for number, teacher in enumerate(self._teachers(goal)):
            # The saved student borrows the encoder and the steps of the run's last fold model.
            place = number if number < n_folds else -1
            names = [each[place] for each in self.features.values()]
            stored = run.steps([names])
            yield Course(
                task_folder=run.task_folder.resolve(),
                teacher=teacher,
                fold=number if number < n_folds else None,
                held_out=run.held.row[run.held.fold == number],
                encoder=run.encoders[place],
                students=[str(spec.student) for spec in self.students],
                steps={name: stored[name] for name in names},
                max_columns=self.max_columns,
                seed=run.settings.random_state + number,
                until=until,
                turns_left=math.ceil((n_folds + 1) / workers) - number // workers,
            )

    def _teachers(self, goal: Goal) -> Iterator[Pipeline]:
        """A fold's own models, in the blend that was chosen without the rows that it holds out.

        A fold of a later repeat has no such blend, and takes the one that lacked most of its rows.
        """
        run, held = self.run, self.run.held
        recipes = split_recipes(run, goal)
        for fold in range(run.task.n_folds):
            overlaps = [np.count_nonzero(held.fold[scored] == fold) for _, scored in held.splits]
            blend = build_pipeline(run, recipes[int(np.argmax(overlaps))], goal)
            yield fold_pipelines(run, blend)[fold]
        yield self.teacher


def _students(registry: Registry, model: str | None) -> list[ModelSpec]:
    specs = {name: spec for name, spec in registry.all(ModelSpec).items() if spec.student}
    if model is None:
        return [spec for spec in specs.values() if spec.default_student]
    if named := [spec for name, spec in specs.items() if name.casefold() == str(model).casefold()]:
        return named
    raise unknown_name("student", str(model), specs)


def _shared_features(
    run: Run, registry: Registry, teacher: Pipeline, max_columns: int | None
) -> dict[str, list[str]]:
    """Those of text, which a student could not do without, and those that a graph can hold."""
    members, shared = teacher.state.members, {}
    for name in dict.fromkeys(name for member in members for name in features_of(member.params)):
        users = [member for member in members if name in features_of(member.params)]
        place = list(features_of(users[0].params)).index(name)
        steps = [fold[place] for fold in run.records[users[0].trial].steps]
        if registry.get(FeatureSpec, name).reads_text:
            wanted = max_columns is None or len(run.task.texts) <= max_columns
        else:
            maker = FittedStep.from_stored(teacher.state.steps[steps[-1]]).maker
            weighty = sum(member.weight for member in users) >= _LEAST_WEIGHT_OF_FEATURE
            wanted = max_columns is None and weighty and hasattr(maker, "draw")
        if wanted:
            shared[name] = steps
    return shared

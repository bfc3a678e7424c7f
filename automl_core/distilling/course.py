"""A worker's job in `distil`: one teacher labels one lesson, and each kind of student learns it."""

import pkgutil
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from automl_core.distilling.lessons import label_lesson
from automl_core.distilling.narrowing import Needs, choose_columns, columns_of
from automl_core.features import Encoder, Features
from automl_core.interfaces.coded import Coded
from automl_core.interfaces.teaching import Lesson, Student
from automl_core.learning import Context, Predictor
from automl_core.pipeline import Pipeline
from automl_core.prediction.added import FittedStep, Views
from automl_core.system import pickling
from automl_core.task.task import Task
from automl_core.trials.trial import checked_proba
from automl_core.wrappers import OnColumns

# Of a job's time, the most that labelling takes. Of a student's, the most that choosing takes.
_LABELLING_SHARE, _CHOOSING_SHARE = 0.4, 0.4
_LEARNING_SHARE = 0.9  # The rest is for predicting the held-out rows.
_BATCH_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class Graduate:
    """One fold's student of one kind.

    Attributes:
        model: The pickled predictor.
        proba: For the fold's held-out rows.
        steps: The names of the feature steps whose columns it reads.
        columns: Under `--max-columns`, the user's columns that it reads.
    """

    model: bytes
    proba: np.ndarray
    steps: list[str]
    columns: list[str]
    rows: int
    seconds: float


@dataclass(frozen=True, eq=False, kw_only=True)
class Course:
    """
    Attributes:
        fold: Whose training rows are taught, and whose `held_out` rows are then predicted. It is
            `None` for the student that is saved, which learns from all rows.
        students: Each as "module:name".
        steps: By name, the teacher's pickled feature steps that the students read too.
        until, turns_left: It takes one part in so many of the time until this `time.monotonic()`.
    """

    task_folder: Path
    teacher: Pipeline
    fold: int | None
    held_out: np.ndarray
    encoder: Encoder
    students: Sequence[str]
    steps: Mapping[str, bytes]
    max_columns: int | None
    seed: int
    until: float
    turns_left: int

    def __call__(self, *_: object) -> list[Graduate]:
        task = self._task
        students: list[Student] = [pkgutil.resolve_name(each)() for each in self.students]
        whole = Context(n_classes=task.n_classes, seed=self.seed, deadline=self.until)
        context = whole.share(1 / self.turns_left)
        rows = np.arange(len(task.y)) if self.fold is None else task.split(self.fold)[0]
        sources, teach = self.teacher.schema.sources, self.teacher.proba_of
        lesson = label_lesson(
            task, rows, sources, teach, self._view, context.share(_LABELLING_SHARE)
        )
        return [
            self._teach(student, lesson, context.share(1 / (len(students) - done)))
            for done, student in enumerate(students)
        ]

    def _teach(self, student: Student, lesson: Lesson, context: Context) -> Graduate:
        started, steps, names = time.monotonic(), list(self.steps), list[str]()
        predictor: Predictor
        if self.max_columns is None:
            predictor = student.learn(lesson, context.share(_LEARNING_SHARE))
        else:
            needs, choosing = self._needs(lesson.X), context.share(_CHOOSING_SHARE)
            names = choose_columns(student, lesson, needs, self.max_columns, choosing)
            columns = columns_of(names, needs)
            predictor = student.learn(lesson.select(columns), context.share(_LEARNING_SHARE))
            if self.fold is not None:  # It is given the whole task, and the saved one its columns.
                predictor = OnColumns(predictor, columns)
            elif not set(self._task.texts) <= set(names):
                steps = []
        model, proba = pickling.dumps(predictor), self._predict_held_out(predictor)
        return Graduate(model, proba, steps, names, len(lesson), time.monotonic() - started)

    def _predict_held_out(self, predictor: Predictor) -> np.ndarray:
        table, n_classes = self._task.coded, self._task.n_classes
        parts = [np.zeros((0, n_classes), np.float32)]
        for start in range(0, len(self.held_out), _BATCH_ROWS):
            X = self._view(table.take(self.held_out[start : start + _BATCH_ROWS]))
            parts.append(checked_proba(predictor, X, n_classes))
        return np.concatenate(parts)

    def _needs(self, X: Features) -> Needs:
        """Under `--max-columns` the only steps are those of text."""
        own = [frozenset([name]) for name in self.teacher.schema.sources]
        return own + [frozenset(self._task.texts)] * (len(X.names) - len(own))

    def _view(self, rows: Coded) -> Features:
        return Views(rows, [self.encoder], self._fitted_steps).of(0, list(self.steps))

    @cached_property
    def _fitted_steps(self) -> dict[str, FittedStep]:
        return {name: FittedStep.from_stored(stored) for name, stored in self.steps.items()}

    @cached_property
    def _task(self) -> Task:
        return Task.load(self.task_folder)

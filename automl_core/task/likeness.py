"""Making the folds stand for new rows, where time or a recurring identifier ties rows together."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from automl_core.errors import InputError
from automl_core.settings import Settings
from automl_core.system.shell import quoted
from automl_core.table import Schema
from automl_core.task.copies import merged_units
from automl_core.task.folds import repeated_folds
from automl_core.task.recurring import Identifier, recurring_identifiers, units_with_new_values
from automl_core.task.source import Source
from automl_core.task.task import Task
from automl_core.task.time_check import flattering_date

_ENTITIES_NAMED = 4


def like_new_rows(
    frame: pd.DataFrame, settings: Settings, prepare: Callable[[Settings], Task]
) -> tuple[Task, Settings]:
    """The task that `prepare` makes, and its settings, with `order` set if time calls for it."""
    task = prepare(settings)
    if not task.ordered and not settings.shuffle:
        date = flattering_date(task, _source(frame, settings, task))
        if date is not None:
            task, settings = _forward_by(date, task, settings, prepare)
    source = _source(frame, settings, task)
    copies = np.arange(len(task.y)) if settings.group else task.unit
    identifiers = recurring_identifiers(source, Schema.from_state(task.schema), task.y, copies)
    if settings.order and not settings.entity and identifiers:
        task = _noted(task, _entity_hint(identifiers, settings))
    shared = [each for each in identifiers if each.shares_labels]
    if shared and not settings.group:
        task = _split_by(shared[0], task, settings)
    return task, settings


def _source(frame: pd.DataFrame, settings: Settings, task: Task) -> Source:
    source = Source.of(frame, settings)
    return source if len(task.y) == len(frame) else source.take(task.source_row)


def _chose_folds(settings: Settings) -> bool:
    own = settings.given_folds or settings.fold_column or settings.group
    return bool(own or settings.grid or settings.repeats > 1)


def _forward_by(
    date: str, task: Task, settings: Settings, prepare: Callable[[Settings], Task]
) -> tuple[Task, Settings]:
    finding = f"Rows that are close in {date!r} share their labels"
    if _chose_folds(settings):
        return _noted(
            task,
            f"{finding}, so the folds that you chose may score above later rows. To score as on "
            f"later rows, search with --order {quoted(date)}.",
        ), settings
    forward = replace(settings, order=date)
    try:
        ordered = prepare(forward)
    except InputError:
        return _noted(
            task,
            f"{finding}, so these shuffled folds may score above later rows. There is too little "
            "to learn from in order of time. Add rows from a longer period.",
        ), settings
    return _noted(
        ordered,
        f"{finding}, so shuffled folds would flatter, and the search went forward in time, as with "
        f"--order {quoted(date)}. If labels take time to be known, give that and --gap. If "
        "new rows will come from this same period, give --shuffle.",
    ), forward


def _entity_hint(identifiers: list[Identifier], settings: Settings) -> str:
    names = [each.name for each in identifiers[:_ENTITIES_NAMED]]
    options = " ".join(f"--entity {quoted(name)}" for name in names)
    gap = "" if settings.gap else ", with --order, and --gap for how long a label takes to be known"
    return f"Identifiers recur here. To learn from what each did before, try {options}{gap}."


def _split_by(identifier: Identifier, task: Task, settings: Settings) -> Task:
    """The task, ready to score rows of known values apart from those of new ones."""
    task = replace(task, identifier=identifier.name, identity=identifier.group.astype(np.int32))
    if task.ordered or _chose_folds(settings):
        return task
    units = units_with_new_values(identifier.group, task.y, settings.random_state)
    if units is None:
        return task
    units = merged_units(units, task.unit)
    return _noted(
        replace(task, fold=repeated_folds(task.y, units, task.n_folds, 1, settings.random_state)),
        f"Rows with the same {identifier.name!r} share their labels. A quarter of its values were "
        "kept whole in one fold, to score new ones, so the first scores are for a mix. If all new "
        f"rows will have new values, give --group {quoted(identifier.name)}.",
    )


def _noted(task: Task, note: str) -> Task:
    return replace(task, notes=[*task.notes, note])

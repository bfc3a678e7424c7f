"""From the user's table and settings to a `Task`."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from automl_core.errors import InputError
from automl_core.interfaces.coded import Coded
from automl_core.settings import Settings
from automl_core.table import Labels, Schema, find_column, limits, origin
from automl_core.table.cells import as_text
from automl_core.table.columns import Text
from automl_core.task import folds, notes, roles
from automl_core.task.copies import merged_units, pasted_units
from automl_core.task.given_folds import GivenFolds, Split
from automl_core.task.selection import choose_columns, without_pasted_identifiers
from automl_core.task.source import Source
from automl_core.task.spans import say_span
from automl_core.task.task import Task
from automl_core.task.timeline import Timeline
from automl_core.task.worded import TextUse, with_text_identities, with_words


def prepare_task(
    frame: pd.DataFrame,
    settings: Settings,
    kinds: Mapping[str, str] | None = None,
    text_use: TextUse = TextUse.NONE,
    splits: Sequence[Split] = (),
) -> Task:
    """Code the labels and columns, guard against leaks, and make the folds.

    `kinds` gives columns the kinds that they had in an earlier run. `splits` are those of `cv`.
    """
    limits.check_width(frame.shape[1])
    source = Source.of(frame, settings)
    target = source.cells(source.roles["target"])
    missing = source.missing_in(source.roles["target"])
    labels = Labels.fit(target, settings.unlabelled_as, settings.min_class_rows, missing)
    if grades := grades_of(frame, settings):
        labels = labels.in_grades(grades)
    y = labels.encode(target)
    if (y < 0).any():
        source, y = source.take(np.flatnonzero(y >= 0)), y[y >= 0]

    group, order, weight = (source.role(role) for role in ("group", "order", "weight"))
    time, gap, dated = None, 0.0, False
    if order is not None:
        timeline = Timeline.of(order)
        time, gap, dated = timeline.read(order), timeline.read_gap(settings.gap), timeline.dated
        _check_gap(time, gap, dated)
    weights = None if weight is None else roles.read_weights(weight, y, labels.names)
    as_text = dict.fromkeys((find_column(frame, name) for name in settings.text), Text.kind)
    schema, coded, unit = _encode(source, y, {**(kinds or {}), **as_text}, text_use)
    X = coded.native
    copies = len(y) - int(unit.max()) - 1
    groups = None if group is None else roles.read_groups(group)
    given = GivenFolds.of(source, settings, splits, time)
    if given is not None:
        given.check(y, groups, time, gap)
    fold_notes = [*(notes.on_copies(copies) if given is None else given.notes(unit))]
    if groups is not None:
        unit = merged_units(groups, unit) if copies else groups
    n_folds = settings.folds or folds.default_folds(y, X.shape[1], settings)
    if given is not None:
        fold, n_folds, time = given.fold, int(given.fold.max()) + 1, given.time
    elif time is None:
        fold = folds.repeated_folds(y, unit, n_folds, settings.repeats, settings.random_state)
    else:
        fold = folds.forward_folds(y, time, gap, n_folds)[None]
    period = None if time is None else np.unique(time, return_inverse=True)[1].astype(np.int32)

    task = Task(
        schema=schema.profiled(X, time).to_state(),
        names=schema.names,
        levels=schema.levels,
        labels=labels.to_state(),
        class_names=labels.names,
        X=X,
        texts=dict(coded.texts),
        order_day=coded.order_day,
        y=y,
        weight=weights,
        period=period,
        time=time,
        gap=gap,
        dated=dated,
        unit=unit.astype(np.int32),
        source_row=np.arange(len(y)) if source.rows is None else source.rows,
        fold=fold,
        trains=None if given is None else given.trains,
        conventions=frame.attrs.get(origin.CONVENTIONS),
        notes=[
            *frame.attrs.get(origin.NOTES, ()),
            *notes.on_labels(labels, target),
            *notes.on_columns(schema, source),
            *fold_notes,
            *notes.on_folds(fold[0], n_folds, period is not None, y, labels.names),
        ],
    )
    if task.ordered and (copies or group is not None):
        _check_folds_can_train(task)
    return task


def grades_of(frame: pd.DataFrame, settings: Settings) -> Sequence[str]:
    """Those of `--grades`, or else of a target that is an ordered `Categorical`."""
    target = frame[find_column(frame, settings.target)]
    ordered = isinstance(target.dtype, pd.CategoricalDtype) and target.cat.ordered
    return settings.grades or ([*map(as_text, target.cat.categories)] if ordered else ())


def _encode(
    source: Source, y: np.ndarray, kinds: Mapping[str, str], text_use: TextUse
) -> tuple[Schema, Coded, np.ndarray]:
    """The schema, the coded rows, and a number per row that pasted copies share."""
    schema = with_words(choose_columns(source, y, kinds), source, text_use)
    limits.check_memory(len(y), len(schema.names))
    X = schema.encode(source.frame, source.rows)
    coded = schema.coded(source.frame, X, source.rows)
    if source.entities:  # Events that look alike are no copies: their times and entities differ.
        return schema, coded, np.arange(len(y))
    unit = pasted_units(with_text_identities(coded, schema), y)
    if unit.max() + 1 < len(y):
        originals = source.take(np.flatnonzero(~pd.Series(unit).duplicated()))
        narrower = without_pasted_identifiers(schema, originals)
        if narrower.inputs != schema.inputs:
            schema, X = narrower, X.compress(np.isin(schema.sources, narrower.inputs), axis=1)
            coded = schema.coded(source.frame, X, source.rows)
    return schema, coded, unit


def _check_gap(time: np.ndarray, gap: float, dated: bool) -> None:
    if gap and gap >= (span := float(np.ptp(time))):
        raise InputError(
            f"--gap is {say_span(gap, dated)}, but the table spans only {say_span(span, dated)}, "
            "so no row's label is known in time to teach another. Shorten --gap, or add rows."
        )


def _check_folds_can_train(task: Task) -> None:
    if not all(len(task.split(number)[0]) for number in range(task.n_folds)):
        raise InputError(
            "Under --order, every earlier row's group or copy occurs again later, so none is left "
            "to train on. Leave out --order or --group."
        )

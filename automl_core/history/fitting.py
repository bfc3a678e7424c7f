"""Giving a task its history columns, once for the whole run."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from automl_core.components.relevance import ranked_columns
from automl_core.components.thinning import thin
from automl_core.errors import InputError, describe
from automl_core.history.events import Events
from automl_core.history.index import Segment
from automl_core.history.keys import NO_KEY, keys_of
from automl_core.history.past import HistoryFeature, Outline, Past
from automl_core.history.reader import EventReader
from automl_core.history.recall import Recall
from automl_core.settings import Settings
from automl_core.specs import FeatureSpec
from automl_core.table import Labels, Schema, limits
from automl_core.table.columns import Category, Column, Number
from automl_core.task.folds import TRAINS_ONLY
from automl_core.task.source import Source
from automl_core.task.task import Task
from automl_core.task.timeline import Timeline

# Each costs a running sum for every entity, in memory and at every prediction.
_MOST_NUMBERS, _MOST_CATEGORIES = 4, 4
# With fewer values, a number is a flag or a code, which has no usual size.
_LEAST_VALUES = 10
_SAMPLE_ROWS, _RANKED_ROWS = 10_000, 5_000
_SERIAL_SHARE = 0.99


def with_history(
    task: Task, frame: pd.DataFrame, settings: Settings, specs: Sequence[FeatureSpec]
) -> Task:
    """The task with the history plugins' columns after its own. Unlabelled rows are events too."""
    source, schema = Source.of(frame, settings), Schema.from_state(task.schema)
    reader = _reader(task, schema, source)
    events = reader.read(source.frame, marked=False)
    for name in source.entities:
        _check_recurs(name, events.keys[name])
    outline = _outline(task, source.entities, reader, events)
    segments = [Segment.of(events)]
    past = Past(outline, segments, segments[0].events.take(_spread(len(events))))
    lull = float(np.diff(np.sort(np.asarray(task.time))).max())
    recall = Recall(reader, outline, [_fitted(spec, past) for spec in specs], lull)

    schema = replace(schema, recalled=_sources(recall, segments[0], schema))
    limits.check_memory(len(task.y), len(schema.names))
    X = np.empty((len(task.y), len(schema.names)), np.float32)
    own = len(task.names)
    X[:, :own] = task.X
    recall.fill(X[:, own:], segments, events.take(task.source_row))
    idle = [name for name in source.entities if name not in schema.recalled.values()]
    return replace(
        task,
        X=X,
        schema=schema.to_state(),
        names=schema.names,
        levels=schema.levels,
        recall=recall.to_state(),
        notes=[*task.notes, *map(_note_on_idle, idle)],
    )


def _reader(task: Task, schema: Schema, source: Source) -> EventReader:
    order = source.roles["order"]
    columns = [c for c in _by_relevance(task, schema) if c.name not in (order, *source.entities)]
    numbers = _quantities(task, [column for column in columns if isinstance(column, Number)])
    categories = [c.name for c in columns if isinstance(c, Category)][:_MOST_CATEGORIES]
    keyed = {name: list(source.missing_in(name)) for name in [*source.entities, *categories]}
    read = {order, *keyed, *(column.name for column in numbers)}
    unused = [c.name for c in schema.columns if not c.outputs and c.name not in read]
    sample = source.frame[unused].iloc[_spread(len(source.frame))]
    return EventReader(
        timeline=Timeline.of(source.frame[order]),
        target=source.roles["target"],
        labels=Labels.from_state(task.labels),
        keyed=keyed,
        numbers=numbers,
        details=[column for column in columns if column.name not in read],
        serials=[name for name in unused if _names_rows(sample[name])],
    )


def _by_relevance(task: Task, schema: Schema) -> list[Column]:
    """The used columns, by what they say about the labels of rows that no fold scores."""
    if not schema.inputs:
        return []
    early = np.flatnonzero(task.fold[0] == TRAINS_ONLY)
    rows = early[thin(task.y[early], _RANKED_ROWS, np.random.default_rng(0))[0]]
    ranked = ranked_columns(task.rows(rows, task.fit_encoder(rows)), task.n_classes, None)
    by_name = {column.name: column for column in schema.columns}
    return [by_name[name] for name in dict.fromkeys(schema.sources[place] for place in ranked)]


def _quantities(task: Task, numbers: list[Number]) -> list[Number]:
    """The longest-tailed number, then the most telling.

    An amount of money may say little on its own, and much against an entity's usual one.
    """
    sample, tails = task.X[_spread(len(task.y))], {}
    for column in numbers:
        values = np.unique(sample[:, task.names.index(column.name)])
        if len(values := values[~np.isnan(values)]) >= _LEAST_VALUES:
            low, middle, high = np.quantile(values, [0.01, 0.5, 0.99])
            tails[column.name] = (high - middle) / (high - low)
    longest = max(tails, key=tails.__getitem__, default=None)
    varied = [column for column in numbers if column.name in tails]
    return sorted(varied, key=lambda column: column.name != longest)[:_MOST_NUMBERS]


def _names_rows(cells: pd.Series) -> bool:
    return len(np.unique(keys_of(cells))) >= _SERIAL_SHARE * len(cells)


def _spread(rows: int) -> slice:
    return slice(None, None, math.ceil(rows / _SAMPLE_ROWS))


def _outline(task: Task, entities: Sequence[str], reader: EventReader, events: Events) -> Outline:
    return Outline(
        order=reader.timeline.name,
        dated=task.dated,
        span=float(np.ptp(events.time)),
        gap=task.gap,
        entities=list(entities),
        categories=[name for name in reader.keyed if name not in entities],
        scales={name: _scale(numbers) for name, numbers in events.numbers.items()},
        classes=task.class_names,
        by_rarity=np.argsort(task.class_counts, kind="stable").tolist(),
    )


def _scale(numbers: np.ndarray) -> float:
    """A power of ten, so that decimals are whole steps of it, and so that it shows no cell."""
    sizes = np.abs(numbers)
    return 10.0 ** (math.floor(math.log10(np.median(sizes[sizes > 0]))) - 1)


def _check_recurs(name: str, keys: np.ndarray) -> None:
    if np.diff(np.sort(keys[keys != NO_KEY])).all():
        raise InputError(
            f"No value of {name!r} occurs twice, so it has no history. Give --entity a column "
            "that names who or what recurs, such as a card, a supplier or a patient."
        )


def _fitted(spec: FeatureSpec, past: Past) -> HistoryFeature:
    try:
        return spec.load()(**spec.first_point).fit(past)
    except Exception as error:
        raise InputError(
            f"The feature plugin {spec.name!r} failed ({describe(error)}). "
            "Leave it out of --features."
        ) from error


def _sources(recall: Recall, segment: Segment, schema: Schema) -> dict[str, str]:
    """By the name of each new column, the user's column that it is credited to."""
    sources: dict[str, str] = {}
    for finding in recall.findings([segment], segment.events.take(slice(-1, None))):
        if finding.source not in recall.reader.needed:
            raise InputError(
                f"The history column {finding.name!r} names {finding.source!r} as its source, "
                "which history does not read. Correct its plugin, or leave it out of --features."
            )
        name = finding.name
        while name in sources or name in schema.names:
            name += "_"
        sources[name] = finding.source
    if set(recall.outline.entities).isdisjoint(sources.values()):
        raise InputError(
            "Hardly any row has an earlier one of the same --entity, so there is no history. "
            "Check --order and --entity, or leave out --entity."
        )
    return sources


def _note_on_idle(entity: str) -> str:
    return f"--entity {entity!r} adds nothing: hardly any row has an earlier one with its value."

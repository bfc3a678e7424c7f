"""A distilled pipeline: one model, which may read only a few of the run's columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, Self

import numpy as np

from automl_core.features import Encoder
from automl_core.prediction.added import FittedStep
from automl_core.prediction.state import PipelineState
from automl_core.recipe.calibrate import Calibration
from automl_core.system import pickling
from automl_core.table.columns import Date


@dataclass(frozen=True, eq=False)
class SingleModel:
    """Its parts, in the order that a row meets them. `encoder` covers the steps' columns too."""

    steps: list[FittedStep]
    encoder: Encoder
    predictor: Any
    calibrations: list[Calibration]

    @classmethod
    def of(cls, state: PipelineState) -> Self:
        (member,), (own,) = state.members, state.encoders
        steps = [FittedStep.from_stored(state.steps[key]) for key in member.steps_of(0)]
        encoder = reduce(Encoder.joined, (step.encoder for step in steps), own)
        calibrations = [member.calibration, *filter(None, [state.final])]
        return cls(steps, encoder, pickling.loads(member.models[0]), calibrations)


def narrowed(state: PipelineState, names: Sequence[str]) -> PipelineState:
    """The state for a model that reads only these of the user's columns."""
    schema, background = state.schema, state.background
    places = np.flatnonzero(np.isin(schema.sources, names))
    bins = np.isin(background.columns, places)
    columns = [column for column in schema.columns if column.name in names]
    for column in schema.columns:  # `audit --per` asks how the `--order` date is written.
        if isinstance(column, Date) and column.name == state.roles.order and column not in columns:
            columns.append(replace(column, parts=(), reason="it only gives the order of the rows"))
    return replace(
        state,
        teachers_columns=state.columns,
        schema=replace(
            schema,
            columns=tuple(columns),
            profiles={name: each for name, each in schema.profiles.items() if name in names},
        ),
        encoders=[encoder.select(places) for encoder in state.encoders],
        background=replace(
            background,
            columns=np.searchsorted(places, background.columns[bins]).astype(np.int32),
            values=background.values[bins],
            shares=background.shares[:, bins],
        ),
    )

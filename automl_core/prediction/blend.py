"""A pipeline's models, opened and ready to predict."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from automl_core.errors import InputError, describe
from automl_core.interfaces.coded import Coded
from automl_core.learning import Predictor
from automl_core.prediction.added import FittedStep, Views
from automl_core.prediction.state import Member, PipelineState
from automl_core.system import pickling
from automl_core.system.cores import core_count, single_threaded_libraries
from automl_core.system.versions import installed_version

# Batches small enough to stay in the processor's cache, and to share among its cores.
_BATCH_CELLS, _LEAST_BATCH_ROWS = 400_000, 64
_CELLS_A_ROW, _CHARACTERS_A_CELL = 10, 10  # What a row and its text take beside its columns.


class Blend:
    @single_threaded_libraries()  # Opening a booster uses OpenMP too.
    def __init__(self, state: PipelineState) -> None:
        self._state = state
        self._predictors: list[list[Predictor]] = [
            [_opened(pickling.loads, model, member, state.libraries) for model in member.models]
            for member in state.members
        ]
        users = {key: member for member in state.members for fold in member.steps for key in fold}
        self._steps = {
            key: _opened(FittedStep.from_stored, state.steps[key], member, state.libraries)
            for key, member in users.items()
        }

    def proba_of(self, rows: Coded) -> np.ndarray:
        width = rows.native.shape[1] + _CELLS_A_ROW + int(rows.characters) // _CHARACTERS_A_CELL
        size = max(_LEAST_BATCH_ROWS, _BATCH_CELLS // width)
        if len(rows) <= size:
            return self._of_batch(rows)
        batches = [rows.take(slice(start, start + size)) for start in range(0, len(rows), size)]
        # BLAS has one limit for all threads, which is set here. OpenMP has one for each.
        with single_threaded_libraries(), ThreadPoolExecutor(core_count()) as threads:
            return np.concatenate(list(threads.map(self._of_batch, batches)))

    @single_threaded_libraries()
    def _of_batch(self, rows: Coded) -> np.ndarray:
        """Each fold's models are finished just as for its held-out rows, and then averaged."""
        state, shape = self._state, (-1, len(rows), len(self._state.rule))
        if not len(rows):
            return np.zeros(shape[1:])
        views, mixed = Views(rows, state.encoders, self._steps), np.zeros(1)
        for member, predictors in zip(state.members, self._predictors, strict=True):
            raws = [
                each.predict_proba(views.of(fold, member.steps_of(fold)))
                for fold, each in enumerate(predictors)
            ]
            raw = np.mean(raws, axis=0) if state.averages_first else np.concatenate(raws)
            mixed = mixed + member.weight * member.calibration(np.maximum(raw, 0))
        return (state.final(mixed) if state.final else mixed).reshape(shape).mean(axis=0)


def _opened(
    load: Callable[[bytes], Any], stored: bytes, member: Member, libraries: dict[str, str]
) -> Any:
    try:
        return load(stored)
    except InputError as error:  # The model knows what it lacks.
        raise InputError(f"This pipeline's {member.name} cannot be opened. {error}") from error
    except Exception as error:
        installed = {name: installed_version(name) for name in libraries}
        absent = [name for name in member.sources if name in installed and not installed[name]]
        changed = [name for name, version in libraries.items() if installed[name] != version]
        pins = " ".join(f"{name}=={libraries[name]}" for name in absent or changed)
        if not absent and isinstance(error, ModuleNotFoundError) and error.name:
            pins = f"the package that provides {error.name!r}"
        advice = f"Install {pins}" if pins else f"Use Python {member.python}"
        raise InputError(
            f"This pipeline's {member.name} cannot be opened "
            f"({describe(error)}). {advice}, as it was made with."
        ) from error

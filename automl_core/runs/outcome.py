"""From a run's trials to its final recipe, its honest estimate and its pipeline."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from automl_core.components.registry import Registry
from automl_core.components.scoring import Predictions
from automl_core.errors import InputError, SearchError
from automl_core.recipe.blend import Price
from automl_core.recipe.estimate import Bootstrap
from automl_core.recipe.goal import Goal
from automl_core.recipe.heldout import HeldOut
from automl_core.recipe.recipe import Calibrated, Recipe, cross_fit
from automl_core.runs.folder import Run
from automl_core.settings import option_name
from automl_core.system.files import atomic_file
from automl_core.system.shell import quoted
from automl_core.table import Labels
from automl_core.trials.record import Record

# How many trials a blend may draw on, and by what share its loss must fall: for any one member,
# and for twice the time at prediction.
_USUAL_BLEND, _THOROUGH_BLEND = (16, 0.001, 0.0015), (32, 0.0002, 0.0005)


@dataclass(frozen=True, eq=False)
class Outcome:
    """`predictions` come from the whole choice of recipe, repeated without the rows it scores."""

    recipe: Recipe
    predictions: Predictions
    estimate: dict[str, dict[str, Any]]
    class_intervals: list[dict[str, list[float] | None]]


def goal_of(run: Run, registry: Registry) -> Goal:
    labels = Labels.from_state(run.task.labels)
    return Goal.resolve(run.settings.objective, registry, run.task.class_counts, labels)


def conclude(run: Run, goal: Goal, only: int | None = None) -> Outcome:
    """Blend the run's trials; or take the best alone, or trial number `only`."""
    if not run.complete:
        raise _no_trial(run)
    (*_, recipe), predictions = _cross_fit(run, goal, only, run.held, run.calibrated)
    if recipe.rule.best_floor is not None:
        raise _unmet_floor(run, goal, only, recipe.rule.best_floor)
    bootstrap = Bootstrap.of(run.held)
    estimate = bootstrap.estimate(list(goal.reported.values()), predictions)
    return Outcome(recipe, predictions, estimate, bootstrap.class_intervals(predictions))


def split_recipes(run: Run, goal: Goal) -> list[Recipe]:
    """For each of `HeldOut.splits`, the recipe that is chosen without the rows that it scores."""
    return _cross_fit(run, goal, run.manifest.only_trial, run.held, run.calibrated)[0]


def replayed(run: Run, goal: Goal) -> Predictions:
    """What each held-out row would have been given at its own time, knowing nothing later."""
    if not run.held.ordered:
        return load_predictions(run)
    held = replace(run.held, replay=True)
    only = run.manifest.only_trial
    return _cross_fit(run, goal, only, held, lambda n: Calibrated.fit(run.proba(n), held))[1]


def _cross_fit(
    run: Run, goal: Goal, only: int | None, held: HeldOut, calibrated: Callable[[int], Calibrated]
) -> tuple[list[Recipe], Predictions]:
    records = _savable(run) if only is None else [run.records[only]]
    size, least_gain, per_doubling = _THOROUGH_BLEND if run.settings.thorough else _USUAL_BLEND
    price = Price(least_gain, per_doubling, {record.trial: record.cost for record in records})

    def shortlist(split: int) -> list[int]:
        if run.manifest.teacher:
            return [min(records, key=lambda r: r.losses[split] * price.factor(r.cost)).trial]
        return _shortlist(records, split, size) if run.settings.blend else _winner(records, split)

    shortlists = list(map(shortlist, range(len(held.splits))))
    trials = {number: calibrated(number) for number in set().union(*shortlists)}
    return cross_fit(trials, shortlists, held, goal, price)


def _no_trial(run: Run) -> SearchError:
    if not (begun := [record for record in run.records.values() if record.seconds]):
        return SearchError(
            f"No trial finished. Go on with: automl resume {quoted(run.folder)} --time 60"
        )
    return SearchError(f"Every trial failed. {commonest_cause(run, begun, run.folder)}")


def commonest_cause(run: Run, failed: Sequence[Record], shown_folder: Path) -> str:
    """Why most of these trials failed, and where to read more."""
    reason, times = Counter(record.reason for record in failed).most_common(1)[0]
    cause = f"The commonest cause ({times} of {len(failed)}): {reason}"
    logs = (run.log_path(record.trial) for record in failed if record.reason == reason)
    if log := next(filter(Path.exists, logs), None):
        cause = f"{cause.removesuffix('.')}. See {shown_folder / log.relative_to(run.folder)}"
    return cause


def _savable(run: Run) -> list[Record]:
    withheld = run.manifest.withheld_models
    records = [r for r in run.complete if r.model not in withheld and run.has_models(r.trial)]
    if not records:
        raise SearchError(
            "Only models that hold training rows finished. To save one all the same: "
            f"automl retune {quoted(run.folder)} --out NEW --trial {run.complete[0].trial}"
        )
    return records


def _shortlist(records: Sequence[Record], split: int, size: int) -> list[int]:
    """The best by log loss, with room left for unlike models, which gain most from a blend."""
    places: Counter[str] = Counter()
    first: list[int] = []
    if_room: list[int] = []
    for record in sorted(records, key=lambda record: record.losses[split]):
        places[record.model] += 1
        if places[record.model] <= size // 4:
            leads = places[record.model] == 1 or len(first) < size // 2
            (first if leads else if_room).append(record.trial)
    return (first + if_room)[:size]


def _winner(records: Sequence[Record], split: int) -> list[int]:
    def standing(record: Record) -> tuple[float, float]:
        merit = record.merits[split]
        return -math.inf if merit is None else merit, -record.losses[split]

    return [max(records, key=standing).trial]


def _unmet_floor(run: Run, goal: Goal, only: int | None, best: float) -> InputError:
    aim = goal.objective.aims[0]
    rounded = (math.ceil if aim == "max_flag_rate" else math.floor)(best * 1000) / 1000
    refusal = f"{option_name(aim)} {goal.floor:g} would not hold on new rows."
    if not rounded:
        return InputError(f"{refusal} Too few held-out rows are of the positive class. Add some.")
    positives = [("positive", label) for label in goal.objective.positives]
    retune = ["automl", "retune", str(run.folder), "--out", "NEW"]
    for name, value in (*positives, ("trial", only), (aim, f"{rounded:g}")):
        retune += [] if value is None else [option_name(name), str(value)]
    return InputError(
        f"{refusal} The best that would is {rounded:g}: {' '.join(map(quoted, retune))}"
    )


def save_predictions(run: Run, predictions: Predictions) -> None:
    with atomic_file(run.folder / "predictions.npz") as file:
        np.savez(file, proba=predictions.proba, decided=predictions.decided, forecast=True)


def load_predictions(run: Run) -> Predictions:
    """The finished run's `Outcome.predictions`."""
    with run.reading_output(run.folder / "predictions.npz") as file, np.load(file) as stored:
        # Format 1 made no forecast, so its rows stand for their own periods.
        held = run.held if "forecast" in stored else replace(run.held, replay=True)
        return held.predictions(stored["proba"], stored["decided"])

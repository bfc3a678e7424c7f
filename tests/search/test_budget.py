"""The budget against a simulated clock: no trial runs, and no real time is read."""

from dataclasses import replace

import pytest

from automl_core import Choice, ModelSpec, SamplerSpec
from automl_core.search.budget import Allotment, Budget, Refusal
from automl_core.search.clock import Clock
from automl_core.search.durations import Durations, TableSize
from automl_core.search.joint import JointSpace
from automl_core.search.portfolio import Candidate

SPACE = JointSpace(
    samplers={"none": SamplerSpec(name="none", target="x:y")},
    models={
        "plain": ModelSpec(name="plain", target="x:y"),
        "native": ModelSpec(name="native", target="x:y", input="native"),
        "trees": ModelSpec(name="trees", target="x:y", class_exponent=1.0),
        "capped": ModelSpec(name="capped", target="x:y", max_rows=2_000),
    },
    selection={"keep": Choice((1.0, 0.5, 0.2, 0.05))},
)
SMALL = TableSize(rows=4_000, rare_share=0.05, columns=20, dense_columns=20, classes=2, folds=5)
LARGE = replace(SMALL, rows=1_000_000)


class Time:
    def __init__(self):
        self.seconds = 0.0

    def __call__(self):
        return self.seconds


def budget_of(total, size=SMALL, **options):
    return Budget(Clock(0.0, total, now=Time()), size, SPACE, **options)


def candidate(cost=1.0, model="plain"):
    return Candidate("test", "none", model, {"selection.keep": 1.0}, cost)


def play(budget, allotment, slowness=1.0):
    """Pass the time of a trial that takes `slowness` times its declared time, or is killed."""
    chosen = allotment.candidate
    declared = Durations(budget.size, SPACE.models).seconds(
        "none", chosen.model, chosen.cost, allotment.rows, chosen.params["selection.keep"]
    )
    seconds = min(slowness * declared, allotment.limits.hard)
    budget.clock.now.seconds += seconds
    status = "complete" if seconds < allotment.limits.hard else "failed"
    record = replace(chosen.record(rows=allotment.rows), status=status, seconds=seconds)
    budget.observe(record, chosen.cost)
    return record


def test_a_declared_cost_is_the_seconds_on_the_reference_table():
    allotment = budget_of(60).allot(candidate(2.0), alone=True)
    assert (allotment.rows, allotment.expected_seconds) == (4_000, pytest.approx(2.0))


def test_only_the_declared_exponent_says_how_classes_slow_a_model():
    durations = Durations(replace(SMALL, classes=20), SPACE.models)
    seconds = {name: durations.seconds("none", name, 1.0, 4_000, 1.0) for name in SPACE.models}
    assert seconds["trees"] == pytest.approx(10)
    assert seconds["native"] == seconds["plain"] < 3


def test_without_a_time_limit_nothing_is_refused_or_stopped():
    allotment = budget_of(None, LARGE).allot(candidate(1e9), alone=False)
    assert (allotment.rows, allotment.limits.hard) == (200_000, None)


def test_the_first_trial_always_runs_but_a_later_one_as_slow_is_refused():
    budget = budget_of(10, LARGE)
    assert budget.allot(candidate(1e4), alone=True).rows == 1_000
    assert isinstance(budget.allot(candidate(1e4), alone=False), Refusal)
    play(budget, budget.allot(candidate(0.1), alone=True))
    assert "needs about" in budget.allot(candidate(1e4), alone=True).reason


def test_more_time_buys_more_rows_up_to_a_components_own_limit():
    rows = [budget_of(total, LARGE).allot(candidate(), alone=True).rows for total in (6, 60, 600)]
    assert rows[0] < rows[1] < rows[2]
    assert budget_of(600, LARGE).allot(candidate(model="capped"), alone=True).rows == 2_000


def test_a_wide_table_loses_columns_unless_the_whole_table_is_asked_for():
    wide = replace(SMALL, columns=2_000, dense_columns=2_000)
    narrowed = budget_of(60, wide).allot(candidate(), alone=False)
    assert narrowed.candidate.params["selection.keep"] < 1
    whole = budget_of(60, wide, whole_table=True).allot(candidate(), alone=False)
    assert (whole.candidate, whole.rows) == (candidate(), wide.rows)


def test_a_forecast_is_corrected_by_that_models_own_trials():
    budget = budget_of(600)
    play(budget, budget.allot(candidate(), alone=True), slowness=4)
    assert budget.allot(candidate(), alone=True).expected_seconds == pytest.approx(4)
    assert budget.allot(candidate(model="trees"), alone=True).expected_seconds == pytest.approx(1)


@pytest.mark.parametrize("slowness", [0.3, 1, 3])
@pytest.mark.parametrize("size", [SMALL, LARGE], ids=["small", "large"])
@pytest.mark.parametrize("total", [6, 60, 600])
def test_a_search_has_a_result_and_leaves_time_to_finish(total, size, slowness):
    budget, records = budget_of(total, size), []
    while isinstance(allotment := budget.allot(candidate(0.5), alone=True), Allotment):
        assert allotment.limits.soft <= allotment.limits.hard
        records.append(play(budget, allotment, slowness))
    assert records[0].complete
    if size == SMALL:  # On a large table, all useful trials may be too slow for the time left.
        assert budget.clock.elapsed > total / 2
    assert budget.clock.left_for_trials >= -1e-9

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from automl_core.errors import InputError
from automl_core.settings import Settings
from automl_core.task.prepare import prepare_task

thorough = settings(max_examples=60)


def prepare(y, columns=(), **options):
    frame = pd.DataFrame(
        {"x": np.random.default_rng(0).normal(size=len(y)), "y": y, **dict(columns)}
    )
    return prepare_task(frame, Settings(target="y", **options))


def rows_by_class_and_fold(task, repeat=0):
    return pd.crosstab(task.y, task.fold[repeat]).to_numpy()


@thorough
@given(sizes=st.lists(st.integers(2, 40), min_size=2, max_size=6), folds=st.integers(2, 10))
def test_each_class_is_spread_evenly_and_no_fold_is_empty(sizes, folds):
    task = prepare(np.repeat(range(len(sizes)), sizes), folds=folds)
    counts = rows_by_class_and_fold(task)
    assert counts.shape[1] == task.n_folds == min(folds, sum(sizes))
    assert np.ptp(counts, axis=1).max() <= 1
    assert np.ptp(counts.sum(axis=0)) <= 1


@pytest.mark.parametrize(
    ("sizes", "options", "folds"),
    [
        ((900, 100), {}, 5),
        ((900, 100), {"time_budget": 240}, 10),
        ((900, 100), {"time_budget": 240, "grid": True}, 5),
        ((900, 100), {"time_budget": 240, "folds": 4}, 4),
        ((990, 10), {"time_budget": 240}, 5),
        ((45_000, 100), {"time_budget": 120}, 5),
        ((60_000, 200), {"time_budget": 240}, 5),
        ((400_000, 200), {"time_budget": 120}, 3),
    ],
)
def test_the_number_of_folds_suits_the_table_and_the_budget(sizes, options, folds):
    assert prepare(np.repeat([0, 1], sizes), **options).n_folds == folds


@thorough
@given(groups=st.integers(2, 60), seed=st.integers(0, 99))
def test_no_group_is_on_both_sides(groups, seed):
    rng = np.random.default_rng(seed)
    group = np.r_[np.arange(groups), rng.zipf(1.5, 200) % groups]
    y = rng.permutation(np.arange(len(group)) % 9 == 0)
    task = prepare(y, {"g": group}, group="g", repeats=2)
    assert task.n_folds == 2 * min(5, groups)
    for number in range(task.n_folds):
        train, validation = task.split(number)
        assert len(train) and len(validation)
        assert set(group[train]).isdisjoint(group[validation])


def test_rare_groups_are_spread_over_the_folds():
    patient = np.arange(20_000) // 10
    counts = rows_by_class_and_fold(prepare(patient % 400 == 0, {"g": patient}, group="g"))
    assert counts.tolist() == [[3990] * 5, [10] * 5]


def test_spellings_of_a_group_are_one_and_rows_without_one_stand_alone():
    task = prepare([0, 1] * 3, {"g": ["Ann", "ann ", "Bo", None, None, "Bo"]}, group="g")
    assert task.unit.tolist() == [0, 0, 1, 2, 3, 1]
    assert task.notes == ["Made 4 folds, not 5: there are too few separate rows or groups."]


def test_a_class_that_lives_in_one_group_is_named():
    group = np.arange(100) // 10
    task = prepare(np.where(group == 0, "rare", np.arange(100) % 2), {"g": group}, group="g")
    assert "All rows of 'rare' are in one group" in task.notes[0]


def test_the_seed_decides_the_folds_and_repeats_differ():
    y = np.arange(200) % 4 == 0
    first, again, other = (prepare(y, repeats=2, random_state=seed).fold for seed in (0, 0, 1))
    assert (first == again).all()
    assert (first != other).any()
    assert (first[0] != first[1]).any()


@pytest.mark.parametrize(("rare_rows", "folds"), [(199, 5), (200, 3)])
def test_a_large_table_has_fewer_folds_if_rare_rows_are_plenty(rare_rows, folds):
    assert prepare(np.arange(50_001) < rare_rows).n_folds == folds


@thorough
@given(sizes=st.lists(st.integers(1, 50), min_size=3, max_size=15), folds=st.integers(2, 6))
def test_ordered_folds_only_look_back(sizes, folds):
    order = np.random.default_rng(0).permutation(2 * sum(sizes))
    time = np.repeat(range(len(sizes)), 2 * np.array(sizes))[order]
    task = prepare(order % 2, {"t": time}, order="t", folds=folds)
    assert task.n_folds == min(folds, len(sizes) - 1)
    assert task.names == ["x"]
    for number in range(task.n_folds):
        train, validation = task.split(number)
        assert len(validation)
        assert train.tolist() == np.flatnonzero(time < time[validation].min()).tolist()


def test_the_earliest_block_reaches_the_first_rare_row():
    time = np.arange(600)
    task = prepare((time >= 250) & (time % 5 == 0), {"t": time}, order="t")
    assert np.bincount(task.fold[0] + 1).tolist() == [251, 70, 70, 70, 69, 70]


@pytest.mark.parametrize(
    "times",
    [
        ["30/12/2023", "02/01/2024", "01/02/2024"],
        ["Dec 2023", "Jan 2024", "Apr 2024"],
        ["2023-Q4", "2024-Q1", "2024-Q2"],
        ["9", "10", "11"],
        pd.Categorical(["spring", "summer", "autumn"], ["spring", "summer", "autumn"], True),
    ],
)
def test_times_are_ordered_by_what_they_mean(times):
    task = prepare([0] * 3 + [1] * 3, {"t": pd.Series(times).take([0, 1, 2] * 2).array}, order="t")
    assert task.period.tolist() == [0, 1, 2] * 2


def test_only_the_recurring_parts_of_the_order_date_are_features():
    stamps = pd.date_range("2024-01-01", periods=300, freq="7h")
    task = prepare(np.arange(300) % 2, {"t": stamps}, order="t")
    assert task.names == ["x", "t (day)", "t (weekday)", "t (hour)"]


@thorough
@given(gap=st.integers(0, 60), folds=st.integers(2, 6), seed=st.integers(0, 9))
def test_a_fold_trains_on_exactly_the_labels_that_are_older_than_the_gap(gap, folds, seed):
    days = np.random.default_rng(seed).integers(0, 365, 600)
    stamps = pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D")
    task = prepare(np.arange(600) % 2, {"t": stamps}, order="t", gap=f"{gap}d", folds=folds)
    for number in range(task.n_folds):
        train, validation = task.split(number)
        assert train.tolist() == np.flatnonzero(days + gap < days[validation].min()).tolist()
        assert len(train) > 0.8 * len(validation)


@pytest.mark.parametrize(
    ("times", "gap", "message"),
    [
        (np.arange(100), "100", "spans only 99"),
        (np.arange(100), "60", "too short for this --gap"),
        (np.arange(100), "7d", "does not hold dates"),
        (np.arange(100), "-1", "such as 90min"),
        (pd.date_range("2024", periods=100), "7", "give --gap a unit"),
        (pd.date_range("2024", periods=100), "2m", "such as 90min"),
        (pd.date_range("2024", periods=100), "20 Weeks", "140 days, but the table spans only 99"),
    ],
)
def test_a_gap_that_cannot_be_kept_is_refused(times, gap, message):
    with pytest.raises(InputError, match=message):
        prepare(np.arange(100) % 2, {"t": times}, order="t", gap=gap)

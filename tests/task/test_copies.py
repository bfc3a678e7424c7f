import numpy as np
import pandas as pd
import pytest

from automl_core.settings import Settings
from automl_core.task.prepare import prepare_task


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def measured(rng):
    frame = pd.DataFrame(rng.normal(size=(500, 4)).round(2), columns=list("abcd"))
    return frame.assign(y=np.arange(500) >= 400)


def questionnaire(rng, questions, rows=2000):
    answers = pd.DataFrame(rng.random((rows, questions)) < 0.4).add_prefix("q")
    return answers.assign(y=rng.random(rows) < 0.05 + 0.2 * answers["q0"])


def pasted(frame, times=5):
    return pd.concat([frame, *[frame[frame["y"]]] * (times - 1)])


def prepare(frame, **options):
    return prepare_task(frame, Settings(target="y", **options))


def assert_copies_share_a_fold(frame, task):
    """The frame's index names each row's original."""
    assert len(task.y) == len(frame)
    assert pd.Series(task.fold[0]).groupby(frame.index.to_numpy()).nunique().max() == 1


@pytest.mark.parametrize(
    "copy",
    [
        pasted,
        lambda frame: pasted(frame).sample(frac=0.75, random_state=0),
        lambda frame: pd.concat([frame, frame]),
        lambda frame: pd.concat([frame, frame.sample(30, random_state=0)]),
        lambda frame: pd.concat([frame, frame[400:].sample(300, replace=True, random_state=0)]),
        lambda frame: pasted(frame[:403]),
    ],
)
def test_pasted_rows_share_a_fold(measured, copy):
    frame = copy(measured)
    task = prepare(frame)
    assert_copies_share_a_fold(frame, task)
    assert f"copies of other rows in {frame.index.duplicated().sum()} rows" in " ".join(task.notes)


def test_identifiers_neither_hide_copies_nor_hide_behind_them(measured):
    frame = pasted(measured.assign(old=np.arange(500), code=[f"P{row:03}" for row in range(500)]))
    frame = frame.sample(frac=1, random_state=0).assign(new=np.arange(900))
    task = prepare(frame)
    assert task.names == list("abcd")
    assert task.X.flags.c_contiguous
    np.testing.assert_array_equal(task.X, frame[task.names].astype("float32"))
    assert_copies_share_a_fold(frame, task)


def test_copies_join_the_groups_that_they_are_in(measured, rng):
    frame = pasted(measured, 2).assign(g=rng.integers(0, 400, 600))
    task = prepare(frame, group="g")
    assert_copies_share_a_fold(frame, task)
    assert_copies_share_a_fold(frame.set_index("g"), task)


@pytest.mark.parametrize("questions", [3, 6, 10, 13])
def test_rows_that_repeat_by_chance_are_not_tied(rng, questions):
    frame = questionnaire(rng, questions)
    assert frame.duplicated().sum() > 200
    assert len(set(prepare(frame).unit)) == len(frame)


def test_a_label_that_follows_from_the_answers_ties_nothing(rng):
    frame = questionnaire(rng, 6)
    frame["y"] = frame["q0"] & frame["q1"] & ~frame["q2"]
    assert len(set(prepare(frame).unit)) == len(frame)


def test_pasting_is_undone_exactly_in_a_table_that_also_repeats_by_chance(rng):
    frame = questionnaire(rng, 8)
    task = prepare(pasted(frame))
    assert len(set(task.unit)) == len(frame)
    assert set(np.bincount(task.unit)[task.unit[task.y == 1]]) == {5}

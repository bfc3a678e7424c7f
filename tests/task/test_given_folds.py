"""Folds that the user makes are kept exactly, or refused."""

import numpy as np
import pandas as pd
import pytest
from sklearn import model_selection as sk

from automl_core import AutoMLClassifier, InputError, ModelSpec
from automl_core.api.splits import read_splits
from automl_core.settings import Settings
from automl_core.task.prepare import prepare_task
from tests import tables
from tests.commands import TOYS, automl, refusal, summary, toy_options, toy_search

ROWS = 120
ALL = np.arange(ROWS)
SHUFFLED = np.random.default_rng(0).permutation(ROWS)
FORWARD = list(sk.TimeSeriesSplit(3).split(ALL))


@pytest.fixture
def table():
    table = tables.mixed(ROWS, shares=(0.7, 0.3))
    return table.assign(row=ALL + 0.5, site=ALL % 6)


def task_of(table, cv, **options):
    settings = Settings(target="label", given_folds=True, **options)
    return prepare_task(table, settings, splits=read_splits(cv, table, table, settings))


def as_lists(splits):
    return [[sorted(map(int, side)) for side in split] for split in splits]


@pytest.mark.parametrize(
    ("cv", "forward"),
    [
        (sk.StratifiedKFold(3, shuffle=True, random_state=0), False),
        (sk.RepeatedKFold(n_splits=2, n_repeats=3, random_state=0), False),
        (sk.PredefinedSplit(ALL % 4 - 1), False),
        ([(ALL[50:], ALL[:30]), (ALL[:30], ALL[60:90])], False),
        (sk.TimeSeriesSplit(3), True),
        (sk.TimeSeriesSplit(3, gap=5, max_train_size=20), True),
        ([(SHUFFLED[train], SHUFFLED[test]) for train, test in FORWARD], True),
    ],
    ids=["stratified", "repeated", "some", "purged", "forward", "window", "unsorted"],
)
def test_the_folds_are_exactly_those_given(table, cv, forward):
    task = task_of(table, cv)
    wanted = cv if isinstance(cv, list) else cv.split(table, table["label"])
    assert as_lists(map(task.split, range(task.n_folds))) == as_lists(wanted)
    assert task.ordered == forward


def test_forward_splits_are_put_in_order_and_positions_count_unlabelled_rows(table):
    table.loc[[0, 40], "label"] = None
    task = task_of(table, FORWARD[::-1])
    found = [[task.source_row[side] for side in task.split(n)] for n in range(3)]
    labelled = [[np.setdiff1d(side, [0, 40]) for side in split] for split in FORWARD]
    assert as_lists(found) == as_lists(labelled)


@pytest.mark.parametrize(
    ("cv", "options", "cause"),
    [
        (sk.ShuffleSplit(3, test_size=0.4, random_state=0), {}, "more often than others"),
        (FORWARD[:1], {}, "at least two splits"),
        (sk.LeaveOneOut(), {}, "more than 100"),
        (sk.GroupKFold(3), {}, "could not split"),
        ([(ALL, ALL[:9]), (ALL, ALL[9:])], {}, "also validates"),
        ([([0, 0, 1], [2])], {}, "none repeated"),
        ([([-1], [2])], {}, "positions from 0"),
        ([([0], [ROWS])], {}, "positions from 0"),
        ([(ALL[9:], ALL[:9]), ([], ALL[9:])], {}, "no training row"),
        (ALL % 3, {}, "not a pair"),
        ("site", {}, "must be a number of folds"),
        (iter(()), {}, "only once"),
        (FORWARD, {"group": "site"}, "rows of one group"),
        (sk.KFold(3), {"order": "row"}, "not earlier"),
        (FORWARD, {"order": "row", "gap": "5"}, "not earlier"),
        (FORWARD, {"folds": 3}, "Give only one"),
    ],
)
def test_folds_that_cannot_be_kept_are_refused(table, cv, options, cause):
    with pytest.raises(InputError, match=cause):
        task_of(table, cv, **options)


def test_copies_on_both_sides_are_noted(table):
    notes = task_of(pd.concat([table, table]), sk.KFold(2)).notes
    assert [note for note in notes if "copies" in note and "may inflate" not in note] == []
    assert any("may inflate" in note for note in notes)


def test_under_a_forward_splitter_models_train_on_its_rows_and_the_saved_one_on_all(table):
    class Counts:
        def __init__(self, rows=0):
            self.rows = rows

        def fit_folds(self, folds, context):
            assert [len(fold.train) for fold in folds] == [20, 20, 20, ROWS]
            return [Counts(len(fold.train)) for fold in folds]

        def predict_proba(self, X):
            return np.full((len(X), 2), 0.5)

    X, y = table.drop(columns="label"), table["label"]
    options = {"plugins": [ModelSpec(name="counts", target=Counts)], "models": ["counts"]}
    cv = sk.TimeSeriesSplit(3, max_train_size=20)
    search = AutoMLClassifier(cv=cv, n_trials=1, samplers=["none"], **options).fit(X, y)
    assert len(search.predict(X)) == ROWS
    assert any("never validates 30 of 120" in note for note in search.summary_["notes"])
    automl("resume", search.run_, "--trials", 1)
    with pytest.raises(InputError, match="Give cv again"):
        AutoMLClassifier(from_run=search.run_).fit(X, y)


def test_a_fold_column_gives_what_its_splitter_does_and_is_no_input(table, tmp_path):
    table["fold"] = np.where(ALL < 10, -1, ALL % 3)
    data = tables.saved(table, tmp_path / "data.csv")
    run = toy_search(data, tmp_path / "run", "--fold-column", "fold", "--jobs", -2)
    X, y = table.drop(columns=["label", "fold"]), table["label"]
    options = {"plugins": [TOYS], "models": ["centroid"], "samplers": ["none"], "n_trials": 1}
    search = AutoMLClassifier(cv=sk.PredefinedSplit(table["fold"]), **options).fit(X, y)
    assert search.summary_["estimate"] == summary(run)["estimate"]
    assert "--fold-column" in summary(run)["columns_left_out"]["fold"]
    assert "from 2 to 100" in refusal("search", data, *toy_options(), "--fold-column", "row")


@pytest.mark.parametrize(("n_jobs", "workers"), [(None, 8), (-1, 8), (-2, 7), (-20, 1), (3, 3)])
def test_negative_jobs_count_back_from_the_cores(n_jobs, workers):
    assert Settings(target="y", n_jobs=n_jobs).workers(cores=8) == workers

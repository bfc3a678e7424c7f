"""The index against a slow, obvious version, and what no column may depend on."""

import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from automl_core import FeatureSpec, InputError
from automl_core.history.events import Events
from automl_core.history.fitting import with_history
from automl_core.history.index import Segment
from automl_core.history.keys import keys_of
from automl_core.history.past import Outline, Past
from automl_core.history.recall import Recall
from automl_core.history.store import History
from automl_core.settings import Settings
from automl_core.task.prepare import prepare_task
from tests.events import HISTORY, payments

pytestmark = pytest.mark.filterwarnings("ignore:The history")
SPEC = FeatureSpec(name="history", target="automl_plugins.features.history:HistoryColumns")
GAP = pd.Timedelta("2D")

event = st.tuples(
    st.integers(0, 12),
    st.sampled_from(["a", "b", "c", None]),
    st.sampled_from([1, 2]),
    st.sampled_from([0.0, -3.5, 2.25, 700.0, math.nan]),
    st.sampled_from([-1, 0, 1, 2]),
)


def as_events(table):
    keys = {name: keys_of(table[name]) for name in ("card", "shop")}
    numbers, marks = {"amount": table["amount"].to_numpy()}, np.empty((len(table), 0), np.uint64)
    return Events(table["t"].to_numpy(float), keys, numbers, table["y"].to_numpy(), marks)


def slowly(table, row, columns, gap, within):
    if row[list(columns)].isna().any():
        return [math.nan] * 7
    own = table[(table[list(columns)] == row[list(columns)]).all(axis=1) & (table["t"] < row["t"])]
    recent = own[own["t"] >= row["t"] - within]
    ripe = own[(own["t"] + gap < row["t"]) & (own["y"] >= 0)]
    labels = ripe["y"][ripe["t"] + gap >= row["t"] - within]
    return [
        len(recent),
        recent["amount"].mean(),
        np.sinh(np.arcsinh(recent["amount"]).mean()),
        len(labels),
        (labels == 1).sum(),
        row["t"] - own["t"].max(),
        row["t"] - ripe["t"][ripe["y"] == 1].max(),
    ]


@given(
    events=st.lists(event, min_size=1, max_size=14),
    columns=st.sampled_from([(), ("card",), ("card", "shop")]),
    gap=st.integers(0, 3),
    within=st.sampled_from([1, 4, math.inf]),
    segments=st.integers(1, 3),
)
def test_every_query_agrees_with_a_loop_over_the_rows(events, columns, gap, within, segments):
    table = pd.DataFrame(events, columns=["t", "card", "shop", "amount", "y"])
    outline = Outline(
        order="t",
        dated=False,
        span=12,
        gap=gap,
        entities=["card", "shop"],
        categories=[],
        scales={"amount": 1.0},
        classes=["x", "y", "z"],
        by_rarity=[0, 1, 2],
    )
    parts = [table[start::segments] for start in range(min(segments, len(table)))]
    trail = Past(outline, [Segment.of(as_events(p)) for p in parts], as_events(table)).of(*columns)
    quick = [
        trail.count(within),
        trail.mean("amount", within),
        trail.usual("amount", within),
        trail.labels(None, within),
        trail.labels([1], within),
        trail.since_last(),
        trail.since_label([1]),
    ]
    slow = [slowly(table, row, columns, gap, within) for _, row in table.iterrows()]
    np.testing.assert_allclose(np.transpose(quick), np.array(slow, float), rtol=1e-6, atol=1e-6)


def task_of(table, **options):
    asked = Settings(target="label", **HISTORY | options)
    return with_history(prepare_task(table, asked), table, asked, [SPEC])


@pytest.fixture(scope="module")
def table():
    """Times are whole days, so many rows share one."""
    table = payments(rows=900, days=60)
    return table.assign(when=table["when"].dt.floor("D"))


@pytest.fixture(scope="module")
def task(table):
    return task_of(table)


def columns_of(task, frame, *earlier):
    past = History(Recall.from_state(task.recall), None)
    for source in earlier:
        past.add(source)
    out = np.empty((len(frame), len(task.schema["recalled"])), np.float32)
    past.fill(out, frame)
    return out


def flipped(table, rows):
    return table.assign(
        label=table["label"].mask(rows, table["label"].map({"ok": "fraud", "fraud": "ok"}))
    )


def test_prediction_makes_the_columns_that_training_made(task, table):
    made = columns_of(task, table[600:], table[:600])
    np.testing.assert_array_equal(made, task.X[600:, -made.shape[1] :])
    assert not {"card", "shop"} & set(task.names)


@settings(max_examples=25)
@given(row=st.integers(100, 899), seed=st.integers(0, 99))
def test_no_column_changes_with_later_rows_young_labels_or_the_order_of_the_file(
    task, table, row, seed
):
    rng, now = np.random.default_rng(seed), table["when"][row]
    other = flipped(table, table["when"] + GAP >= now)
    unseen = (other["when"] >= now) & (other.index != row)
    other.loc[unseen, "amount"] = 1e25
    other = other[~unseen | (rng.random(len(other)) < 0.5)].sample(frac=1, random_state=seed)
    made = columns_of(task, other)[other.index.get_loc(row)]
    np.testing.assert_array_equal(made, task.X[row, -len(made) :])


def test_a_label_counts_as_soon_as_it_is_older_than_the_gap(task, table):
    row = table.tail(1)
    just_ripe = table["when"] == row["when"].item() - GAP - pd.Timedelta("1D")
    before, after = (columns_of(task, row, each) for each in (table, flipped(table, just_ripe)))
    assert not np.array_equal(before, after, equal_nan=True)


@settings(max_examples=12)
@given(cuts=st.lists(st.integers(0, 899), min_size=1, max_size=5), seed=st.integers(0, 99))
def test_overlapping_sources_count_a_row_once_with_its_latest_label(task, table, cuts, seed):
    past = History(Recall.from_state(task.recall), None)
    shuffled = table.sample(frac=1, random_state=seed)
    stale = [flipped(shuffled, shuffled["amount"] > 20)[: cuts[0]], shuffled.drop(columns="label")]
    cuts = sorted(cuts)
    for source in [*stale, *(shuffled[a:b] for a, b in zip([0, *cuts], [*cuts, 900], strict=True))]:
        past.add(source)
    past.add(table[:50].assign(label=None))
    out = np.empty((100, len(task.schema["recalled"])), np.float32)
    past.fill(out, table[800:])
    assert len(past) == len(table)
    np.testing.assert_array_equal(out, task.X[800:, -out.shape[1] :])


def test_equal_rows_in_one_source_or_with_their_own_numbers_are_separate_events(table):
    numbered = table.assign(id=[f"t{n}" for n in range(len(table))])
    past = History(Recall.from_state(task_of(numbered).recall), None)
    assert len(past.add(numbered.iloc[[0, 0]])) == 2
    assert len(past.add(numbered.iloc[[0, 0, 0]])) == 3
    assert len(past.add(numbered[:1].assign(id="again"))) == 4
    assert len(past.add(numbered[:1].drop(columns="id"))) == 4


def test_entities_and_times_may_be_spelt_in_any_way(task, table):
    respelt = table.assign(
        card=table["card"].map("{:06d}".format),
        shop=" " + table["shop"].str.upper(),
        when=table["when"].dt.strftime("%d %b %Y"),
    ).rename(columns=str.upper)
    made = columns_of(task, table[600:], respelt[:700])
    np.testing.assert_array_equal(made, task.X[600:, -made.shape[1] :])


def test_a_table_may_hold_nothing_but_entities_times_and_many_classes(table):
    bare = pd.DataFrame({"when": table.index // 3, "card": table["card"], "label": table.index % 7})
    names = task_of(bare, entity=["card"], gap="0").names
    assert "card (rate of a rarer class)" in names


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"entity": ["id"]}, "No value of 'id' occurs twice"),
        ({"entity": ["basket"]}, "Hardly any row has an earlier one"),
        ({"entity": ["crd"]}, "Did you mean 'card'"),
        ({"entity": ["label"]}, "is the target"),
        ({"entity": ["when"]}, "cannot be the --order column"),
        ({"gap": None}, "--entity needs --order"),
        ({"gap": "90d"}, "spans only 59 days"),
    ],
)
def test_bad_options_are_refused(table, options, message):
    with pytest.raises(InputError, match=message):
        task_of(table.assign(id=table.index, basket=table["when"].dt.day_of_year), **options)

"""The check for time, and the scores for known and new identifiers."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score

from automl_core.settings import Settings
from automl_core.task.likeness import like_new_rows
from automl_core.task.prepare import prepare_task
from tests import tables
from tests.commands import automl, estimate, pipeline, summary
from tests.events import START, payments

ROWS = 4000
QUICK = ("--target", "label", "--models", "lightgbm", "--trials", 1, "--folds", 3, "--debug")


def prepared(table, **options):
    settings = Settings(target="label", **options)
    return like_new_rows(table, settings, lambda each: prepare_task(table, each))


def dated(chance, seed=0):
    """`chance` of the rare class, from each row's day."""
    rng = np.random.default_rng(seed)
    day = rng.uniform(0, 365, ROWS)
    columns = {"when": START + pd.to_timedelta((day * 24).astype(int), "h")}
    columns |= {"x": rng.normal(size=ROWS), "shop": rng.integers(0, 80, ROWS)}
    return pd.DataFrame(columns | {"label": rng.random(ROWS) < chance(day, columns["shop"])})


def storms(day, shop):
    return np.where(day // 3 % 11 == 0, 0.5, 0.03)


def invoices(seed=0):
    """The lines of an invoice share a time, a buyer and often a label. Nothing else matters."""
    rng = np.random.default_rng(seed)
    invoice = np.sort(rng.integers(0, 500, ROWS))
    return pd.DataFrame(
        {
            "when": START + pd.to_timedelta(invoice * 7, "h"),
            "invoice": invoice,
            "price": rng.lognormal(size=ROWS),
            "label": np.where(rng.random(ROWS) < 0.8 * (rng.random(500) < 0.15)[invoice], 1, 0),
        }
    )


@pytest.mark.parametrize("table", [payments(), invoices(), dated(storms)], ids=range(3))
def test_rows_that_share_labels_with_their_neighbours_go_forward_in_time(table):
    task, settings = prepared(table.sample(frac=1, random_state=0))
    assert settings.order == "when"
    assert task.ordered
    assert "--shuffle" in " ".join(task.notes)
    assert not prepared(table, shuffle=True)[0].ordered


@pytest.mark.parametrize(
    "chance",
    [
        lambda day, shop: 0.1,
        lambda day, shop: 0.15 - 0.11 * day / 365,
        lambda day, shop: np.where(day % 1 < 0.25, 0.4, 0.02),
        lambda day, shop: np.where(day % 7 >= 5, 0.3, 0.02),
        lambda day, shop: np.where(shop % 9 == 0, 0.6, 0.02),
    ],
    ids=["flat", "gentle drift", "nights", "weekends", "risky shops"],
)
def test_dates_that_do_not_flatter_are_left_alone(chance):
    for seed in range(3):
        table = dated(chance, seed).sort_values("label")
        task, settings = prepared(pd.concat([table, table[table["label"]]]) if seed else table)
        assert settings.order is None
        assert "close in" not in " ".join(task.notes)


def test_births_and_dates_with_gaps_are_no_times_of_events():
    table = dated(storms)
    lives = START - pd.to_timedelta((table["when"].dt.day_of_year * 60), "D")
    for other in (
        table.rename(columns={"when": "Date of Birth"}),
        table.assign(when=lives),
        table.assign(when=table["when"].mask(table.index % 50 == 0)),
    ):
        assert prepared(other)[1].order is None


@pytest.mark.parametrize("chosen", [{"grid": True}, {"group": "shop"}, {"repeats": 2}])
def test_folds_that_the_user_chose_are_kept_with_a_note(chosen):
    task, settings = prepared(dated(storms), **chosen)
    assert settings.order is None
    assert "search with --order when" in " ".join(task.notes)


@pytest.mark.parametrize(
    ("table", "identifier", "rare"), [(payments(), "shop", "fraud"), (invoices(), "invoice", 1)]
)
def test_with_no_option_the_printed_score_is_that_of_later_rows(table, identifier, rare, tmp_path):
    old, new = tables.saved(table[:3000], tmp_path / "old.csv"), table[3000:]
    options = (old, *QUICK, "--categorical", identifier, "--out")
    automl("search", *options, tmp_path / "run")
    automl("search", *options, tmp_path / "shuffled", "--shuffle")
    saved = pipeline(tmp_path / "run")
    proba = saved.predict_proba(new)[:, saved.classes_.tolist().index(rare)]
    later, printed = (
        average_precision_score(new["label"] == rare, proba),
        estimate(tmp_path / "run", "map"),
    )
    assert summary(tmp_path / "run")["settings"]["order"] == "when"
    assert printed["low"] < later < printed["high"]
    assert estimate(tmp_path / "shuffled", "map")["value"] > 2 * later


def test_a_search_under_order_names_the_entities_to_try():
    notes = " ".join(prepared(payments(), order="when")[0].notes)
    assert "--entity shop --entity card" in notes
    assert "channel" not in notes


def visits(seed):
    rng = np.random.default_rng(seed)
    patient = np.repeat(np.arange(300), 8)
    ill = (rng.random(300) < 0.2)[patient]
    columns = {
        "patient": [f"p{each:x}" for each in rng.integers(2**40, size=300)[patient]],
        "age": rng.integers(20, 90, 2400),
    }
    columns["height"] = rng.normal(170, 9, 300)[patient]  # Trees can tell a patient by it.
    return pd.DataFrame(columns | {"marker": rng.normal(ill * 1.0), "label": ill * 1})


def test_an_identifier_that_shares_labels_gets_a_score_for_known_and_for_new_ones(tmp_path):
    data, fresh = tables.saved(visits(0), tmp_path / "visits.csv"), visits(1)
    shown = automl("search", data, *QUICK, "--out", tmp_path / "run").stdout
    split = summary(tmp_path / "run")["known_and_new"]
    known, new = (split[kind]["estimate"]["map"] for kind in ("known", "new"))
    proba = pipeline(tmp_path / "run").predict_proba(fresh)[:, 1]
    assert split["column"] == "patient"
    assert (
        new["low"] < average_precision_score(fresh["label"], proba) < new["high"] < known["value"]
    )
    assert f"{new['value']:.3f} (" in shown
    assert 'id="known-and-new"' in (tmp_path / "run" / "report.html").read_text()
    assert prepared(visits(0), group="patient")[0].identifier is None


def test_a_telling_measurement_is_no_identifier():
    table = visits(0).drop(columns="patient")
    assert prepared(table.assign(label=table["age"] > 75))[0].identifier is None

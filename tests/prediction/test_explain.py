import numpy as np
import pandas as pd
import pytest

from automl_core import InputError, InputWarning
from tests import tables
from tests.commands import pipeline, toy_search


@pytest.fixture(scope="module")
def model(run):
    return pipeline(run)


@pytest.fixture(scope="module")
def rows():
    return tables.mixed(seed=1).drop(columns="label")


def test_contributions_sum_to_the_probability_less_the_baseline(model, rows):
    explained = model.explain(rows)
    assert list(explained) == list(rows)
    assert explained.attrs["baseline"] == pytest.approx(0.15)
    fraud = model.predict_proba(rows)[:, list(model.classes_).index("fraud")]
    np.testing.assert_allclose(explained.sum(axis=1) + 0.15, fraud, atol=1e-6)


def test_the_columns_that_matter_contribute_most_and_in_their_direction(model, rows):
    explained = model.explain(rows)
    sizes = explained.abs().mean()
    assert sizes["amount"] > 2 * sizes["noise"]
    assert explained["amount"].corr(rows["amount"], method="spearman") > 0.7
    assert explained.loc[rows["shop"] == "web", "shop"].min() > 0


def test_a_row_is_explained_alike_in_any_batch(model, rows):
    some = rows.iloc[[200, 7, 31]]
    together = model.explain(rows).loc[some.index]
    alone = pd.concat([model.explain(some.loc[[row], ::-1]) for row in some.index])
    pd.testing.assert_frame_equal(alone, together, atol=1e-5)


def test_odd_cells_get_finite_contributions(model, rows):
    odd = rows.head(3).assign(amount=[np.inf, np.nan, -1e300], shop="never seen")
    with pytest.warns(InputWarning):
        assert np.isfinite(model.explain(odd).to_numpy()).all()


def test_an_unknown_class_is_refused_with_the_nearest(model, rows):
    with pytest.raises(InputError, match="Did you mean 'fraud'"):
        model.explain(rows, "frod")


def test_any_class_of_a_plugins_model_is_explained_by_original_column(tmp_path):
    table = tables.mixed(classes=("a", "b", "c"), shares=(0.6, 0.3, 0.1))
    days = np.random.default_rng(0).integers(700, size=len(table))
    table = table.assign(day=pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D"), same=1)
    model = pipeline(toy_search(tables.saved(table, tmp_path / "t.csv"), tmp_path / "run"))
    proba = model.predict_proba(table)
    for code, label in enumerate(model.classes_):
        explained = model.explain(table, label)
        assert list(explained) == ["amount", "age", "noise", "shop", "abroad", "day"]
        totals = explained.sum(axis=1) + explained.attrs["baseline"]
        np.testing.assert_allclose(totals, proba[:, code], atol=1e-6)
    pd.testing.assert_frame_equal(model.explain(table), model.explain(table, "c"))


def test_the_column_that_matters_is_found_among_a_thousand(tmp_path):
    table = tables.noise(200, 60, columns=1_000)
    table["x987"] += 6 * table["label"]
    data = tables.saved(table, tmp_path / "t.csv")
    model = pipeline(toy_search(data, tmp_path / "run", models="lightgbm"))
    rare = table[table["label"] == 1].head(4)
    explained = model.explain(rare)
    assert set(explained.idxmax(axis=1)) == {"x987"}
    np.testing.assert_allclose(explained.sum(axis=1) + 0.3, model.predict_proba(rare)[:, 1])


def test_a_model_that_ignores_its_columns_credits_none(data, rows, tmp_path):
    model = pipeline(toy_search(data, tmp_path / "run", models="prior"))
    assert model.explain(rows).abs().max(axis=None) < 1e-3

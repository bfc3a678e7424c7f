"""New rows against training: through the command, Python and the saved pipeline."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from automl_core import InputError, InputWarning
from automl_core.table import Schema
from automl_core.table.frames import as_trained
from tests import commands, tables

pytestmark = pytest.mark.filterwarnings("error::automl_core.InputWarning")
CODES = ["008.45", "250.0", "250.00", "V58.11", "428", "401.9"]


def facts(rows, seed):
    """A table of typed values, in which every column bears on the label."""
    rng = np.random.default_rng(seed)
    bad = rng.random(rows) < 0.25
    return pd.DataFrame(
        {
            "amount": (rng.lognormal(7 + bad, 0.7) // 1) + rng.choice([0, 0.5], rows),
            "decade": rng.integers(2, 7, rows) + 2 * bad,
            "weight": (rng.normal(1 + bad / 2, 0.2) * 8 // 1) / 8,
            "day": pd.Timestamp("2024-01-01")
            + pd.to_timedelta(rng.integers(0, 300, rows) + 60 * bad, "D"),
            "stay": pd.to_timedelta(rng.integers(1, 4 * 86_400, rows) + 86_400 * bad, "s"),
            "member": rng.random(rows) < 0.3 + 0.4 * bad,
            "plan": np.where(bad, "basic", rng.choice(["basic", "plus", "pro"], rows)),
            "shop": [f"shop {number}" for number in rng.zipf(1.4, rows) % 500],
            "code": np.where(bad, "250.00", rng.choice(CODES, rows)),
            "label": np.where(bad, "bad", "ok"),
        }
    )


def as_training_wrote(table):
    return table.assign(
        amount=table["amount"].map("{:,.10g}".format),
        weight=table["weight"].map("{} kg".format),
        day=table["day"].dt.strftime("%m/%d/%Y"),
        member=table["member"].map({True: "Yes", False: "No"}),
    )


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder, table = tmp_path_factory.mktemp("intake"), as_training_wrote(facts(600, 0))
    table.loc[:5, "amount"] = "pending"
    data = tables.saved(table, folder / "train.csv")
    return commands.toy_search(data, folder / "run", models="logistic")


@pytest.fixture(scope="module")
def pipeline(run):
    return commands.pipeline(run)


@pytest.fixture(scope="module")
def new():
    return facts(200, 1)


@pytest.fixture(scope="module")
def expected(pipeline, new):
    return pipeline.predict_proba(as_training_wrote(new))


SPELLINGS = {
    "amount": [
        float,
        str,
        "{:,.10g}".format,
        "${:,.2f}".format,
        lambda x: f"{x:.1f}".replace(".", ","),
    ],
    "weight": [float, "{} kg".format, lambda kg: f"{1000 * kg:.0f} g"],
    "day": [
        *(lambda day, form=form: day.strftime(form) for form in ("%m/%d/%Y", "%F", "%d %b %Y")),
        *(lambda day, ticks=ticks: int(day.timestamp()) * ticks for ticks in (1, 10**6, 10**9)),
        pd.Timestamp,
    ],
    "stay": [pd.Timedelta, str, pd.Timedelta.isoformat, lambda span: str(span.to_pytimedelta())],
    "member": [bool, int, lambda yes: "NY"[yes], lambda yes: ("no", "yes")[yes]],
    "plan": [str, str.upper],
}
CONTAINERS = {
    "pandas": lambda rows: rows,
    "objects": lambda rows: rows.astype(object),
    "records": lambda rows: rows.to_dict("records"),
    "lists": lambda rows: rows.to_dict("list"),
    "series": lambda rows: [row for _, row in rows.iterrows()],
    "tuples": lambda rows: list(rows.itertuples(index=False)),
    "structured": lambda rows: rows.to_records(index=False),
    "arrow": pa.table,
    "polars": pl.from_pandas,
}
FILES = {
    "csv": lambda rows, path: rows.to_csv(path, index=False),
    "tsv": lambda rows, path: rows.to_csv(path, index=False, sep="\t"),
    "txt": lambda rows, path: rows.to_csv(path, index=False, sep=";", decimal=","),
    "parquet": lambda rows, path: rows.to_parquet(path),
    "xlsx": lambda rows, path: rows.astype({"stay": str}).to_excel(path, index=False),
}


@settings(max_examples=100)
@given(data=st.data())
def test_a_row_scores_the_same_in_any_batch_container_and_file(
    pipeline, new, expected, tmp_path_factory, data
):
    places = data.draw(st.lists(st.integers(0, len(new) - 1), min_size=1, max_size=8))
    rows = new.iloc[places].reset_index(drop=True)
    for name, ways in SPELLINGS.items():
        rows[name] = [*map(data.draw(st.sampled_from(ways), label=name), rows[name])]
    rows = rows[data.draw(st.permutations(list(rows)))]
    form = data.draw(st.sampled_from([*CONTAINERS, *FILES]))
    if form in FILES:
        FILES[form](rows, path := tmp_path_factory.mktemp("form") / f"rows.{form}")
    try:
        proba = pipeline.predict_proba(
            pipeline.read(path) if form in FILES else CONTAINERS[form](rows)
        )
    except InputError as error:
        # Only text with a comma can be in doubt. Anything else must be read.
        assert "amount" in str(error) and rows["amount"].astype(str).str.contains(",").any()
    else:
        np.testing.assert_allclose(proba, expected[places], atol=1e-5)


def test_ordinary_new_rows_are_quiet_together_and_alone(pipeline, new):
    rows = new.assign(shop="a shop that opened today", decade=new["decade"] + 1)
    together = pipeline.predict_proba(rows)
    alone = [pipeline.predict_proba(row)[0] for row in rows.to_dict("records")]
    np.testing.assert_allclose(alone, together, atol=1e-6)
    assert pipeline.predict_proba(rows.head(1).assign(amount="pending")).shape == (1, 2)


REFUSED = {
    "day first": ({"day": ["01/02/2024", "13/02/2024"]}, "'day' had the month first.*'13/02/2024'"),
    "decimal comma": ({"amount": ["1,234", "1,5"]}, "'amount'.*'1,5'"),
    "a word alone": ({"amount": ["abc"]}, "'amount' held plain numbers.*'abc'"),
    "another quantity": ({"weight": ["3 ml"]}, "'weight' held numbers in kg.*'3 ml'"),
    "no date": ({"day": [123456]}, "'day' held dates.*'123456'"),
    "other words": ({"plan": ["gold"] * 20}, "'plan' held 3 levels.*'gold'"),
}
WARNED = {
    "a word": ({"amount": ["abc", *"1" * 49]}, "'amount': 1 of 50 cells had .*'abc'"),
    "a level": ({"plan": ["gold", *["pro"] * 49]}, "'plan': 1 of 50 cells had a level .*'gold'"),
    "a level alone": ({"plan": ["gold"]}, "'plan': its one cell had a level"),
    "new shops only": ({"shop": [f"S{n}" for n in range(100)]}, "'shop': 100 of 100 cells"),
    "empty": ({"decade": [None] * 50}, "'decade': 50 of 50 cells had no value"),
    "years": ({"decade": [25, 47, 61] * 10}, "'decade': .* far from training's.* 2 to 8"),
    "days since 1970": ({"day": [19_807]}, "'day': its one cell had a value far .* 2024 to 2024"),
    "thousands": ({"amount": [1.2, 0.8, 3.5] * 10}, "'amount': 30 of 30 cells had a value far"),
}


def with_cells(new, cells):
    (length,) = {len(each) for each in cells.values()}
    return as_training_wrote(new).head(length).assign(**cells)


@pytest.mark.parametrize(("cells", "message"), REFUSED.values(), ids=REFUSED)
def test_what_contradicts_training_is_refused(run, pipeline, new, tmp_path, cells, message):
    rows = with_cells(new, cells)
    with pytest.raises(InputError, match=message):
        pipeline.predict(rows)
    data = tables.saved(rows, tmp_path / "new.csv")
    for command in ("predict", "audit", "evaluate"):
        assert repr(next(iter(cells))) in commands.refusal(command, run, data)


@pytest.mark.parametrize(("cells", "message"), WARNED.values(), ids=WARNED)
def test_what_does_not_fit_is_named(pipeline, new, cells, message):
    with pytest.warns(InputWarning, match=message) as caught:
        pipeline.predict(with_cells(new, cells))
    assert [each.filename for each in caught] == [__file__]


@pytest.mark.parametrize("command", ["predict", "audit", "evaluate"])
def test_commands_name_a_column_once_for_the_whole_file(
    run, new, tmp_path, read_in_blocks_of, command
):
    read_in_blocks_of(3_000)
    rows = as_training_wrote(new).assign(decade=None)
    rows.loc[[0, 199], "amount"] = "abc"
    lines = commands.automl(
        command, run, tables.saved(rows, tmp_path / "new.csv")
    ).stderr.splitlines()
    assert [line.partition(" cells")[0] for line in lines] == [
        "Warning: Column 'amount': 2 of 200",
        "Warning: Column 'decade': 200 of 200",
    ]


def test_codes_that_pandas_made_numbers_of_are_read_only_if_one_level_fits(pipeline, new):
    rows = new.head(2)
    as_text = pipeline.predict_proba(rows.assign(code=["008.45", "428"]))
    np.testing.assert_array_equal(pipeline.predict_proba(rows.assign(code=[8.45, 428])), as_text)
    with pytest.raises(InputError, match="'250' could be any of several"):
        pipeline.predict(rows.assign(code=[250.0, 428]))


def test_a_pipeline_with_no_profile_reads_as_before(pipeline, new):
    state = json.loads(json.dumps(pipeline.schema.to_state()))
    del state["profiles"]
    for column in state["columns"]:
        for later in ("gap_words", "unit", "flag"):
            column.pop(later, None)
    old, rows = Schema.from_state(state), as_training_wrote(new).assign(decade=None, plan="gold")
    np.testing.assert_array_equal(old.read(rows), pipeline.schema.encode(rows))
    with pytest.warns(InputWarning, match="'pending'"):
        old.read(rows.assign(amount="pending"))
    with pytest.raises(InputError, match=r"'amount'.*'yes'"):
        old.read(rows.assign(amount=["yes", "no"] * 100))


def test_any_kind_of_name_is_a_name():
    def cells(X, trained):
        return as_trained(X, trained, trained)[trained].to_numpy().tolist()

    years, places = ["2021", "2022"], ["x0", "x1"]
    assert cells(pd.DataFrame({2022: [2], 2021: [1]}), years) == [[1, 2]]
    assert cells([{2022: 2, "extra": 9, 2021: 1}], years) == [[1, 2]]
    assert cells(pd.DataFrame([[1, 2]])[[1, 0]], places) == [[1, 2]]
    assert cells(pd.DataFrame([[2, 1]]), ["1", "0"]) == [[1, 2]]
    assert cells(np.array([[1, 2]]), ["1", "0"]) == [[1, 2]]
    assert cells(pd.DataFrame([[1, 2]]), years) == [[1, 2]]
    with pytest.raises(InputError, match="X has 3 features"):
        cells(np.ones((1, 3)), years)

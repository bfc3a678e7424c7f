import json

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from automl_core.system.privacy import CROWD, public_quantiles
from tests import tables
from tests.commands import automl, pipeline


@given(seed=st.integers(0, 1_000), rows=st.integers(2 * CROWD, 300), outliers=st.integers(1, 4))
def test_public_quantiles_do_not_depend_on_how_far_out_a_few_rows_lie(seed, rows, outliers):
    ordered = np.sort(np.random.default_rng(seed).lognormal(10, 1, (rows + 40, 1)), axis=0)
    richer = ordered.copy()
    richer[-outliers:] *= 1_000
    shares = np.linspace(0, 1, 11)
    public = public_quantiles(ordered, shares)
    np.testing.assert_array_equal(public_quantiles(richer, shares), public)
    assert not np.isin(public, ordered).any()
    np.testing.assert_allclose(public[5], ordered[(len(ordered) - 1) // 2], rtol=0.06)


def test_values_that_many_rows_share_stay_exact():
    ordered = np.repeat([[1997.0, 0.125], [1998, 0.375], [1999, np.nan]], CROWD, axis=0)
    assert public_quantiles(ordered, np.array([0, 1])).tolist() == [[1997, 0.125], [1999, 0.375]]


def test_no_salary_can_be_read_from_a_saved_pipeline(tmp_path):
    table = tables.mixed()
    salaries = np.random.default_rng(0).lognormal(10.5, 0.5, len(table)) // 1 + 0.25
    salaries[0] = 987654.25
    bonus = np.where(salaries == salaries.max(), 54321.25, 0)
    data = tables.saved(table.assign(salary=salaries, bonus=bonus), tmp_path / "t.csv")
    space = ("--models", "lightgbm", "--samplers", "none", "--features", "none", "--trials", 1)
    automl("search", data, "--target", "label", "--out", tmp_path / "run", *space)

    state = pipeline(tmp_path / "run").state
    arrays = [state.background.values, *(each.scales.ravel() for each in state.encoders)]
    assert not np.isin(np.float32([*salaries, 54321.25]), np.concatenate(arrays)).any()
    assert np.nanmax(np.concatenate(arrays)) < 200_000
    texts = json.dumps(state.schema.to_state()).encode() + b"".join(state.members[0].models)
    assert b"feature_infos" in texts
    assert not [each for each in (*salaries, 54321.25) if str(each).encode() in texts]

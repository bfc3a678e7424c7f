import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from automl_core import Choice, Fixed, Float, InputError, Int, ModelSpec, Start, parse_component
from automl_core.space import nearest_point, table_caps


def test_toml_and_python_give_the_same_types():
    text = """
        depth = { int = [1, 64], log = true, cap = "rows" }
        kind = { choice = ["a", "b"] }
        rate = { float = [0, 1], default = 0.2, when = { kind = ["b"] } }
        rounds = 50
        starts = [{ params = { depth = 3 }, cost = 2.0 }]
    """
    assert parse_component(tomllib.loads(text)) == {
        "space": {
            "depth": Int(1, 64, log=True, cap="rows"),
            "kind": Choice(["a", "b"]),
            "rate": Float(0, 1, default=0.2, when={"kind": ["b"]}),
            "rounds": Fixed(50),
        },
        "starts": (Start(params={"depth": 3}, cost=2.0),),
    }


def test_a_parameter_applies_only_under_its_condition():
    space = {"kind": Choice(["a", "b"]), "rate": Float(0, 1, when={"kind": ["b"]})}
    assert nearest_point(space, {}) == {"kind": "a"}
    assert nearest_point(space, {"kind": "b", "rate": 7}) == {"kind": "b", "rate": 1.0}


@given(st.integers(1, 50), st.integers(0, 50), st.integers(0, 60), st.none() | st.integers())
def test_a_capped_range_holds_its_nearest_value(low, width, rarest, wanted):
    caps = table_caps(rows=100, columns=3, rarest=rarest)
    capped = Int(low, low + width, cap="neighbours").capped(caps)
    assert capped.low <= capped.nearest(wanted) <= min(low + width, max(1, rarest - 1))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x = { float = [2, 1] }", "low to high"),
        ("x = { float = [0, 1], log = true }", "above 0"),
        ("x = { int = [0.5, 3] }", "whole"),
        ("x = { int = [1, 3], cap = 'row' }", "'rows'"),
        ("x = { choice = [] }", "needs a list"),
        ("x = { low = 1, high = 2 }", "must be a value"),
        ("x = { float = [0, 1], when = { y = [1] } }", "depends on 'y'"),
        ("depth = 1\nstarts = [{ params = { dept = 1 } }]", "'depth'"),
    ],
)
def test_an_invalid_space_names_its_fault(text, cause):
    with pytest.raises(InputError, match=cause):
        ModelSpec(name="m", target="a:b", **parse_component(tomllib.loads(text)))

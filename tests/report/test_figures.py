import io
import subprocess
import sys

import matplotlib
import numpy as np
import pytest

from automl_core import InputError, plot_explanation
from automl_core.report.figures import as_svg
from automl_core.report.parts import Chart, Series
from tests import tables
from tests.commands import pipeline


@pytest.fixture(scope="module")
def why(run):
    return pipeline(run).explain(tables.mixed(20, seed=2)).rename(columns={"amount": r"$\a$"})


def test_one_rows_bars_sum_to_its_move_from_the_baseline(why):
    figure = plot_explanation(why.iloc[[3]], top=2)
    (axes,), row = figure.axes, why.iloc[3]
    leading = row.abs().nlargest(2).index
    assert [label.get_text() for label in axes.get_yticklabels()] == [*leading, "3 other columns"]
    widths = [bar.get_width() for bar in axes.patches]
    assert widths == pytest.approx([*row[leading], row.drop(leading).sum()])
    assert axes.get_xlabel().endswith(f"to {row.sum() + why.attrs['baseline']:.3f}")


def test_several_rows_get_a_dot_each_and_dollars_are_no_formula(why):
    figure = plot_explanation(why)
    dots = figure.axes[0].collections[0].get_offsets()[:, 0]
    assert np.sort(dots).tolist() == pytest.approx(np.sort(why.to_numpy().ravel()))
    figure.savefig(io.BytesIO(), format="png")  # As a formula, that name would raise.
    with pytest.raises(InputError, match="what explain"):
        plot_explanation(tables.mixed())


def test_figures_neither_follow_nor_change_the_users_settings():
    line = Series("_a", [0, 1], [0, 1])
    chart = Chart(name="c", title="c", x_title="x", y_title="y", series=[line])
    usual = as_svg(chart)
    assert b">_a<" in usual
    with matplotlib.rc_context({"text.usetex": True, "axes.facecolor": "black"}):
        before = matplotlib.rcParams.copy()
        assert as_svg(chart) == usual
        assert dict.items(matplotlib.rcParams) == dict.items(before)


def test_evaluate_loads_matplotlib_only_to_draw_and_never_pyplot():
    script = """
import sys, automl_core.workflows.evaluate
assert "matplotlib" not in sys.modules
from automl_core.report import figures, parts
figures.as_files(parts.Ranges(name="", title="", x_title="", labels=[], figures=[]), ["pdf", "png"])
assert "matplotlib.pyplot" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)

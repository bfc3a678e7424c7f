# ruff: noqa: E501
import pytest

from automl_core import AutoMLClassifier, InputError
from automl_core.system.spelling import as_command, in_python
from tests import tables
from tests.commands import refusal


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("--trials must be 1.", "`n_trials` must be 1."),
        ("A row's --gap isn't --fold-column.", "A row's `gap` isn't `fold_column`."),
        ("No column '--time' for --group.", "No column '--time' for `group`."),
        ("""Drop "it's a --b" or 'x\\' --y' (--ignore).""", """Drop "it's a --b" or 'x\\' --y' (`ignore`)."""),
        ("Run: automl resume a --time 60. Or use --out.", "Run: automl resume a --time 60. Or use `out`."),
        ("Bad --group. Choose from: --a, b --c.", "Bad `group`. Choose from: --a, b --c."),
        ("runs/a--b and --out/x -- no", "runs/a--b and --out/x -- no"),
    ],
)  # fmt: skip
def test_options_become_parameters_but_quoted_text_and_commands_stay(written, shown):
    assert in_python(written) == shown
    with as_command():
        assert in_python(written) == written


def test_one_mistake_names_the_parameter_in_python_and_the_option_in_the_command(data):
    X = tables.mixed()
    with pytest.raises(InputError, match=r"^`time_budget` must be"):
        AutoMLClassifier(time_budget=-1).fit(X, X.pop("label"))
    assert "--time must be" in refusal("search", data, "--target", "label", "--time", -1)


def test_a_path_is_not_respelt(tmp_path):
    out = tmp_path / "try --seed 3"
    out.write_text("taken")
    X = tables.mixed()
    with pytest.raises(InputError, match=r"try --seed 3 is a file.* `out` "):
        AutoMLClassifier(out=out, n_jobs=1).fit(X, X.pop("label"))

import sys
from datetime import datetime

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

from automl_core.errors import InputError
from automl_core.table import read_table

CELLS = {"mass": [1.5, 2.25], "city": ["Bern", "Rome"], "sick": [0, 1]}


@pytest.mark.parametrize("kind", ["sav", "dta", "xport"])
def test_the_files_of_statistics_packages(tmp_path, kind):
    getattr(pyreadstat, f"write_{kind}")(pd.DataFrame(CELLS), tmp_path / "table")
    frame = read_table([tmp_path / "table"])
    assert frame.to_dict("list") == CELLS
    assert frame["sick"].dtype.kind == "i"


def test_value_labels_replace_codes_and_declared_gaps_are_gaps(tmp_path):
    pyreadstat.write_sav(
        pd.DataFrame({"sex": [1, 2, 3], "age": [30, 999, 50]}),
        tmp_path / "table.sav",
        variable_value_labels={"sex": {1: "male", 2: "female"}},
        missing_ranges={"age": [999]},
    )
    frame = read_table([tmp_path / "table.sav"])
    assert frame["sex"].tolist() == ["male", "female", "3"]
    assert frame["age"].isna().tolist() == [False, True, False]


def test_a_damaged_file_or_a_missing_extra_is_named(read, monkeypatch):
    with pytest.raises(InputError, match="cannot be read"):
        read(b"$FL2 and no more")
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(InputError, match=r"pip install .imbalanced-automl\[stats\]"):
        read(b"$FL2 and no more")


def test_sparks_timestamps_reach_the_year_9999(tmp_path):
    days = [datetime(9999, 12, 31), datetime(2024, 3, 25, 14, 30)]
    path = tmp_path / "table.parquet"
    pq.write_table(pa.table({"until": days}), path, use_deprecated_int96_timestamps=True)
    assert read_table([path])["until"].tolist() == days

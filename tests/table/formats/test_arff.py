import pytest

from automl_core.errors import InputError

WEKA = r"""% Where this came from.
@RELATION 'some visits'

@ATTRIBUTE 'body mass' NUMERIC
@attribute ward {1, 2, 3}
@attribute note string
@attribute class {'not sick',sick}
@DATA
% A remark.
1.5,1,'it\'s, fine','not sick'
?, 3, "a b", sick
{1 2, 2 'x, y'}
"""
KEEL = """@relation yeast
@attribute Mcg real [0.11, 1.0]
@attribute Count integer[0,5]
@attribute Class{positive,negative}
@inputs Mcg, Count
@outputs Class
@data
0.58, 1, negative
<null>, 2, positive
"""


def test_weka(read):
    frame = read(WEKA, verbatim=["class"])
    assert frame["body mass"].fillna(-1).tolist() == [1.5, -1, 0]
    assert frame["ward"].dtype == "category"
    assert frame["ward"].tolist() == ["1", "3", "2"]
    assert frame["note"].tolist() == ["it's, fine", "a b", "x, y"]
    assert frame["class"].tolist() == ["not sick", "sick", "not sick"]


def test_keel(read):
    cells = {"Mcg": [0.58, -1], "Count": [1, 2], "Class": ["negative", "positive"]}
    assert read(KEEL).fillna({"Mcg": -1}).to_dict("list") == cells


def test_a_row_that_lacks_a_cell_is_refused(read):
    with pytest.raises(InputError, match=r"'0.5, 1' has 2 cells, but there are 3"):
        read(KEEL + "0.5, 1\n")

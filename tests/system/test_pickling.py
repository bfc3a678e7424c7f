"""The user's own code travels in a pickle, and is imported where another Python compiled it."""

import importlib
import sys

import cloudpickle
import pytest

from automl_core import InputError
from automl_core.system import pickling

SOURCE = """
import dataclasses, enum

class Unit(enum.Enum):
    PAIR = 2

def offset():
    return {offset}

@dataclasses.dataclass(frozen=True)
class Base:
    unit: Unit

    def size(self):
        return self.unit.value + offset()

class Child(Base):
    def size(self):
        return 10 * super().size()

nameless = lambda: 0
"""


@pytest.fixture
def pickled(tmp_path, monkeypatch):
    """An object, a function and a lambda. Only their source on the path gives an offset of 2."""
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "sizes.py").write_text(SOURCE.format(offset="2"))
    module = type(sys)("sizes")
    with monkeypatch.context() as meanwhile:
        meanwhile.setitem(sys.modules, "sizes", module)
        exec(SOURCE.format(offset="1"), vars(module))
    importlib.invalidate_caches()
    yield cloudpickle.dumps([module.Child(module.Unit.PAIR), module.offset, module.nameless])
    sys.modules.pop("sizes", None)


def test_this_pythons_code_runs_as_it_was_saved_even_if_the_file_names_no_python(pickled):
    child, offset, nameless = pickling.loads(pickled)
    assert (child.size(), offset(), nameless()) == (30, 1, 0)


def test_another_pythons_code_comes_from_its_source(pickled):
    child, offset, nameless = pickling.loads(pickled + b"cpython-399")
    assert (child.size(), offset()) == (40, 2)
    with pytest.raises(InputError, match="another Python"):
        nameless()

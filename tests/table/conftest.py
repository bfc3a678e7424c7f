import pytest

from automl_core.table import read_table


@pytest.fixture
def read(tmp_path):
    """Saves text or bytes as a file, and reads it."""

    def read(content, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table([path], **options)

    return read

"""A module for each file format. To add one, subclass `Format` and list it here."""

from pathlib import Path

from automl_core.errors import InputError
from automl_core.table.formats.arff import Arff
from automl_core.table.formats.base import Format, Request
from automl_core.table.formats.delimited import Delimited
from automl_core.table.formats.parquet import Parquet
from automl_core.table.formats.statistics import StatisticsFile
from automl_core.table.formats.text import TextFile
from automl_core.table.formats.workbook import Workbook

__all__ = ["Format", "Request", "open_format"]

_SIGNATURE_BYTES = 64


def open_format(path: Path, request: Request) -> Format:
    """The format is recognised from the content, because file names are often wrong."""
    if not path.is_file():
        what = "is not a file" if path.exists() else "does not exist"
        raise InputError(f"{path} {what}. Give the path of a CSV, Excel or Parquet file.")
    with path.open("rb") as file:
        start = file.read(_SIGNATURE_BYTES)
    for binary in (Parquet, Workbook, StatisticsFile):
        if binary.recognises(path, start):
            return binary(path, request)
    text = TextFile(path, request)
    return Arff(text) if Arff.recognises(text) else Delimited(text, request)

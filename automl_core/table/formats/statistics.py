"""The files of SPSS, Stata and SAS."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa

from automl_core.errors import InputError, describe
from automl_core.table.cells import as_text
from automl_core.table.formats.base import Format, Request, rows_a_batch
from automl_core.table.limits import check_memory, check_width

# How each kind of file begins, by the name of pyreadstat's reader. Each group is one kind.
_SIGNATURES = re.compile(
    rb"(?P<read_sav>\$FL[23])"
    rb"|(?P<read_dta><stata_dta>|[\x68-\x73][\x01\x02]\x01)"
    rb"|(?P<read_sas7bdat>\x00{12}\xc2\xea\x81\x60)"
    rb"|(?P<read_xport>HEADER RECORD\*{7}LIB)"
)


class StatisticsFile(Format):
    """Codes are replaced by their value labels, as those programs show them."""

    typed = True

    @staticmethod
    def recognises(path: Path, start: bytes) -> bool:
        return bool(_SIGNATURES.match(start))

    def __init__(self, path: Path, request: Request) -> None:
        try:
            import pyreadstat
        except ImportError:
            raise InputError(
                f"{path} is an SPSS, Stata or SAS file. To read it, run: "
                'pip install "imbalanced-automl[stats]"'
            ) from None
        with path.open("rb") as file:
            signature = _SIGNATURES.match(file.readline(64))
        read = getattr(pyreadstat, str(signature and signature.lastgroup))
        try:
            _, about = read(path, metadataonly=True, encoding=request.encoding)
            check_width(about.number_columns)
            check_memory(about.number_rows or 0, about.number_columns)
            frame, about = read(path, encoding=request.encoding)
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
            raise InputError(
                f"{path} cannot be read ({describe(error)}). Export it again, or give --encoding."
            ) from error
        labels = about.variable_value_labels
        self._table = pa.table({name: _column(frame[name], labels.get(name)) for name in frame})

    def tables(self) -> Iterator[pa.Table]:
        size = rows_a_batch(self._table.num_columns)
        return (self._table.slice(start, size) for start in range(0, len(self._table), size))


def _column(cells: Any, labels: Mapping[Any, str] | None) -> pa.Array:
    if labels:
        return pa.array([labels.get(cell) or as_text(cell) or None for cell in cells], pa.string())
    values = pa.array(cells)
    # SPSS and SAS have no integers, but a label of 1 should not be predicted as 1.0.
    try:
        return values.cast(pa.int64()) if pa.types.is_floating(values.type) else values
    except pa.ArrowInvalid:
        return values

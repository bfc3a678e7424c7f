"""Parquet files."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from automl_core.table.formats.base import Format, Request, rows_a_batch
from automl_core.table.limits import check_width
from automl_core.table.names import check_distinct


class Parquet(Format):
    typed = True

    @staticmethod
    def recognises(path: Path, start: bytes) -> bool:
        return start.startswith(b"PAR1")

    def __init__(self, path: Path, request: Request) -> None:
        self._path = path

    def tables(self) -> Iterator[pa.Table]:
        import pyarrow.parquet as pq

        # In nanoseconds, Spark's timestamps after 2262 would wrap round to other dates.
        with pq.ParquetFile(
            self._path, buffer_size=2**16, pre_buffer=False, coerce_int96_timestamp_unit="us"
        ) as file:
            names = [name for name in file.schema_arrow.names if "__index_level_" not in name]
            check_distinct(names)
            check_width(len(names))
            for batch in file.iter_batches(rows_a_batch(len(names))):
                # With `pa.table(batch)`, any one column would keep all the others in memory.
                yield pa.Table.from_batches([batch.select(names)])

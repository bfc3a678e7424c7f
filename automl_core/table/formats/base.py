"""What every file format is asked, and what it gives."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa

from automl_core.table.trained import Trained

_CELLS_A_BATCH = 4_000_000
_LEAST_ROWS_A_BATCH = 4096  # Each batch costs some time per column.


@dataclass(frozen=True, kw_only=True)
class Request:
    """How to read a file.

    Attributes:
        verbatim: Columns to leave as they were written, such as the target.
        trained: What a pipeline's training settled, when the rows are for that pipeline.
    """

    sheet: str | None = None
    encoding: str | None = None
    verbatim: Sequence[str] = ()
    trained: Trained | None = None

    @property
    def names(self) -> list[str]:
        """Names that the header is expected to hold."""
        return list(dict.fromkeys([*self.verbatim, *(self.trained.names if self.trained else ())]))


class Format(ABC):
    """One open file.

    Attributes:
        typed: Whether its columns have types of their own. If not, every cell is text.
        free_form: Whether people lay it out by hand, so that it may have rows that are not data.
        encoding: That of its text, where the file does not state one.
        delimiter: What separates its cells, which hints at the decimal mark.
        decimal: The decimal mark of every column, where the format knows it.
        categories: Columns of text that it declares to be categories.
        notes: Choices that were made in opening it, in sentences for the user.
    """

    typed = False
    free_form = False
    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    categories: Collection[str] = ()
    notes: Sequence[str] = ()

    @abstractmethod
    def tables(self) -> Iterator[pa.Table]:
        """The rows below the header, a batch at a time. Each call starts again from the top."""


def rows_a_batch(columns: int) -> int:
    return max(_LEAST_ROWS_A_BATCH, _CELLS_A_BATCH // max(1, columns))

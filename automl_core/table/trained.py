"""What training settled about files, so that a short file reads as the long one did."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Self

from automl_core.table.cells import digest
from automl_core.table.columns import Category, Number
from automl_core.table.names import match_names
from automl_core.table.numbers import level_key
from automl_core.table.schema import Schema

_CELLS_TO_RECOGNISE = 200


@dataclass(frozen=True, kw_only=True)
class Conventions:
    """How the training files were written. `decimal_comma` is None if they were not text."""

    encodings: Sequence[str] = ()
    delimiter: str | None = None
    decimal_comma: Sequence[str] | None = None

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str | None) -> Self:
        return cls(**json.loads(text or "{}"))


@dataclass(frozen=True, eq=False)
class Trained:
    schema: Schema
    conventions: Conventions

    @property
    def names(self) -> list[str]:
        return self.schema.inputs

    @cached_property
    def numbers(self) -> set[str]:
        return {column.name for column in self.schema.columns if isinstance(column, Number)}

    @cached_property
    def decimal(self) -> str:
        marks = (column.decimal for column in self.schema.columns if isinstance(column, Number))
        return "," if "," in marks else "."

    @cached_property
    def decimal_comma(self) -> set[str]:
        if self.conventions.decimal_comma is not None:
            return set(self.conventions.decimal_comma)
        return set(self.names) if self.decimal == "," else set()

    def encoding_of(self, cells: bytes, guesses: Sequence[str]) -> str:
        """The encoding in which most of `cells`, a line each, are training's names or levels.

        A few cells are too little for a detector: 女 in GB18030 is also Ů in UTF-8. Where nothing
        is recognised, Unicode is believed, and any other file is taken to be like training's.
        """
        unicode = [guess for guess in guesses[:1] if guess.startswith("utf")]
        legacy = [name for name in self.conventions.encodings if not name.startswith("utf")]
        if b"\0" in cells:  # UTF-16, which no other encoding resembles.
            return guesses[0]
        return max([*unicode, *legacy, *guesses], key=lambda name: self._recognised(cells, name))

    def _recognised(self, cells: bytes, encoding: str) -> int:
        try:
            texts = cells.decode(encoding).split("\n")[:_CELLS_TO_RECOGNISE]
        except UnicodeError:
            return -1
        levels = sum(digest(level_key(text)) in self._digests for text in texts if text)
        return levels + len(match_names(self.names, texts))

    @cached_property
    def _digests(self) -> set[str]:
        categories = (column for column in self.schema.columns if isinstance(column, Category))
        return {each for column in categories for each in column.digests}

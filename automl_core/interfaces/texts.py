"""A column's raw text, for the feature plugins that read it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from automl_core.system.cache import SharedCache

# Texts are turned into vectors so many at a time: enough to batch, and few enough to share out.
_BLOCK = 512
_ROWS_TO_MEASURE = 500
_PARTS = ("codes", "content", "bounds")


class TextUse(Enum):
    """How many of a search's trials have a feature that reads text."""

    NONE = auto()
    SOME_TRIALS = auto()
    EVERY_TRIAL = auto()


@dataclass(frozen=True, eq=False)
class Texts:
    """One text for each row, empty for a gap.

    Attributes:
        codes: Per row, the place of its text in `pool`.
        pool: Texts, each held once. It may hold more than these rows use.
    """

    codes: np.ndarray
    pool: Sequence[str]
    # What has been worked out from the whole pool, and from these rows' texts alone.
    _of_pool: dict[Any, Any] = field(default_factory=dict, repr=False)
    _of_rows: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        places: dict[str, int] = {}
        codes = [places.setdefault(text, len(places)) for text in texts]
        return cls(np.array(codes, dtype=np.intp), list(places))

    def __len__(self) -> int:
        return len(self.codes)

    @cached_property
    def mean_length(self) -> float:
        """In characters, from a sample of the rows."""
        sample = self.take(slice(None, None, len(self) // _ROWS_TO_MEASURE + 1)).tolist()
        return sum(map(len, sample)) / max(1, len(sample))

    def take(self, rows: np.ndarray | slice) -> Self:
        return type(self)(self.codes[rows], self.pool, self._of_pool)

    def tolist(self) -> list[str]:
        return [self.pool[code] for code in self.codes.tolist()]

    def distinct(self) -> tuple[list[str], np.ndarray]:
        """The texts that these rows use, and each row's place among them."""
        used, places = np.unique(self.codes, return_inverse=True)
        return [self.pool[code] for code in used.tolist()], places

    def shared[Result](self, function: Callable[[list[str]], Result]) -> tuple[Result, np.ndarray]:
        """`function` of a list that holds these rows' texts, and each row's place in that list.

        Folds share the result, so the list may hold other texts too: learn nothing from it.
        """
        if function not in self._of_pool and 2 * len(self) >= len(self.pool):
            self._of_pool[function] = function(list(self.pool[:]))
        if function in self._of_pool:
            return self._of_pool[function], self.codes
        if function not in self._of_rows:
            texts, places = self.distinct()
            self._of_rows[function] = function(texts), places
        return self._of_rows[function]

    def vectors(self, key: str, function: Callable[[list[str]], np.ndarray]) -> np.ndarray:
        """A row of numbers for each row, from a slow `function` of texts that learns nothing.

        All folds, trials and workers share its results for one `key`.
        """
        if key not in self._of_rows:
            if isinstance(self.pool, _StoredPool):
                self._of_rows[key] = self.pool.vectors(self.codes, key, function)
            else:
                texts, places = self.distinct()
                self._of_rows[key] = function(texts)[places]
        return self._of_rows[key]

    def save(self, stem: Path) -> None:
        content = [text.encode(errors="replace") for text in self.pool]
        bounds = np.cumsum([0, *map(len, content)])
        packed = np.frombuffer(b"".join(content), np.uint8)
        arrays: list[np.ndarray] = [self.codes.astype(np.int32), packed, bounds]
        for part, array in zip(_PARTS, arrays, strict=True):
            np.save(f"{stem}-{part}.npy", array)

    @classmethod
    def load(cls, stem: Path, cache: SharedCache) -> Self:
        """The files are memory-mapped, and a text is decoded only when it is asked for."""
        codes, content, bounds = (np.load(f"{stem}-{part}.npy", mmap_mode="r") for part in _PARTS)
        pool = _StoredPool(stem.name, memoryview(content), np.asarray(bounds), cache)
        return cls(np.asarray(codes), pool)


@dataclass(frozen=True, eq=False)
class _StoredPool(Sequence[str]):
    name: str
    content: memoryview
    bounds: np.ndarray
    cache: SharedCache

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __getitem__(self, place: Any) -> Any:
        if isinstance(place, slice):
            return [self[each] for each in range(len(self))[place]]
        return str(self.content[self.bounds[place] : self.bounds[place + 1]], "utf-8")

    def vectors(
        self, codes: np.ndarray, key: str, function: Callable[[list[str]], np.ndarray]
    ) -> np.ndarray:
        def compute(block: int) -> np.ndarray:
            return function(self[block * _BLOCK : (block + 1) * _BLOCK])

        blocks, places = np.unique(codes // _BLOCK, return_inverse=True)
        jobs = {(key, self.name, block): partial(compute, block) for block in blocks.tolist()}
        return np.concatenate(self.cache.results(jobs))[places * _BLOCK + codes % _BLOCK]

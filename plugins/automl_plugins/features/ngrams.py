"""Hashed counts of words, word pairs and pieces of words, in any language.

All texts of a batch are hashed at once, as one array of code points. Pieces are cut once from each
distinct word, not from each of its uses, so their counts are a product of two small matrices.
Saved pipelines hold weights by these hashes, so the hashing must never change.
"""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Self

import numpy as np
from scipy import sparse

# Far fewer buckets than there are words and pairs, so that a bucket does not spell one out.
_BUCKET_BITS = 20
_PIECE_LENGTHS = (3, 4, 5)
_LONGEST_TEXT = 10_000  # In characters. The rest is not read.
_BETWEEN_TEXTS = "\0"
_SPACE, _LETTER, _ALONE = range(3)
# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_UNSPACED = ((0x3040, 0x30FF), (0x3400, 0x9FFF))
_ODD = np.uint64(0x9E3779B97F4A7C15)
_POWERS = np.cumprod(np.full(64, _ODD))


@dataclass(frozen=True, eq=False)
class Counts:
    """A row per text and a column per bucket, as the product of `factors`.

    `buckets` has the ones that occur, in ascending order.
    """

    buckets: np.ndarray
    factors: list[sparse.csr_array]

    def of_texts(self, used: np.ndarray) -> Self:
        """Only these rows, which are in ascending order."""
        first, *rest = self.factors
        return (
            self if len(used) == first.shape[0] else type(self)(self.buckets, [first[used], *rest])
        )

    @cached_property
    def squared(self) -> list[sparse.csr_array]:
        return [with_values(factor, factor.data**2) for factor in self.factors]


def with_values(matrix: sparse.csr_array, values: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def count_ngrams(texts: Sequence[str]) -> tuple[Counts, Counts]:
    """Of words, word pairs and whole texts; and of pieces of words."""
    points = _code_points(texts)
    starts, lengths = _words_in(points)
    text_of = np.searchsorted(np.flatnonzero(points == ord(_BETWEEN_TEXTS)), starts)
    words = _hashes(points, starts, lengths)

    paired = text_of[1:] == text_of[:-1]
    pairs = _mixed(words[:-1] * _ODD + words[1:])[paired]
    # The whole text is a term too, so that a string that recurs acts as a category's level.
    wholes = np.zeros(len(texts), np.uint64)
    np.add.at(wholes, text_of, words)
    terms = np.concatenate([words, pairs, _mixed(wholes + _ODD)])
    owners = np.concatenate([text_of, text_of[1:][paired], np.arange(len(texts))])

    distinct, word_of = np.unique(words, return_inverse=True)
    example = np.empty(len(distinct), np.intp)
    example[word_of] = np.arange(len(words))
    piece_owners, pieces = _pieces(points, starts[example], lengths[example])
    piece_buckets, in_words = _bucketed(piece_owners, pieces, len(distinct))
    in_texts = _tally(text_of, word_of, (len(texts), len(distinct)))
    term_buckets, of_terms = _bucketed(owners, terms, len(texts))
    return Counts(term_buckets, [of_terms]), Counts(piece_buckets, [in_texts, in_words])


def _code_points(texts: Sequence[str]) -> np.ndarray:
    plain = (unicodedata.normalize("NFKC", text[:_LONGEST_TEXT]).casefold() for text in texts)
    folded = "".join([text.replace(_BETWEEN_TEXTS, " ") + _BETWEEN_TEXTS for text in plain])
    return np.frombuffer(folded.encode("utf-32-le", errors="replace"), np.uint32)


@cache
def _kind(point: int) -> int:
    """Marks count as letters, since many scripts write their vowels with them."""
    category = unicodedata.category(chr(point))[0]
    if category in "ZC":
        return _SPACE
    unspaced = any(low <= point <= high for low, high in _UNSPACED)
    return _LETTER if category in "LMN" and not unspaced else _ALONE


def _words_in(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The start and length of each run of letters, and of each sign that stands alone."""
    kind_of = np.zeros(points.max(initial=0) + 1, np.int8)
    kind_of[points] = 1
    present = np.flatnonzero(kind_of)
    kind_of[present] = [_kind(point) for point in present.tolist()]
    kinds = kind_of[points]
    joined = (kinds[1:] == _LETTER) & (kinds[:-1] == _LETTER)
    written = kinds != _SPACE
    starts = np.flatnonzero(written & np.append(True, ~joined))
    return starts, np.flatnonzero(written & np.append(~joined, True)) + 1 - starts


def _letters(starts: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For the letters of these words in turn: the place of each in its word, and in the batch."""
    within = np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    return within, within + np.repeat(starts, lengths)


def _hashes(points: np.ndarray, starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    within, places = _letters(starts, lengths)
    weighted = _POWERS.take(within, mode="clip") * points[places]
    return _mixed(np.add.reduceat(weighted, np.cumsum(lengths) - lengths))


def _pieces(
    points: np.ndarray, starts: np.ndarray, lengths: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each piece's word and hash. A blank at both ends of a word marks prefixes and suffixes."""
    within, places = _letters(starts - 1, lengths + 2)
    owners = np.repeat(np.arange(len(starts)), lengths + 2)
    remaining = lengths[owners] + 2 - within
    letters = np.where((within == 0) | (remaining == 1), ord(" "), points[places]).astype(np.uint64)
    hashes, found_owners, found = np.zeros_like(letters), [], []
    for length in range(1, max(_PIECE_LENGTHS) + 1):
        hashes = hashes * _ODD + np.roll(letters, 1 - length)
        if length in _PIECE_LENGTHS:
            found_owners.append(owners[remaining >= length])
            found.append(hashes[remaining >= length])
    return np.concatenate(found_owners), _mixed(np.concatenate(found))


def _mixed(hashes: np.ndarray) -> np.ndarray:
    """Spreads every bit of a hash over all of them."""
    hashes = (hashes ^ (hashes >> np.uint64(31))) * _ODD
    return (hashes ^ (hashes >> np.uint64(29))) * _ODD


def _bucketed(
    owners: np.ndarray, hashes: np.ndarray, rows: int
) -> tuple[np.ndarray, sparse.csr_array]:
    buckets = (hashes >> np.uint64(64 - _BUCKET_BITS)).astype(np.int32)
    ordered = np.sort(buckets)
    present = ordered[np.diff(ordered, prepend=-1) > 0]
    column = np.empty(2**_BUCKET_BITS, np.int32)
    column[present] = np.arange(len(present))
    return present, _tally(owners, column[buckets], (rows, len(present)))


def _tally(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    """1 + log(count): a word's second use says less than its first."""
    cells = np.sort(rows.astype(np.int64) << 32 | columns)
    firsts = np.flatnonzero(np.diff(cells, prepend=-1))
    amounts = 1 + np.log(np.diff(firsts, append=len(cells)), dtype=np.float32)
    cells = cells[firsts]
    bounds = np.searchsorted(cells, np.arange(shape[0] + 1) << 32).astype(np.int32)
    return sparse.csr_array((amounts, cells.astype(np.int32), bounds), shape=shape)

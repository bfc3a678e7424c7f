"""TF-IDF vectors of hashed n-grams, kept as a product of sparse matrices."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from automl_plugins.features.ngrams import Counts, with_values

# What only one text holds teaches nothing about others, and could identify it.
_LEAST_TEXTS = 2


@dataclass(frozen=True, eq=False)
class Vectors:
    """A matrix with a row per row of the table, as the product of `factors`."""

    factors: list[sparse.csr_array]

    def times(self, weights: np.ndarray) -> np.ndarray:
        for factor in reversed(self.factors):
            weights = factor @ weights
        return weights

    def transposed_times(self, amounts: np.ndarray) -> np.ndarray:
        for factor in self.factors:
            amounts = factor.T @ amounts
        return amounts

    def compact(self) -> Self:
        """The same matrix, quicker to use many times: unknown buckets are multiplied away."""
        *first, counts, known = self.factors
        return type(self)([*first, counts @ known])


@dataclass(frozen=True, eq=False)
class Tfidf:
    """The buckets that training saw often enough, in ascending order, and the rarity of each."""

    buckets: np.ndarray
    rarity: np.ndarray

    @classmethod
    def fit(cls, counts: Counts, places: np.ndarray, most: int) -> Self:
        """`places` gives each row's text. Only the `most` commonest buckets are kept."""
        rows = np.bincount(places, minlength=counts.factors[0].shape[0]).astype(np.float32)
        for factor in counts.factors:
            rows = with_values(factor, np.ones_like(factor.data)).T @ rows
        kept = np.flatnonzero(rows >= _LEAST_TEXTS)
        if len(kept) > most:
            kept = np.sort(kept[np.argsort(-rows[kept], kind="stable")[:most]])
        rarity = 1 + np.log((1 + len(places)) / (1 + rows[kept].clip(max=len(places))))
        return cls(counts.buckets[kept], rarity.astype(np.float16))

    def vectors(self, counts: Counts, places: np.ndarray, length: float) -> Vectors:
        """Each of that `length`, but for pieces that two of its words share, counted as unlike."""
        found = np.searchsorted(self.buckets, counts.buckets).astype(np.int32)
        known = found < len(self.buckets)
        known[known] = self.buckets[found[known]] == counts.buckets[known]
        rarity = self.rarity[found[known]].astype(np.float32)
        bounds = np.append(np.int32(0), np.cumsum(known, dtype=np.int32))
        weighing = sparse.csr_array((rarity, found[known], bounds), (len(known), len(self.buckets)))

        squares = np.zeros(len(known), np.float32)
        squares[known] = rarity**2
        scale = 1 / np.sqrt(Vectors(counts.squared).times(squares).clip(1e-12))
        of_rows = (length * scale[places], places, np.arange(len(places) + 1))
        scaling = sparse.csr_array(of_rows, (len(places), len(scale)))
        return Vectors([scaling, *counts.factors, weighing])

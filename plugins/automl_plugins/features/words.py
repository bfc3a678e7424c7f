"""What the words of a row's texts say about its class, as a few columns for any model."""

from dataclasses import dataclass

import numpy as np

from automl_core import Context, Features, NewColumns, Rows, Texts
from automl_plugins.features.ngrams import Counts, count_ngrams
from automl_plugins.features.ridge import fit_ridge
from automl_plugins.features.tfidf import Tfidf

# Buckets times classes, for each kind of n-gram in a column. It bounds a pipeline's size.
_MOST_WEIGHTS = 1_000_000
# A title would count for as much as its review. Its share grows with this power of its length.
_POWER_OF_LENGTH = 0.25


def _counts(texts: Texts) -> tuple[list[Counts], np.ndarray]:
    """Each kind's counts in the distinct texts of these rows alone, and each row's text."""
    kinds, places = texts.shared(count_ngrams)
    used, places = np.unique(places, return_inverse=True)
    return [counts.of_texts(used) for counts in kinds], places


@dataclass(frozen=True, eq=False)
class Reading:
    """One kind of n-gram in one column."""

    column: str
    kind: int
    tfidf: Tfidf
    length: float


@dataclass(frozen=True, eq=False)
class WordScores:
    """It holds weights by hash bucket, and no word."""

    readings: list[Reading]
    weights: list[np.ndarray]

    def columns(self, X: Features) -> np.ndarray:
        parts, counted = [], {column: _counts(texts) for column, texts in X.texts.items()}
        for reading, weights in zip(self.readings, self.weights, strict=True):
            counts, places = counted[reading.column]
            parts.append(
                reading.tfidf.vectors(counts[reading.kind], places, reading.length).times(weights)
            )
        return _columns(self.readings, parts)


def _columns(readings: list[Reading], parts: list[np.ndarray]) -> np.ndarray:
    """Each class's score. With one score and several texts, each text's part of it too."""
    by_text: dict[str, np.ndarray] = {}
    for reading, part in zip(readings, parts, strict=True):
        by_text[reading.column] = by_text.get(reading.column, 0) + part
    total = np.sum(parts, axis=0)
    return np.hstack([total, *by_text.values()]) if len(by_text) > 1 == total.shape[1] else total


@dataclass(frozen=True, kw_only=True)
class Words:
    """A linear model of TF-IDF n-grams over all text columns. A lower `C` trusts each word less."""

    C: float = 0.25

    def fit_columns(self, rows: Rows, context: Context) -> NewColumns:
        longest = max(texts.mean_length for texts in rows.X.texts.values())
        most = _MOST_WEIGHTS // context.n_classes
        readings, matrices = [], []
        for column, texts in rows.X.texts.items():
            length = ((texts.mean_length + 1) / (longest + 1)) ** _POWER_OF_LENGTH
            kinds, places = _counts(texts)
            for kind, counts in enumerate(kinds):
                tfidf = Tfidf.fit(counts, places, most)
                readings.append(Reading(column, kind, tfidf, length))
                matrices.append(tfidf.vectors(counts, places, length).compact())
        ridge = fit_ridge(matrices, rows, self.C, context)
        train = _columns(readings, ridge.parts)
        names = [f"words for class {code}" for code in ridge.classes]
        names += [f"words of {column}" for column in rows.X.texts]
        return NewColumns(WordScores(readings, ridge.weights), train, names[: train.shape[1]])

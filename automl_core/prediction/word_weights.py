"""Which words of a text count, for any feature that reads it. No vocabulary is needed.

The text is predicted again with random sets of its words left out, and a linear fit tells what
each word adds. Leaving out one at a time would show nothing where the other words suffice.
"""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from automl_core.components.odds import log_odds
from automl_core.interfaces.coded import Coded
from automl_core.interfaces.texts import Texts
from automl_core.prediction.explain import Explainer
from automl_core.table.columns import UNSPACED

_WORD = re.compile(rf"([{UNSPACED}]|[^\s{UNSPACED}!-&(-/:-@\[-`{{-~]+)")
_MOST_WORDS = 150  # Distinct ones in a text. Later ones always stay in, and get no weight.
_DRAWS_A_WORD, _LEAST_DRAWS = 3, 24
_SHRINKAGE = 0.5  # In draws' worth of evidence that a word adds nothing.
_ROWS_A_BATCH = 50
_NAMED = 4


def word_weights(explainer: Explainer, rows: Coded) -> pd.DataFrame:
    """A line for each `row` (from 0), text `column` and `word`, with its `weight` in log-odds."""
    lines = [
        (start + row, column, word, weight)
        for start in range(0, len(rows), _ROWS_A_BATCH)
        for column in rows.texts
        for row, weights in enumerate(
            _weigh(explainer, rows.take(slice(start, start + _ROWS_A_BATCH)), column)
        )
        for word, weight in weights.items()
    ]
    table = pd.DataFrame(lines, columns=["row", "column", "word", "weight"])
    return table.sort_values(["row", "weight"], ascending=[True, False], ignore_index=True)


def telling_words(explainer: Explainer, rows: Coded) -> list[str]:
    """Per row, the few words that raise its probability most."""
    if not rows.texts or not len(rows):
        return [""] * len(rows)
    raising = word_weights(explainer, rows).query("weight > 0").drop_duplicates(["row", "word"])
    words = raising.groupby("row")["word"].agg(lambda own: ", ".join(own[:_NAMED]))
    return words.reindex(range(len(rows)), fill_value="").tolist()


def _weigh(explainer: Explainer, rows: Coded, column: str) -> list[dict[str, float]]:
    words, kept, variants = zip(*map(_variants, rows.texts[column].tolist()), strict=True)
    sizes = [len(each) for each in variants]
    repeated = rows.take(np.repeat(np.arange(len(rows)), sizes))
    texts = {**repeated.texts, column: Texts.of([text for each in variants for text in each])}
    odds = log_odds(explainer.probability(replace(repeated, texts=texts)))
    return [
        dict(zip(own, _slopes(present, seen).tolist(), strict=True))
        for own, present, seen in zip(
            words, kept, np.split(odds, np.cumsum(sizes)[:-1]), strict=True
        )
    ]


def _variants(text: str) -> tuple[list[str], np.ndarray, list[str]]:
    """A text's distinct words, which of them each variant keeps, and the variants."""
    pieces = np.array(_WORD.split(text), dtype=object)  # Words are at the odd places.
    places, words = pd.factorize(np.array([word.casefold() for word in pieces[1::2]], dtype=object))
    weighed = min(len(words), _MOST_WORDS)
    rng = np.random.default_rng(0)
    # Each draw comes with its opposite, which cancels most of what words add only together.
    half = rng.random((max(_LEAST_DRAWS, _DRAWS_A_WORD * weighed) // 2, weighed)) < 0.5
    kept = np.vstack([half, ~half])
    shown = np.ones((len(kept), len(pieces)), bool)
    shown[:, 1::2] = np.pad(kept, ((0, 0), (0, len(words) - weighed)), constant_values=True)[
        :, places
    ]
    return words[:weighed].tolist(), kept, ["".join(pieces[own]) for own in shown]


def _slopes(kept: np.ndarray, odds: np.ndarray) -> np.ndarray:
    centred = kept - 0.5
    return np.linalg.solve(
        centred.T @ centred + _SHRINKAGE * np.eye(kept.shape[1]), centred.T @ odds
    )

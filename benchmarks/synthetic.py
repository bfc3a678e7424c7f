"""Synthetic tables of a chosen shape, for measuring time and memory."""

import numpy as np
import pandas as pd

from benchmarks.suite import TARGET


def _labels(score: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    noisy = score + rng.logistic(size=len(score))
    return (noisy > np.quantile(noisy, 1 - share)).astype(np.int8)


def numeric(rows: int, columns: int, share: float = 0.05, seed: int = 0) -> pd.DataFrame:
    """Twelve columns matter: some linearly, some only together, and one at both extremes."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((rows, columns), dtype=np.float32).round(3)
    a = X[:, :: columns // 12].T
    score = (
        a[:6].sum(axis=0) * 0.8 + 1.2 * a[6] * a[7] + 1.5 * np.abs(a[8]) + 2.0 * (a[9] > 1) * a[10]
    )
    table = pd.DataFrame(X, copy=False).add_prefix("x")
    return table.assign(**{TARGET: _labels(score + np.sin(3 * a[11]), share, rng)})


def many_levels(rows: int, levels: int, seed: int = 0) -> pd.DataFrame:
    """Each merchant has a risk of its own, and a few of them have most of the rows."""
    rng = np.random.default_rng(seed)
    merchant = np.append(np.arange(levels), (levels * rng.random(rows - levels) ** 3).astype(int))
    merchant = rng.permutation(merchant)
    table = pd.DataFrame(rng.normal(size=(rows, 8)).round(3)).add_prefix("x")
    score = 1.5 * rng.normal(size=levels)[merchant] + table["x0"] + table["x1"] * table["x2"]
    return table.assign(
        merchant=np.char.add("m", merchant.astype(str)),
        **{TARGET: _labels(score.to_numpy(), 0.05, rng)},
    )


def many_classes(rows: int, classes: int, seed: int = 0) -> pd.DataFrame:
    """Overlapping clouds, the largest twenty times the size of the smallest."""
    rng = np.random.default_rng(seed)
    shares = np.geomspace(20, 1, classes)
    y = rng.choice(classes, rows, p=shares / shares.sum())
    X = 0.5 * rng.normal(size=(classes, 20))[y] + rng.normal(size=(rows, 20))
    return pd.DataFrame(X.round(3)).add_prefix("x").assign(**{TARGET: y})


def short_texts(rows: int, words: int = 50_000, length: int = 14) -> pd.DataFrame:
    """Made-up words as common as real ones are (Zipf's law). One in twenty bears on the class."""
    rng = np.random.default_rng(0)
    letters = rng.choice(list("abcdefghijklmnopqrstuvwxyz"), (words, 9))
    vocabulary = np.array(["".join(own[: rng.integers(3, 10)]) for own in letters], dtype=object)
    chances = 1 / np.arange(1, words + 1)
    drawn = rng.choice(words, (rows, length), p=chances / chances.sum())
    effects = 3 * rng.normal(size=words) * (rng.random(words) < 0.05)
    risk = effects[drawn].sum(axis=1) + rng.logistic(size=rows)
    rare = risk > np.quantile(risk, 0.97)
    return pd.DataFrame({"text": map(" ".join, vocabulary[drawn]), TARGET: rare.astype(int)})

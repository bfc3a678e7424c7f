"""Small seeded tables."""

import numpy as np
import pandas as pd


def mixed(rows=300, classes=("ok", "fraud"), shares=(0.85, 0.15), seed=0):
    """Numbers, categories, booleans and gaps, with a learnable `label`."""
    rng = np.random.default_rng(seed)
    codes = rng.permutation(
        np.repeat(range(len(shares)), np.round(np.multiply(shares, rows)).astype(int))
    )
    rows = len(codes)
    table = pd.DataFrame(
        {
            "amount": np.exp(rng.normal(size=rows) + 1.3 * codes).round(2),
            "age": (rng.normal(50, 10, rows) - 8 * (codes % 2)).round(),
            "noise": rng.normal(size=rows).round(3),
            "shop": np.where(rng.random(rows) < 0.3 * codes, "web", rng.choice(list("abc"), rows)),
            "abroad": rng.random(rows) < 0.2 + 0.2 * codes,
            "label": np.array(classes, dtype=object)[codes],
        }
    )
    table.loc[rng.random(rows) < 0.1, "age"] = np.nan
    table.loc[rng.random(rows) < 0.05, "shop"] = np.nan
    return table.infer_objects()


def noise(rows, positives, columns=4, seed=0):
    """A table whose features say nothing of its `label`."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(rows, columns)).round(3)).add_prefix("x")
    return table.assign(label=rng.permutation(np.arange(rows) < positives).astype(int))


def messages(rows=500, seed=0):
    """One column of made-up words. Spam holds one of three real ones."""
    rng = np.random.default_rng(seed)
    words = [2 * (first + second) for first in "bdklmnrst" for second in "aeiou"]
    texts, spam = rng.choice(words, (rows, 8)).astype(object), rng.random(rows) < 0.15
    texts[spam, 3] = rng.choice(["lottery", "prize", "winner"], spam.sum())
    return pd.DataFrame({"message": map(" ".join, texts), "label": np.where(spam, "spam", "ham")})


def saved(table, path):
    table.to_csv(path, index=False)
    return path

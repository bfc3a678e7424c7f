"""Any cell as text, and which spellings mean the same thing."""

import re
import unicodedata
from datetime import datetime
from hashlib import blake2b
from typing import Any

import numpy as np
import pandas as pd

# Folded spellings of "no value". They include all that `pandas.read_csv` turns into NaN, bar None.
GAPS = frozenset(
    {"", "?", ".", "na", "n/a", "n.a.", "<na>", "nan", "-nan", "nat", "null", "\\n"}
    | {"#na", "#n/a", "#n/a n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
    | {"1.#ind", "-1.#ind", "1.#qnan", "-1.#qnan"}
)
# Gaps among numbers, but often real answers among labels and categories.
LIKELY_GAPS = frozenset({"none", "-", "--"})
ANY_GAP = GAPS | LIKELY_GAPS
LEADING_ZERO = re.compile(r"0\d+")

_PLAIN_PUNCTUATION = str.maketrans("‘’“”‐–—−", "''\"\"----", "\0\u200b\u200e\u200f\ufeff")
_OBJECT_TYPES = {
    "boolean": "boolean",
    "integer": "Int64",
    "floating": "Float64",
    "mixed-integer-float": "Float64",
}


def as_text(value: Any) -> str:
    """A cell as a CSV file would hold it. A gap is empty."""
    if isinstance(value, str):
        return value
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else str(value).removesuffix(".0")
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, np.timedelta64):
        return as_text(pd.Timedelta(value))
    if isinstance(value, np.ndarray) and value.dtype.kind in "iuf":
        return str(value.tolist())  # NumPy's own text drops digits, and the middle of a long array.
    return str(value)


def fold(text: str) -> str:
    """Text without its letter case, stray spaces and typographic variants."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFKC", text).translate(_PLAIN_PUNCTUATION)
    return " ".join(text.casefold().split())


def digest(key: str) -> str:
    """What a saved pipeline holds in place of a cell, which may be a name or an account number."""
    return blake2b(key.encode(errors="replace"), digest_size=8).hexdigest()


def spellings(cells: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each row's place in a list of the distinct cells, so that each is interpreted once."""
    if len(cells) == 1:
        return np.zeros(1, dtype=np.intp), [as_text(cells.array[0])]
    try:
        places, distinct = pd.factorize(cells)
    except TypeError, NotImplementedError:  # Lists and dictionaries cannot be hashed.
        places, distinct = pd.factorize(np.array([*map(as_text, cells)], dtype=object))
    # Python's floats would spell a float32 0.1 as 0.10000000149.
    values = distinct.to_numpy() if distinct.dtype.kind == "f" else distinct.tolist()
    texts = [as_text(value) for value in values]
    if (places < 0).any():
        places = np.where(places < 0, len(texts), places)
        texts.append("")
    return places, texts


def typed_objects(cells: pd.Series) -> pd.Series:
    """Python objects that are all booleans, or all numbers, with that type."""
    if cells.dtype != object:
        return cells
    dtype = _OBJECT_TYPES.get(pd.api.types.infer_dtype(cells))
    try:
        return cells.astype(dtype) if dtype else cells
    except TypeError, OverflowError:  # Python's integers can be longer than NumPy's.
        return cells

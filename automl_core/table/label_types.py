"""Giving classes back the type that the user's labels had."""

import re

import numpy as np
import pandas as pd

from automl_core.table.cells import fold, spellings, typed_objects
from automl_core.table.numbers import level_key
from automl_core.table.origin import FROM_TEXT

_WHOLE = re.compile(r"[-+]?(0|[1-9]\d{0,17})")
_DECIMAL = re.compile(r"[-+]?(0|[1-9]\d{0,14})([.,]\d+)?(e[-+]\d+)?")


def typed_labels(texts: list[str], cells: pd.Series) -> np.ndarray:
    """Labels in the column's own type, or for a text file in the type that pandas would give."""
    if isinstance(cells.dtype, pd.CategoricalDtype):
        cells = cells.cat.categories.to_series()
    dtype = typed_objects(cells).dtype
    dtype = getattr(dtype, "numpy_dtype", dtype)
    guess = dtype.kind not in "biuf" and cells.attrs.get(FROM_TEXT, False)
    folded = [fold(text) for text in texts]
    typed: np.ndarray | None = None
    if dtype.kind == "b" and set(map(level_key, texts)) <= {"0", "1"}:
        typed = np.array([level_key(text) == "1" for text in texts])
    elif guess and set(folded) <= {"true", "false"}:
        typed = np.array([text == "true" for text in folded])
    elif guess and all(map(_WHOLE.fullmatch, folded)):
        typed = np.array([int(text) for text in folded])
    elif dtype.kind in "iu" and all(text.lstrip("-").isdecimal() for text in folded):
        typed = np.array([int(text) for text in folded])
        typed = typed.astype(dtype) if (typed.astype(dtype) == typed).all() else typed
    elif (guess or dtype.kind == "f") and all(map(_DECIMAL.fullmatch, folded)):
        values = [float(text.replace(",", ".")) for text in folded]
        typed = np.array(values, dtype=None if guess else dtype)
    # As numbers, the codes 1.1 and 1.10 would be one class.
    if typed is None or len(np.unique(typed)) < len(texts):
        return _own_objects(texts, cells)
    return typed


def _own_objects(texts: list[str], cells: pd.Series) -> np.ndarray:
    """The first cell that each text spells: bytes, a date, a Decimal or whatever else it is."""
    if isinstance(cells.dtype, pd.StringDtype) or cells.dtype.kind in "biuf":
        return np.array(texts, dtype=object)
    places, spelt = spellings(cells)
    firsts = cells.iloc[np.unique(places, return_index=True)[1]]
    own = dict(zip(spelt, firsts.tolist(), strict=True))
    if cells.dtype.kind in "mM" and isinstance(cells.dtype, np.dtype) and own.keys() >= set(texts):
        return pd.Series([own[text] for text in texts], dtype=cells.dtype).to_numpy()
    labels = (own.get(text, text) for text in texts)
    return np.fromiter((str(each) if type(each) is np.str_ else each for each in labels), object)


def are_plain(classes: np.ndarray) -> bool:
    """Whether JSON can hold these labels."""
    return classes.dtype.kind in "biuf" or all(type(label) is str for label in classes)

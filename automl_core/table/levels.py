"""Which spellings of a category are one level, and which only look alike."""

import re
from collections.abc import Collection, Mapping

from automl_core.table.cells import LEADING_ZERO, fold
from automl_core.table.numbers import level_key

# False, then true. `level_key` has already made 0 and 1 of `false` and `true`.
TRUTH_PAIRS = (("0", "1"), ("no", "yes"), ("n", "y"), ("f", "t"))
TRUTH = {key: truth for pair in TRUTH_PAIRS for truth, key in enumerate(pair)}
_IN_FULL = {"n": "no", "y": "yes", "f": "0", "t": "1"}
# Three digits, because 08.30 is more likely a time of day.
_PADDED_DECIMAL = re.compile(r"0\d{2,}\.\d+")
_LETTERED = re.compile(r"[a-z]\d{2,}(\.\d+)?")
_SUFFIXED = re.compile(r"\d+([a-z]{1,2})")
# Among whole numbers, one or two suffixes may be units. More are variants of a product.
_SUFFIXES_OF_CODES = 3
# More different cells that all look like 088.4 are measurements, written to a fixed width.
_MOST_CODES_OF_ONE_FORM = 50


def are_truths(keys: Collection[str]) -> bool:
    """Whether levels only spell true and false. Beside 0 and 1, a lone `n` may mean anything."""
    partners = {one: other for pair in TRUTH_PAIRS for one, other in (pair, pair[::-1])}
    return all(
        key in TRUTH and (key not in _IN_FULL or partners[key] in keys or _IN_FULL[key] in keys)
        for key in keys
    )


def are_codes(counts: Mapping[str, int]) -> bool:
    """Whether cells that look like numbers are codes, such as 007, 008.45, V58.11 or 85123A.

    `counts` has the rows of each spelling. Measurements may be padded too, or have a stray word
    among them, but they seldom repeat as codes do.
    """
    texts = [fold(text) for text in counts]
    if any(map(LEADING_ZERO.fullmatch, texts)):
        return True
    padded = any(map(_PADDED_DECIMAL.fullmatch, texts))
    lettered = [text for text in texts if _LETTERED.fullmatch(text)]
    if padded and lettered:
        return True
    suffixed = [match[1] for match in map(_SUFFIXED.fullmatch, texts) if match]
    if len(set(suffixed)) >= _SUFFIXES_OF_CODES and sum(map(str.isdecimal, texts)) > len(suffixed):
        return True
    decimals = {len(text.partition(".")[2]) for text in texts}
    padded &= len(decimals) > 1 or len(texts) <= _MOST_CODES_OF_ONE_FORM
    repeat = 2 * len(texts) <= sum(counts.values())
    return repeat and (padded or len(lettered) > 1 or any("." in text for text in lettered))


def zeros_matter(counts: Mapping[str, int]) -> bool:
    """Whether 250.0 and 250.00 are two levels: among codes, or where both are written."""
    dotted = {fold(text) for text in counts if "." in text}
    if len({*map(level_key, dotted)}) < len(dotted):
        return True
    return any(_PADDED_DECIMAL.fullmatch(text) or _LETTERED.fullmatch(text) for text in dotted)

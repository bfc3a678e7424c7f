"""The user's labels, and the class codes that stand for them."""

import base64
import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from automl_core.errors import InputError, unknown_name
from automl_core.system import pickling
from automl_core.table.cells import GAPS, as_text, fold, spellings
from automl_core.table.label_types import are_plain, typed_labels
from automl_core.table.limits import MAX_CLASSES, check_cell_length
from automl_core.table.names import listed
from automl_core.table.numbers import level_key, parse_number

NO_LABEL = -1
_POINT_ZERO = re.compile(r"^(-?\d+)[.,]0+$")
_FEW_VALUES = 20
_STRAY_MARKS = ".,;'\" "


@dataclass(frozen=True, eq=False)
class Labels:
    """The classes of a task.

    Attributes:
        classes: The user's own labels, with their own type: sorted, or from the lowest grade to
            the highest. A class's code is its place.
        left_out: Classes that were too small to train on.
        unlabelled: The code that rows with no label get.
        missing: Cells that mean no label, beside the usual ones.
        texts: Each class as a file would hold it, where the labels are neither text nor numbers.
        ranks: For grades, each class's place among the sorted labels.
    """

    classes: np.ndarray
    left_out: Sequence[str] = ()
    unlabelled: int = NO_LABEL
    missing: Sequence[str] = ()
    texts: Sequence[str] = ()
    ranks: Sequence[int] = ()

    @classmethod
    def fit(
        cls,
        cells: pd.Series,
        unlabelled_as: str | None = None,
        min_class_rows: int | None = None,
        missing: Sequence[str] = (),
    ) -> Self:
        missing = [str(value) for value in missing]
        sizes, unlabelled_rows = _class_sizes(cells, missing)
        if unlabelled_as is not None:
            unlabelled_as = _lookup(list(sizes), str(unlabelled_as)) or str(unlabelled_as)
            sizes += Counter({unlabelled_as: unlabelled_rows})
        _check_is_categorical(cells.name, sizes)
        left_out = sorted(text for text, size in sizes.items() if size < (min_class_rows or 0))
        kept = {text: size for text, size in sizes.items() if size >= (min_class_rows or 0)}
        _check_no_near_twins(cells.name, sizes)
        _check_sizes(cells, kept, bool(left_out), unlabelled_rows)
        classes = typed_labels(list(kept), cells)
        try:
            order = np.argsort(classes, kind="stable")
        except TypeError:  # Such labels as the members of an Enum have no order.
            order = np.argsort(list(kept), kind="stable")
        texts = [list(kept)[place] for place in order]
        unlabelled = texts.index(unlabelled_as) if unlabelled_as in texts else NO_LABEL
        return cls(
            classes[order], left_out, unlabelled, missing, () if are_plain(classes) else texts
        )

    @cached_property
    def names(self) -> list[str]:
        return list(self.texts) or [str(label) for label in self.classes]

    @property
    def graded(self) -> bool:
        return bool(self.ranks)

    @cached_property
    def sorted_codes(self) -> np.ndarray:
        """The codes in the order of the sorted labels, which scikit-learn's tools expect."""
        return np.argsort(self.ranks) if self.graded else np.arange(len(self.classes))

    def in_grades(self, grades: Sequence[object]) -> Self:
        """Sorted labels, put in this order. A grade that no row has is passed over."""
        found = (self._find(as_text(grade)) for grade in grades)
        order = [code for code in found if code not in (None, NO_LABEL)]
        for code, name in enumerate(self.names):
            if order.count(code) != 1:
                raise InputError(
                    f"--grades {'repeats' if code in order else 'lacks'} the class {name!r}. "
                    f"Name each of {listed(self.names, 10)} once, from the lowest to the highest."
                )
        ranks = np.array(order)
        return replace(
            self,
            classes=self.classes[ranks],
            unlabelled=NO_LABEL if self.unlabelled == NO_LABEL else order.index(self.unlabelled),
            texts=[self.texts[code] for code in ranks.tolist()] if self.texts else (),
            ranks=ranks.tolist(),
        )

    def encode(self, cells: pd.Series) -> np.ndarray:
        """Each row's class code, or -1 if it has no label or its class was left out."""
        places, texts = spellings(cells if isinstance(cells, pd.Series) else pd.Series(cells))
        return np.array([self._encode(text) for text in texts], dtype=np.int32)[places]

    def is_gap(self, text: str) -> bool:
        """Whether a cell means no label."""
        return _key(text) not in self._codes and _is_gap(text, self.missing)

    def _encode(self, text: str) -> int:
        if self.is_gap(text):
            return self.unlabelled
        code = self._find(text)
        if code is None:
            raise InputError(
                f"The label {text[:60]!r} is not among the classes that were trained on: "
                f"{listed(self.names, 10)}. Correct it, or remove its rows."
            )
        return code

    def code_of(self, text: object) -> int:
        """The code of a class that the user names."""
        code = self._find(as_text(text))
        if code is None or code == NO_LABEL:
            raise unknown_name("class", text, self.names)
        return code

    def codes_of(self, named: object) -> list[int]:
        """The codes of one class that the user names, or of a list of them."""
        return sorted(set(map(self.code_of, named if isinstance(named, list) else [named])))

    def _find(self, text: str) -> int | None:
        if _key(text) in self._codes:
            return self._codes[_key(text)]
        known = _lookup([*self.names, *self.left_out], text)
        return None if known is None else self._codes[_key(known)]

    @cached_property
    def _codes(self) -> dict[str, int]:
        left_out = dict.fromkeys(map(_key, self.left_out), NO_LABEL)
        return left_out | {_key(name): code for code, name in enumerate(self.names)}

    def to_state(self) -> dict[str, Any]:
        # A label's type may be defined in the user's script.
        pickled = base64.b64encode(pickling.dumps(self.classes)).decode() if self.texts else None
        return {
            "classes": list(self.texts) or self.classes.tolist(),
            "pickled": pickled,
            "dtype": self.classes.dtype.name,
            "left_out": list(self.left_out),
            "unlabelled": self.unlabelled,
            "missing": list(self.missing),
            "ranks": list(self.ranks),
        }

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        if state.get("pickled"):
            classes, texts = pickling.loads(base64.b64decode(state["pickled"])), state["classes"]
        else:
            classes, texts = np.array(state["classes"], dtype=state["dtype"]), ()
        plain = (state["left_out"], state["unlabelled"], state["missing"])
        return cls(classes, *plain, texts, state.get("ranks", ()))


def _key(text: str) -> str:
    """One key for all spellings of a label. Unlike a feature's levels, 01 and 1 stay apart."""
    return _POINT_ZERO.sub(r"\1", fold(text))


def _lookup(known: Sequence[str], text: str) -> str | None:
    """The known label that `text` spells, even if pandas or Excel made 1 of its 01."""
    for key in (_key, level_key):
        matches = [each for each in known if key(each) == key(text)]
        if len(matches) == 1:
            return matches[0]
    return None


def _is_gap(text: str, missing: Sequence[str]) -> bool:
    return fold(text) in GAPS or any(_key(text) == _key(value) for value in missing)


def _class_sizes(cells: pd.Series, missing: Sequence[str]) -> tuple[Counter[str], int]:
    """The rows of each class, under its commonest spelling, and the rows with no label."""
    places, texts = spellings(cells)
    check_cell_length(cells.name, max(map(len, texts)))
    counts = np.bincount(places).tolist()
    shown: dict[str, str] = {}
    sizes: Counter[str] = Counter()
    pairs = zip(texts, counts, strict=True)
    for text, count in sorted(pairs, key=lambda pair: (-pair[1], len(pair[0]), pair[0])):
        if not _is_gap(text, missing):
            sizes[shown.setdefault(_key(text), text)] += count
    return sizes, len(cells) - sizes.total()


def _check_is_categorical(target: object, sizes: Counter[str]) -> None:
    advice = "Choose a column of classes, or group its values into classes first."
    values = [parse_number(text)[0] for text in sizes]
    mostly_single = 2 * len(sizes) > sizes.total()
    fractional = all(map(math.isfinite, values)) and any(value % 1 for value in values)
    if fractional and (len(sizes) > _FEW_VALUES or mostly_single):
        raise InputError(
            f"The target {target!r} is continuous, with {len(sizes):,} different numbers. {advice}"
        )
    if len(sizes) > _FEW_VALUES and mostly_single:
        raise InputError(
            f"The target {target!r} is unique to most rows: {len(sizes):,} different values in "
            f"{sizes.total():,} rows. {advice}"
        )


def _check_no_near_twins(target: object, sizes: Counter[str]) -> None:
    """Files that are joined may spell one class in two ways, such as >50K and >50K. with a dot."""
    twins: dict[str, list[str]] = {}
    for text in sorted(sizes):
        twins.setdefault(_key(text).rstrip(_STRAY_MARKS).lstrip("'\"") or text, []).append(text)
    if pairs := [" and ".join(map(repr, each)) for each in twins.values() if len(each) > 1]:
        raise InputError(
            f"The target {target!r} has labels that differ only by a stray mark: "
            f"{'; '.join(pairs[:5])}. Spell each class in one way."
        )


def _check_sizes(cells: pd.Series, sizes: dict[str, int], cut: bool, unlabelled_rows: int) -> None:
    target = cells.name
    if len(sizes) < 2:
        found = f"only one class, {listed(list(sizes))}" if sizes else "no labels"
        if cut:
            raise InputError(f"--min-class-rows leaves the target {target!r} {found}. Lower it.")
        advice = "A search needs at least two."
        if sizes and unlabelled_rows:
            advice = "If rows with no label are the other class, name it with --unlabelled-as."
            words = [text.strip() for text in spellings(cells)[1] if fold(text) in GAPS - {""}]
            if words:
                advice = (
                    f"{words[0]!r} was read as no label. If it is a class, keep it with "
                    f"--unlabelled-as {words[0]!r}."
                )
        raise InputError(f"The target {target!r} has {found}. {advice}")
    if len(sizes) > MAX_CLASSES:
        raise InputError(
            f"The target {target!r} has {len(sizes):,} classes, and the limit is {MAX_CLASSES:,}. "
            "If it is not continuous, leave out the smallest with --min-class-rows."
        )
    if single := sorted(text for text, size in sizes.items() if size == 1):
        subject = "The class {} has" if len(single) == 1 else "The classes {} each have"
        numeric = all(math.isfinite(parse_number(text)[0]) for text in sizes)
        doubt = f" Is {target!r} continuous?" if numeric and len(sizes) > _FEW_VALUES else ""
        raise InputError(
            f"{subject.format(listed(single))} only 1 row, too few to both learn and score."
            f"{doubt} Add rows, or leave such classes out with --min-class-rows 2."
        )

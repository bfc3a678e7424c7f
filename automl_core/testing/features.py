"""The checks of features. Most of them look for a label where it must not be."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from automl_core.components.transformers import build_step
from automl_core.errors import SkipTrial, describe
from automl_core.features import Features
from automl_core.interfaces.feature_steps import NewColumns
from automl_core.interfaces.texts import Texts
from automl_core.learning import Context, Rows
from automl_core.prediction.added import FittedStep
from automl_core.specs import FeatureSpec
from automl_core.testing.failure import CheckFailed, fails_at, require
from automl_core.testing.samples import points_of

_ROWS, _SHOPS = 360, 12
_SECONDS_PER_POINT = 5.0
_TOLERANCE = 2e-3
_WORDS = ("late", "parcel", "refund", "thanks", "broken", "invoice", "déjà", "好", "again")


def plain_rows(seed: int = 0, n_classes: int = 2) -> Rows:
    """Classes that hang on a ratio, a shop and a word, so that any feature finds something."""
    rng = np.random.default_rng(seed)
    numbers = np.exp(rng.normal(size=(_ROWS, 3)))
    shop, words = rng.integers(_SHOPS, size=_ROWS), rng.choice(_WORDS, (_ROWS, 4))
    risk = np.log(numbers[:, 0] / numbers[:, 1]) + 2 * (shop % 2) + 2 * (words == "refund").any(1)
    risk += rng.normal(size=_ROWS) / 2
    y = np.searchsorted(np.quantile(risk, [0.7, 0.9][: n_classes - 1]), risk)
    native = np.column_stack([numbers, shop]).astype(np.float32)
    native[:, 2:][rng.random((_ROWS, 2)) < 0.1] = np.nan
    notes = [f"{' '.join(own)} order{row}" if row % 20 else "" for row, own in enumerate(words)]
    X = Features.fit(native, (0, 0, 0, _SHOPS))
    return Rows(replace(X, texts={"note": Texts.of(notes)}), y)


def _copied_rows() -> Rows:
    """As over-sampling leaves them."""
    rows = replace(plain_rows(), unit=np.arange(_ROWS))
    return rows.take(np.tile(np.arange(_ROWS // 3), 3))


def _grouped_rows() -> Rows:
    """A group's rows are alike, as one patient's visits are, but have their own labels."""
    rows, unit = plain_rows(), np.arange(_ROWS) // 4
    return replace(rows, X=rows.X.take(4 * unit), unit=unit)


def _ordered_rows() -> Rows:
    day = np.arange(_ROWS) // 6
    rows = plain_rows()
    X = rows.X.take(np.where(day % 2, np.arange(_ROWS) - 6, np.arange(_ROWS)))  # As the day before.
    return replace(rows, X=X, period=day, time=day.astype(float), gap=5.0)


@dataclass(frozen=True)
class Subject:
    spec: FeatureSpec

    @cached_property
    def points(self) -> list[dict[str, Any]]:
        return points_of(self.spec, rows=_ROWS, columns=4, rarest=30)

    @cached_property
    def rows(self) -> Rows:
        return plain_rows()

    @cached_property
    def first(self) -> NewColumns:
        try:
            return self.fit(self.rows)
        except SkipTrial as error:
            raise CheckFailed(
                f"Its first start must suit a plain table, but was skipped: {describe(error)}"
            ) from error

    def fit(
        self, rows: Rows, params: dict[str, Any] | None = None, seconds: float | None = None
    ) -> NewColumns:
        step = build_step(self.spec, self.points[0] if params is None else params)
        deadline = None if seconds is None else time.monotonic() + seconds
        return step.fit_columns(rows, Context(n_classes=int(rows.y.max()) + 1, deadline=deadline))


def fits_across_its_space(subject: Subject) -> None:
    for place, params in enumerate(subject.points):
        with fails_at(params):
            new = subject.fit(plain_rows(n_classes=2 + place % 2), params, _SECONDS_PER_POINT)
            _require_shapes(new)


def has_a_column_for_each_name(subject: Subject) -> None:
    _require_shapes(subject.first)


def _require_shapes(new: NewColumns) -> None:
    shape = (_ROWS, len(new.names))
    for source, columns in (("train", new.train), ("columns", new.maker.columns(plain_rows(1).X))):
        require(
            isinstance(columns, np.ndarray) and columns.shape == shape,
            f"{source} must give an array of shape {shape}, not {np.shape(columns)}: "
            "a row for each row, and a column for each name.",
        )


def a_row_ignores_its_batch(subject: Subject) -> None:
    maker, X = subject.first.maker, plain_rows(1).X
    alone = np.concatenate([maker.columns(X.take(np.array([row]))) for row in range(5)])
    require(
        _same(alone, maker.columns(X)[:5]),
        "A row alone gets other columns than in a batch. Use only what was stored in training.",
    )


def a_seed_repeats(subject: Subject) -> None:
    require(
        _same(subject.first.train, subject.fit(plain_rows()).train),
        "Two fits with one seed differ. Draw every random number from context.seed, or take a "
        "scikit-learn parameter random_state=None, which the search fills in.",
    )


def inputs_are_unchanged(subject: Subject) -> None:
    subject.first.maker.columns(subject.rows.X)
    used, fresh = ((r.X.native, r.X.dense, r.y) for r in (subject.rows, plain_rows()))
    require(
        all(map(_same, used, fresh, strict=True)),
        "It changed the rows that it was handed, which other trials share. Work on a copy.",
    )


def survives_saving(subject: Subject) -> None:
    fitted = FittedStep.of(subject.first)
    try:
        again = FittedStep.from_stored(fitted.to_stored()).apply(plain_rows(1).X)
    except Exception as error:
        raise CheckFailed(
            f"The maker cannot be saved and loaded ({describe(error)}). Keep arrays and plain data "
            "in it, not open files, locks or generators."
        ) from error
    require(
        _same(again.native, fitted.apply(plain_rows(1).X).native),
        "The maker answers differently once saved and loaded. Pickle all of its state.",
    )


def hides_a_rows_own_label(subject: Subject) -> None:
    _require_blind(subject, plain_rows(), lambda row: np.arange(_ROWS) == row, "its own label")


def hides_the_labels_of_copies(subject: Subject) -> None:
    rows = _copied_rows()
    _require_blind(subject, rows, _in_unit_of(rows), "the labels of its over-sampled copies")


def hides_the_labels_of_a_group(subject: Subject) -> None:
    rows = _grouped_rows()
    _require_blind(subject, rows, _in_unit_of(rows), "the labels of its group")


def hides_later_and_recent_labels(subject: Subject) -> None:
    rows = _ordered_rows()
    times = np.asarray(rows.time)

    def unknown(row: int) -> np.ndarray:
        """A part of those not known in time, so that enough is left to choose the same columns."""
        nearby = np.abs(times - times[row]) <= rows.gap
        return nearby & (np.arange(_ROWS) % 3 == row % 3) | (np.arange(_ROWS) >= _ROWS - 6)

    _require_blind(subject, rows, unknown, "labels that were not yet known under --order")


def _in_unit_of(rows: Rows) -> Callable[[int], np.ndarray]:
    unit = np.asarray(rows.unit)
    return lambda row: unit == unit[row]


def _require_blind(
    subject: Subject, rows: Rows, secret: Callable[[int], np.ndarray], what: str
) -> None:
    """Turn over the labels that a row must not see, and see that its columns stay the same."""
    try:
        before = subject.fit(rows)
    except SkipTrial:
        return
    for row in (187, 222, 307):
        after = subject.fit(replace(rows, y=np.where(secret(row), 1 - rows.y, rows.y)))
        # Which columns are chosen may depend on all labels, as any model's splits do.
        for name in set(before.names) & set(after.names):
            require(
                _same(*(new.train[row, new.names.index(name)] for new in (before, after))),
                f"A training row's column {name!r} changes with {what}, so it would look better "
                "in training than on new rows. Fill `train` block by block, from InnerFolds.",
            )


def _same(first: np.ndarray, second: np.ndarray) -> bool:
    alike = np.shape(first) == np.shape(second)
    return alike and np.allclose(first, second, rtol=1e-4, atol=_TOLERANCE, equal_nan=True)


FEATURE_CHECKS = (
    fits_across_its_space,
    has_a_column_for_each_name,
    a_row_ignores_its_batch,
    a_seed_repeats,
    inputs_are_unchanged,
    survives_saving,
    hides_a_rows_own_label,
    hides_the_labels_of_copies,
    hides_the_labels_of_a_group,
    hides_later_and_recent_labels,
)

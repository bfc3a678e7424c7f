"""imbalanced-learn's samplers, with a degree of balance that suits any number of classes."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from imblearn.over_sampling import ADASYN, SMOTE, BorderlineSMOTE, RandomOverSampler
from imblearn.under_sampling import (
    EditedNearestNeighbours,
    NearMiss,
    RandomUnderSampler,
    TomekLinks,
)
from sklearn.base import BaseEstimator

from automl_plugins.samplers.sizes import class_sizes, grown_sizes, shrunk_sizes

type Table = tuple[np.ndarray, np.ndarray]

# ADASYN calls it an error when each row's share of a small gap rounds down to nothing, and when a
# class lies so far from the others that none of its rows is hard. That class is left as it is.
_NOTHING_TO_ADD = ("No samples will be generated", "Not any neig")


class _Resampler(BaseEstimator):
    """Calls `resample(X, y, rng)`, which fits its settings to the fold's own class sizes."""

    def __init__(self, resample: Callable[..., Table], random_state: int | None = None) -> None:
        self.resample = resample
        self.random_state = random_state

    def fit_resample(self, X: np.ndarray, y: np.ndarray) -> Table:
        return self.resample(X, y, np.random.RandomState(self.random_state))


def random_under(balance: float = 1.0) -> RandomUnderSampler:
    return RandomUnderSampler(sampling_strategy=partial(shrunk_sizes, balance=balance))


def random_over(balance: float = 1.0) -> RandomOverSampler:
    return RandomOverSampler(sampling_strategy=partial(grown_sizes, balance=balance))


def smote(balance: float = 1.0, neighbours: int = 5) -> _Resampler:
    return _synthesis(lambda k, rows: SMOTE(k_neighbors=k), balance, neighbours)


def borderline_smote(
    balance: float = 1.0,
    neighbours: int = 5,
    border_neighbours: int = 10,
    kind: str = "borderline-1",
) -> _Resampler:
    def method(k: int, rows: int) -> BorderlineSMOTE:
        m = min(border_neighbours, rows - 1)
        return BorderlineSMOTE(k_neighbors=k, m_neighbors=m, kind=kind)

    return _synthesis(method, balance, neighbours)


def adasyn(balance: float = 1.0, neighbours: int = 5) -> _Resampler:
    return _synthesis(lambda k, rows: ADASYN(n_neighbors=k), balance, neighbours)


def smote_enn(
    balance: float = 1.0, neighbours: int = 5, voters: int = 3, agreement: str = "all"
) -> _Resampler:
    def resample(X: np.ndarray, y: np.ndarray, rng: np.random.RandomState) -> Table:
        X, y = smote(balance, neighbours).resample(X, y, rng)
        editor = EditedNearestNeighbours(
            sampling_strategy="all", n_neighbors=min(voters, len(y) - 1), kind_sel=agreement
        )
        return _cleaned(editor, X, y)

    return _Resampler(resample)


def tomek(classes: str = "not minority") -> _Resampler:
    return _Resampler(lambda X, y, rng: _cleaned(TomekLinks(sampling_strategy=classes), X, y))


def near_miss(balance: float = 1.0, neighbours: int = 3, version: int = 1) -> _Resampler:
    def resample(X: np.ndarray, y: np.ndarray, rng: np.random.RandomState) -> Table:
        sizes = class_sizes(y)
        k = min(neighbours, *sizes.values())
        wanted = {c: size for c, size in shrunk_sizes(y, balance).items() if size < sizes[c]}
        picker = NearMiss(
            sampling_strategy=wanted, version=version, n_neighbors=k, n_neighbors_ver3=k
        )
        return picker.fit_resample(X, y)

    return _Resampler(resample)


def _cleaned(cleaner: Any, X: np.ndarray, y: np.ndarray) -> Table:
    """A class that would lose every row keeps them all."""
    _, left = cleaner.fit_resample(X, y)
    kept = ~np.isin(y, left)
    kept[cleaner.sample_indices_] = True
    return X[kept], y[kept]


def _synthesis(method: Callable[[int, int], Any], balance: float, neighbours: int) -> _Resampler:
    """Grows one class at a time, so that a tiny one does not limit the others' neighbours.

    `method(k, rows)` makes the over-sampler for k neighbours, in a table of so many rows.
    """

    def resample(X: np.ndarray, y: np.ndarray, rng: np.random.RandomState) -> Table:
        sizes, tables = class_sizes(y), [(X, y)]
        for label, wanted in grown_sizes(y, balance).items():
            if wanted > sizes[label]:
                k = min(neighbours, sizes[label] - 1)
                grower = method(k, len(y)) if k else RandomOverSampler()
                grower.set_params(sampling_strategy={label: wanted}, random_state=rng)
                tables.append(_new_rows(grower, X, y))
        return np.concatenate([X for X, _ in tables]), np.concatenate([y for _, y in tables])

    return _Resampler(resample)


def _new_rows(grower: Any, X: np.ndarray, y: np.ndarray) -> Table:
    try:
        grown_X, grown_y = grower.fit_resample(X, y)
    except (ValueError, RuntimeError) as error:
        if not str(error).startswith(_NOTHING_TO_ADD):
            raise
        grown_X, grown_y = X, y
    return grown_X[len(y) :], grown_y[len(y) :]

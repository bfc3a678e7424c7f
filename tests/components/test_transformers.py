"""Any scikit-learn transformer is a feature, and the checks catch one that leaks."""

from dataclasses import dataclass

import numpy as np
import pytest
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_extraction.text import HashingVectorizer, TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import TargetEncoder

from automl_core import AutoMLClassifier, FeatureSpec, InnerFolds, Int, NewColumns, SearchError
from automl_core.testing import CheckFailed, checks_for, parametrize_with_checks
from tests.tables import messages

QUICK = {"models": ["logistic"], "samplers": ["none"], "n_trials": 1}
TOPICS = FeatureSpec(
    name="topics",
    target=lambda: make_pipeline(TfidfVectorizer(min_df=2), TruncatedSVD(8)),
    input="text",
)


@parametrize_with_checks(
    [
        FeatureSpec(name="pca", target=PCA, space={"n_components": Int(1, 3)}),
        FeatureSpec(name="lda", target=LinearDiscriminantAnalysis),
        FeatureSpec(name="rates", target=TargetEncoder, input="native"),
        TOPICS,
    ]
)
def test_transformers_conform(check):
    check()


def test_a_text_transformer_is_saved_in_the_pipeline():
    table, fresh = messages(), messages(seed=1)
    spec = FeatureSpec(
        name="spam",
        target=lambda: TfidfVectorizer(vocabulary=["lottery", "prize", "winner"]),
        input="text",
    )
    search = AutoMLClassifier(plugins=[spec], features=["spam"], **QUICK)
    search.fit(table[["message"]], table["label"])
    assert search.pipeline_.score(fresh, fresh["label"]) > 0.98


def test_a_million_columns_are_declined():
    table, spec = messages(), FeatureSpec(name="hashed", target=HashingVectorizer, input="text")
    with pytest.raises(SearchError, match="TruncatedSVD"):
        AutoMLClassifier(plugins=[spec], features=["hashed"], **QUICK).fit(
            table[["message"]], table["label"]
        )


@dataclass
class ShopRate:
    """Each shop's share of class 1 among the rows that `teachers(rows)` allows each row."""

    teachers: object
    rates: object = None

    def fit_columns(self, rows, context):
        shop = np.nan_to_num(rows.X.native[:, 3]).astype(int)
        allowed = self.teachers(rows) & (shop == shop[:, None])
        train = allowed @ rows.y / (allowed.sum(axis=1) + 1)
        self.rates = np.bincount(shop, rows.y) / (np.bincount(shop) + 1)
        return NewColumns(self, train[:, None], ["rate"])

    def columns(self, X):
        return self.rates[np.nan_to_num(X.native[:, 3:]).astype(int)]


def inner(rows):
    folds = InnerFolds.of(rows, 4)
    return folds.teachers[folds.block]


def other_units(rows):
    unit = np.arange(len(rows)) if rows.unit is None else rows.unit
    return unit != unit[:, None]


def earlier(rows):
    return other_units(rows) if rows.time is None else rows.time < rows.time[:, None]


@pytest.mark.parametrize(
    ("teachers", "caught"),
    [
        (inner, set()),
        (earlier, {"hides_later_and_recent_labels"}),
        (other_units, {"hides_later_and_recent_labels"}),
        (
            lambda rows: inner(rows) if rows.unit is None else ~np.eye(len(rows), dtype=bool),
            {"hides_the_labels_of_copies", "hides_the_labels_of_a_group"},
        ),
        (
            lambda rows: inner(rows) | np.eye(len(rows), dtype=bool),
            {
                "hides_a_rows_own_label",
                "hides_the_labels_of_copies",
                "hides_the_labels_of_a_group",
                "hides_later_and_recent_labels",
            },
        ),
    ],
)
def test_the_checks_catch_each_leak(teachers, caught):
    failed = set()
    for check in checks_for(FeatureSpec(name="rate", target=lambda: ShopRate(teachers))):
        try:
            check()
        except CheckFailed:
            failed.add(check.name)
    assert failed == caught

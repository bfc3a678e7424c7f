import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from imblearn.metrics import geometric_mean_score
from sklearn import metrics

from automl_core import MetricSpec
from automl_core.components.registry import Registry
from automl_core.components.scoring import Metric, Predictions, score

SPECS = Registry.discover().all(MetricSpec)


def reference(name, rows, positive):
    y, decided, proba, weight = rows.y, rows.decided, rows.proba, {"sample_weight": rows.weight}
    binary = proba.shape[1] == 2
    average = {"average": "binary", "pos_label": positive} if binary else {"average": "macro"}
    classes = [positive] if binary else range(proba.shape[1])

    def against_rest(function):
        return np.mean([function(y == c, proba[:, c], **weight) for c in classes])

    return {
        "gmean": lambda: geometric_mean_score(y, decided, **weight),
        "gmean_ovr": lambda: np.mean(
            [geometric_mean_score(y == c, decided == c, **weight) for c in range(proba.shape[1])]
        ),
        "f1": lambda: metrics.f1_score(y, decided, **average, **weight),
        "auc": lambda: against_rest(metrics.roc_auc_score),
        "map": lambda: against_rest(metrics.average_precision_score),
        "accuracy": lambda: metrics.accuracy_score(y, decided, **weight),
        "balanced_accuracy": lambda: metrics.balanced_accuracy_score(y, decided, **weight),
        "mcc": lambda: metrics.matthews_corrcoef(y, decided, **weight),
        "kappa": lambda: metrics.cohen_kappa_score(y, decided, weights="quadratic", **weight),
        "precision": lambda: metrics.precision_score(
            y, decided, zero_division=0, **average, **weight
        ),
        "recall": lambda: metrics.recall_score(y, decided, **average, **weight),
        "specificity": lambda: np.mean(
            [metrics.recall_score(y != c, decided != c, **weight) for c in classes]
        ),
        "log_loss": lambda: metrics.log_loss(y, proba, **weight),
        "brier": lambda: against_rest(metrics.brier_score_loss),
    }[name]()


@st.composite
def predictions(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32 - 1)))
    classes, extra = draw(st.integers(2, 5)), draw(st.integers(0, 40))
    y = np.append(np.arange(classes), rng.integers(classes, size=extra))
    coarse = rng.integers(1, draw(st.sampled_from([2, 4, 1000])), (len(y), classes))  # Ties.
    weight = rng.uniform(0.1, 3, len(y)) if draw(st.booleans()) else np.ones(len(y))
    decided = rng.integers(draw(st.integers(1, classes)), size=len(y))
    return Predictions(y, coarse / coarse.sum(axis=1, keepdims=True), decided, weight)


@pytest.mark.parametrize("name", [name for name in SPECS if "automl_plugins" in SPECS[name].target])
@given(rows=predictions(), positive=st.integers(0, 1))
def test_agrees_with_the_reference_libraries(name, rows, positive):
    expected = reference(name, rows, positive)
    assert Metric(SPECS[name], positive)(rows) == pytest.approx(expected, abs=1e-6)


@given(rows=predictions())
def test_a_label_function_that_takes_no_weights_still_follows_them(rows):
    spec = MetricSpec(
        name="hit", target=lambda y, p: np.mean(y == p), takes="labels", maximize=True
    )
    whole = Predictions(rows.y, rows.proba, rows.decided, np.ceil(rows.weight))
    expected = np.average(rows.y == rows.decided, weights=whole.weight)
    assert Metric(spec)(whole) == pytest.approx(expected)
    assert Metric(spec).of_confusion(whole.confusion) == pytest.approx(expected)


def test_a_metric_of_one_class_is_missing_rather_than_zero():
    rows = Predictions(np.zeros(4, int), np.full((4, 2), 0.5), np.zeros(4, int), np.ones(4))
    scores = score([Metric(SPECS[name]) for name in ("auc", "gmean", "accuracy")], rows)
    assert scores.values == {"accuracy": 1.0}
    assert "only one class" in scores.reasons["auc"]
    assert "only one class" in scores.reasons["gmean"]

import io
import pickle
import subprocess
import sys
from dataclasses import replace
from itertools import count

import numpy as np
import pytest
import torch
from sklearn.metrics import log_loss, roc_auc_score

from automl_core import Context, Features, Fold, InputError, Rows, SkipTrial
from automl_plugins.networks.learners import LLT, MLP, Auditor, ResNet, TabNet

TWO = Context(n_classes=2)
every_network = pytest.mark.parametrize("network", [MLP, ResNet, TabNet, LLT, Auditor])


def predictions(learner, folds, context=TWO):
    predictors = learner.fit_folds(folds, context)
    return [each.predict_proba(fold.train.X) for each, fold in zip(predictors, folds, strict=True)]


@pytest.fixture(scope="module", params=[MLP, ResNet, TabNet, LLT, Auditor])
def fitted(request, folds):
    return request.param(epochs=8).fit_folds(folds, TWO)


def test_every_fold_learns(fitted, folds, make_rows):
    new = make_rows(seed=9)
    for predictor, fold in zip(fitted, folds, strict=True):
        proba = predictor.predict_proba(fold.train.X.like(new.X.native))
        np.testing.assert_allclose(proba.sum(axis=1), 1)
        assert roc_auc_score(new.y, proba[:, 1]) > 0.9


def test_a_prediction_does_not_depend_on_its_batch(fitted, folds):
    X = folds[0].train.X
    together = fitted[0].predict_proba(X.take(np.arange(1200) % len(X)))
    for row in (0, 7, 600, 1199):
        alone = fitted[0].predict_proba(X.take(np.array([row % len(X)])))
        np.testing.assert_allclose(alone[0], together[row], atol=1e-12)
    assert fitted[0].predict_proba(X.take(slice(0))).shape == (0, 2)


def test_extreme_cells_give_finite_probabilities(fitted, folds):
    native = np.array([[np.inf, -1e30, np.nan, 0, 77]], dtype=np.float32)
    assert np.isfinite(fitted[0].predict_proba(folds[0].train.X.like(native))).all()


def test_a_used_predictor_pickles_as_plain_arrays(fitted, folds):
    modules = set()

    class Spy(pickle.Unpickler):
        def find_class(self, module, name):
            modules.add(module.partition(".")[0])
            return super().find_class(module, name)

    before = fitted[1].predict_proba(folds[1].watch.X)
    loaded = Spy(io.BytesIO(pickle.dumps(fitted[1]))).load()
    assert modules == {"automl_plugins", "numpy"}
    np.testing.assert_array_equal(loaded.predict_proba(folds[1].watch.X), before)


def test_folds_keep_one_epoch_and_the_weights_of_its_loss(fitted, folds):
    mean_losses = np.mean([each.curves[:, 1] for each in fitted], axis=0)
    for predictor, fold in zip(fitted, folds, strict=True):
        assert mean_losses[predictor.best_epoch - 1] == pytest.approx(mean_losses.min(), rel=1e-3)
        watch = fold.matched_watch(2)
        loss = log_loss(watch.y, predictor.predict_proba(watch.X), sample_weight=watch.weight)
        assert loss == pytest.approx(predictor.curves[predictor.best_epoch - 1, 1], rel=1e-3)


def test_panels_are_labelled_matrices(fitted, folds):
    panels = fitted[0].panels(folds[0].watch, ["ok", "odd"])
    titles = {
        "steps": ["Mask of step 1", "Mask of step 2", "Mask of step 3", "Mask importance"],
        "auditor": ["Spatial attention"],
    }
    expected = ["Training curves", *titles.get(fitted[0].architecture, [])]
    assert [panel.title for panel in panels] == expected
    for panel in panels:
        assert np.shape(panel.values) == (len(panel.rows), len(panel.columns))
        if panel.kind == "heatmap":
            assert panel.rows == ["ok"] * 25 + ["odd"] * 25
            assert tuple(panel.columns) == folds[0].watch.X.names


@every_network
def test_the_seed_decides_the_result_and_torch_is_left_alone(network, folds):
    state, threads = torch.get_rng_state(), torch.get_num_threads()
    first = predictions(network(epochs=1), folds)
    with torch.no_grad():
        again = predictions(network(epochs=1), folds, replace(TWO, deadline=1e12))
    other = predictions(network(epochs=1), folds, replace(TWO, seed=1))
    np.testing.assert_array_equal(first[0], again[0])
    assert not np.allclose(first[0], other[0])
    assert torch.equal(state, torch.get_rng_state())
    assert torch.get_num_threads() == threads


@pytest.mark.parametrize("learner", [ResNet(), LLT(), Auditor(dynamic_scale=False)])
def test_a_fold_learns_nothing_from_other_folds_or_from_watch_rows(learner, folds):
    def spoiled(rows):
        return replace(rows, X=rows.X.like(rows.X.native[::-1]), y=1 - rows.y)

    learner = replace(learner, epochs=1)
    others = [Fold(folds[0].train, spoiled(folds[0].watch)), Fold(spoiled(folds[1].train))]
    np.testing.assert_allclose(
        predictions(learner, folds)[0], predictions(learner, others)[0], atol=1e-5
    )


def test_weights_decide_between_contradicting_rows(make_rows):
    X = make_rows(200).X.take(np.arange(400) % 200)
    y = np.arange(400) // 200
    high = X.native[:, 1] > 0
    rows = Rows(X, y, weight=np.where(y == high, 900.0, 100.0))
    (proba,) = predictions(ResNet(epochs=10), [Fold(rows)])
    assert proba[high, 1].mean() == pytest.approx(0.9, abs=0.08)
    assert proba[~high, 1].mean() == pytest.approx(0.1, abs=0.08)


def test_patience_stops_training_on_noise(folds):
    noise = [replace(f, train=replace(f.train, y=np.roll(f.train.y, 1))) for f in folds]
    predictor, _ = MLP(epochs=100, patience=2).fit_folds(noise, TWO)
    assert len(predictor.curves) == predictor.best_epoch + 2 < 100


def test_a_deadline_inside_the_first_epoch_leaves_a_useful_model(make_rows, monkeypatch):
    rows = make_rows(20_000)
    ticks = count()
    monkeypatch.setattr(Context, "seconds_left", property(lambda _: 120 - next(ticks)))
    (predictor,) = ResNet(batch_size=32).fit_folds([Fold(rows.take(slice(1000, None)))], TWO)
    assert next(ticks) < 130  # A whole epoch would read the clock a thousand times.
    assert roc_auc_score(rows.y[:1000], predictor.predict_proba(rows.X)[:1000, 1]) > 0.95


@every_network
def test_a_deadline_that_has_passed_still_gives_predictors(network, folds):
    predictor, _ = network().fit_folds(folds, replace(TWO, deadline=0.0))
    assert len(predictor.curves) == 1
    assert np.isfinite(predictor.predict_proba(folds[0].watch.X)).all()


@every_network
def test_a_handful_of_rows_that_lack_a_class(network):
    X = Features.fit(np.array([[0.0], [1.0], [2.0]]))
    rows = Rows(X, np.array([0, 2, 2]))
    few = [Fold(rows, Rows(X, np.arange(3))), Fold(rows.take(slice(1)), rows)]
    for proba in predictions(network(epochs=2), few, Context(n_classes=3)):
        np.testing.assert_allclose(proba.sum(axis=1), 1)
        assert proba[:, 1].max() < 0.05


@every_network
def test_thousands_of_columns_that_differ_between_folds(network, make_rows):
    wide = [Fold(make_rows(30, n_numbers=n_numbers)) for n_numbers in (2000, 1500)]
    predictor = network(epochs=1).fit_folds(wide, TWO)[1]
    assert np.isfinite(predictor.predict_proba(wide[1].train.X)).all()
    assert all(len(panel.columns) <= 60 for panel in predictor.panels(wide[1].train, "ab"))


@pytest.mark.parametrize(
    "choice",
    [
        *({"optimiser": name} for name in ("adam", "sgd", "adagrad", "adadelta")),
        *({"schedule": name} for name in ("constant", "one_cycle")),
        *({"activation": name} for name in ("silu", "tanh", "sigmoid")),
        {"block": "II"},
        {"shortcut": False},
        {"dropout": 0.5},
        {"n_bins": 0},
        {"sparsity": 0},
        {"averaging": 0},
    ],
    ids=str,
)
def test_each_choice_changes_the_residual_network_and_learns(choice, folds):
    usual, changed = (predictions(ResNet(epochs=5, **c), folds[:1])[0] for c in ({}, choice))
    assert not np.allclose(usual, changed)
    assert roc_auc_score(folds[0].train.y, changed[:, 1]) > 0.9


@pytest.mark.parametrize(
    ("learner", "message"),
    [
        (ResNet(optimiser="lion"), "optimiser must be one of adamw, adam, sgd"),
        (ResNet(width=2.5), "width must be a whole number of at least 1, not 2.5"),
        (MLP(dropout=1), "dropout must be a number from 0 to 0.95"),
        (LLT(attention="no"), "attention must be true or false"),
    ],
)
def test_bad_settings_are_refused(learner, message, folds):
    with pytest.raises(InputError, match=message):
        learner.fit_folds(folds, TWO)


@pytest.mark.parametrize(("device", "message"), [("cuda", "no CUDA"), ("tpu", "Choose from")])
def test_a_missing_device_is_refused(device, message, folds, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(InputError, match=message):
        MLP().fit_folds(folds, replace(TWO, device=device))


def test_divergence_is_reported(folds):
    with pytest.raises(SkipTrial, match="diverged"):
        TabNet(optimiser="sgd", learning_rate=1e30).fit_folds(folds, TWO)


def test_only_what_is_needed_is_imported():
    script = """
import sys, numpy as np
import automl_plugins.networks.predictor
assert "torch" not in sys.modules
from automl_core import Context, Features, Fold, Rows
from automl_plugins.networks.learners import ResNet
rows = Rows(Features.fit(np.eye(4)), np.arange(4) % 2)
ResNet(epochs=1).fit_folds([Fold(rows)], Context(n_classes=2))[0].predict_proba(rows.X)
assert not {"sklearn", "pandas", "torch._dynamo"} & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_an_unwatched_fold_stops_with_the_watched_ones(folds):
    learner = MLP(epochs=500, patience=2, schedule="constant")
    watched, unwatched = learner.fit_folds([folds[0], Fold(folds[1].train)], TWO)
    assert unwatched.best_epoch == watched.best_epoch < 100

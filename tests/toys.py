"""A plugin of components that need only NumPy, so that a search starts in a moment."""

import os
import time
from dataclasses import dataclass, replace

import numpy as np

from automl_core import Float, MetricSpec, ModelSpec, SamplerSpec, hookimpl


@dataclass
class Centres:
    centres: np.ndarray
    log_priors: np.ndarray
    sharpness: float

    def predict_proba(self, X):
        distances = ((X.dense[:, None] - self.centres) ** 2).sum(axis=2)
        logits = self.log_priors - self.sharpness * (distances - distances.min(axis=1)[:, None])
        return np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)


@dataclass
class Centroid:
    sharpness: float = 0.5
    pause: float = 0.0

    def fit_folds(self, folds, context):
        time.sleep(self.pause)
        return [self.fit_rows(fold.train, context.n_classes) for fold in folds]

    def fit_rows(self, rows, n_classes):
        weight = np.ones(len(rows)) if rows.weight is None else rows.weight
        members = (rows.y == np.arange(n_classes)[:, None]) * weight
        totals = members.sum(axis=1) + 1e-9
        return Centres(members @ rows.X.dense / totals[:, None], np.log(totals), self.sharpness)


@dataclass
class Remembered:
    dense: np.ndarray
    classes: np.ndarray

    def predict_proba(self, X):
        nearest = ((X.dense[:, None] - self.dense) ** 2).sum(axis=2).argmin(axis=1)
        return self.classes[nearest]


class Parrot:
    """Repeats the nearest training row's label, so any leak makes it look perfect."""

    def fit_folds(self, folds, context):
        return [Remembered(f.train.X.dense, np.eye(context.n_classes)[f.train.y]) for f in folds]


class Hangs:
    def fit_folds(self, folds, context):
        time.sleep(3600)


class Dies:
    def fit_folds(self, folds, context):
        os._exit(7)


class Raises:
    def fit_folds(self, folds, context):
        print("a model's own chatter must not reach the pipe")
        raise RuntimeError("no convergence")


@dataclass
class Relabelled:
    learner: object
    share: float

    def fit_folds(self, folds, context):
        rng = np.random.default_rng(0)

        def spoil(rows):
            spoilt = rng.random(len(rows)) < self.share
            return replace(rows, y=np.where(spoilt, rng.permutation(rows.y), rows.y))

        return self.learner.fit_folds([replace(f, train=spoil(f.train)) for f in folds], context)


@dataclass
class Spoiler:
    """Scrambles more labels the further `dial` is from `best`, and at least `least` of them."""

    dial: float
    best: float
    least: float

    def wrap(self, learner):
        return Relabelled(learner, min(1.0, self.least + 3 * abs(self.dial - self.best)))


def undefined(y_true, y_pred):
    raise ZeroDivisionError("nothing to count")


def error_rate(y_true, y_pred):
    return np.mean(y_true != y_pred)


def spoiler(name, least):
    def target(dial):
        return Spoiler(dial, best=0.85, least=least)

    return SamplerSpec(name=name, target=target, space={"dial": Float(0, 1, default=0.1)})


@hookimpl
def automl_models():
    return [
        ModelSpec(name="centroid", target=Centroid, space={"sharpness": Float(0.05, 2, log=True)}),
        ModelSpec(name="prior", target=lambda: Centroid(sharpness=0)),
        ModelSpec(name="slow", target=lambda: Centroid(pause=0.15)),
        ModelSpec(name="parrot", target="toys:Parrot"),
        ModelSpec(name="memory", target=Parrot, memorises=True),
        ModelSpec(name="hangs", target=Hangs),
        ModelSpec(name="dies", target=Dies),
        ModelSpec(name="raises", target=Raises),
    ]


@hookimpl
def automl_samplers():
    return [spoiler("poor", 0.9), spoiler("worse", 1.0), spoiler("planted", 0.0)]


@hookimpl
def automl_metrics():
    return [
        MetricSpec(name="undefined", target=undefined, takes="labels", maximize=True),
        MetricSpec(name="error_rate", target=error_rate, takes="labels", maximize=False),
    ]

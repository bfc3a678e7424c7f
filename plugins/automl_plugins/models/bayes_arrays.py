"""A fitted naive Bayes model as plain arrays, which predict without scikit-learn."""

from dataclasses import dataclass

import numpy as np

from automl_core import Features
from automl_plugins.models.logits import probabilities


@dataclass(frozen=True, eq=False)
class ClassGaussians:
    """A row of `means` and of `variances` for each of `classes`, over the dense columns."""

    means: np.ndarray
    variances: np.ndarray
    priors: np.ndarray
    classes: np.ndarray
    n_classes: int

    def predict_proba(self, X: Features) -> np.ndarray:
        scores = np.full((len(X), self.n_classes), -np.inf)
        offsets = np.log(self.priors) - 0.5 * np.log(self.variances).sum(axis=1)
        for place, label in enumerate(self.classes):
            squares = np.square(X.dense - self.means[place])
            scores[:, label] = offsets[place] - squares @ (0.5 / self.variances[place])
        return probabilities(scores)

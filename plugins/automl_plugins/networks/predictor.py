"""A trained network, as arrays and settings. Only using one imports torch, and not an MLP."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from automl_core import Features, Panel, Rows
from automl_plugins.models.logits import probabilities
from automl_plugins.networks.panels import curve_panel, map_panels, rows_to_show
from automl_plugins.networks.perceptron_arrays import PerceptronArrays

if TYPE_CHECKING:
    from torch import nn

    from automl_plugins.networks.layers import Output

# Small enough for the processor's cache, and it bounds memory on any number of rows.
_BATCH_ROWS = 512


@dataclass(frozen=True, eq=False, kw_only=True)
class FittedNetwork:
    """One fold's network. It predicts on the CPU, wherever it was trained.

    `curves` has a row per epoch: the training loss, then the watch loss if there was one.
    """

    architecture: str
    settings: dict[str, Any]
    sources: np.ndarray
    n_columns: int
    n_numbers: int
    n_classes: int
    weights: dict[str, np.ndarray]
    curves: np.ndarray
    best_epoch: int

    def predict_proba(self, X: Features) -> np.ndarray:
        if self.architecture == "perceptron":
            logits = np.hstack([self._perceptron.logits(x) for x in self._batches(X)]).T
        else:
            logits = np.hstack([output.logits[0].numpy() for output in self._run(X)]).T
        return probabilities(logits)

    def inspect(self, X: Features) -> dict[str, np.ndarray]:
        """What the network looked at, with a first axis of rows.

        TabNet and LLT give `masks` (rows, steps, columns) and `importance` (rows, columns), which
        sum to one over columns. The auditor gives `attention` (rows, columns) and `channels`,
        unless those parts are switched off.
        """
        batches = [output.maps for output in self._run(X)]
        maps = {
            name: np.concatenate([batch[name][0].movedim(-1, 0).numpy() for batch in batches])
            for name in batches[0]
        }
        # Training beside a fold with more columns leaves spare ones at the end.
        return {k: v if k == "channels" else v[..., : len(X.names)] for k, v in maps.items()}

    def panels(self, rows: Rows, classes: Sequence[str]) -> list[Panel]:
        shown = rows.take(rows_to_show(rows.y))
        labels = [classes[label] for label in shown.y]
        maps = map_panels(self.inspect(shown.X), labels, rows.X.names) if labels else []
        return [curve_panel(self.curves, self.best_epoch), *maps]

    def _batches(self, X: Features) -> Iterator[np.ndarray]:
        """Each is `(inputs, rows)`, in double precision."""
        for start in range(0, max(1, len(X)), _BATCH_ROWS):
            dense = X.dense[start : start + _BATCH_ROWS]
            x = np.zeros((len(self.sources), len(dense)))
            x[: dense.shape[1]] = dense.T
            yield x

    def _run(self, X: Features) -> Iterator[Output]:
        import torch

        from automl_plugins.networks.layers import torch_threads

        for x in self._batches(X):
            # In a forked child, as web servers make, torch would wait for threads that are gone.
            with torch_threads(1):
                network = self._network
                with torch.inference_mode():
                    output = network(torch.from_numpy(x[None]))
            yield output

    @cached_property
    def _perceptron(self) -> PerceptronArrays:
        return PerceptronArrays.of(self.weights, self.settings)

    @cached_property
    def _network(self) -> nn.Module:
        import torch

        from automl_plugins.networks.architectures import ARCHITECTURES
        from automl_plugins.networks.layers import Shape

        shape = Shape(self.sources[None], self.n_columns, self.n_numbers, self.n_classes)
        network = ARCHITECTURES[self.architecture](shape, **self.settings)
        network.load_state_dict({k: torch.tensor(v[None]) for k, v in self.weights.items()})
        # In single precision, rounding would make a row's result vary with the size of its batch.
        return network.double().eval()

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

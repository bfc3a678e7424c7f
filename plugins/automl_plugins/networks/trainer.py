"""Trains any of the architectures, on all folds at once."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from automl_core import Context, Fold, InputError, Rows, SkipTrial, Stopper
from automl_plugins.networks.batches import BatchOrder, StackedRows
from automl_plugins.networks.layers import Head, Seeded, Shape, measure_norms, torch_threads
from automl_plugins.networks.optimisers import RATE_FACTORS, SCHEDULES, optimiser
from automl_plugins.networks.settings import Training

_MIN_STEPS_PER_EPOCH = 8
_BATCH_MULTIPLE = 16
# Beyond this many rows, weight decay and penalties fade in proportion, as any prior does.
_FULLY_REGULARISED_ROWS = 4000
_ROWS_TO_MEASURE = 1024
_WATCH_ROWS_PER_CLASS = 2000
_WATCH_BATCH = 512
# The learning rate falls to zero over this last share of the time, wherever its schedule stands.
_COOLDOWN = 0.3

type OrderFactory = Callable[[Sequence[Rows], int, np.random.Generator], BatchOrder]


@dataclass(frozen=True)
class Trained:
    """The weights after `best_epoch`, and losses as `(folds, epochs, training and watch)`."""

    weights: dict[str, np.ndarray]
    curves: np.ndarray
    best_epoch: int


def train(
    network: nn.Module,
    shape: Shape,
    folds: Sequence[Fold],
    context: Context,
    settings: Training,
    make_order: OrderFactory,
) -> Trained:
    """Train until the epochs, the patience or the time run out. All folds keep the same epoch."""
    with torch_threads(context.threads), torch.enable_grad():
        trainer = _Trainer(network, shape, folds, context, settings, make_order)
        stopper = Stopper(context, settings.patience or math.inf)
        curves, best = [], {}
        for epoch in range(1, settings.epochs + 1):
            losses = [trainer.run_epoch()]
            if trainer.watch is None:
                stop = stopper.should_stop(epoch, None)
            else:
                with trainer.evaluating():
                    losses.append(trainer.watch_loss(trainer.watch))
                    stop = stopper.should_stop(epoch, float(losses[-1][trainer.watched].mean()))
                    if stopper.best_round == epoch:
                        best = trainer.snapshot()
            curves.append(np.stack(losses, axis=1))
            if stop or not np.isfinite(curves[-1]).all():
                break
        if trainer.watch is None:
            with trainer.evaluating():
                best = trainer.snapshot()
    if not all(np.isfinite(array).all() for array in best.values()):
        raise SkipTrial("training diverged; lower the learning rate")
    return Trained(best, np.stack(curves, axis=1), stopper.best_round)


class _Trainer:
    def __init__(
        self,
        network: nn.Module,
        shape: Shape,
        folds: Sequence[Fold],
        context: Context,
        settings: Training,
        make_order: OrderFactory,
    ) -> None:
        self.network, self.context, self.settings = network, context, settings
        device, rng = _device(context.device), np.random.default_rng(context.seed)
        self.rows = StackedRows([fold.train for fold in folds], shape, device)
        self.batch_size = _batch_size(settings.batch_size, self.rows.n_rows)
        self.steps_per_epoch = math.ceil(self.rows.n_rows / self.batch_size)
        self.order = make_order([fold.train for fold in folds], self.batch_size, rng)
        self.sample, _ = self.rows.take(rng.permutation(self.rows.n_rows)[:_ROWS_TO_MEASURE])
        watches = [_thinned_watch(fold, shape.n_classes) for fold in folds]
        self.watched = np.array([rows is not None for rows in watches])
        # An unwatched fold has a place in the batch all the same, but no say in when to stop.
        filled = [rows or f.train.take(slice(1)) for rows, f in zip(watches, folds, strict=True)]
        self.watch = StackedRows(filled, shape, device) if self.watched.any() else None

        _initialise(network, self.rows.class_totals, context.seed)
        self.parameters = list(network.to(device, torch.float32).parameters())
        self.weights = nn.utils.parameters_to_vector(self.parameters).detach()
        # Each parameter becomes a view of the flat tensor, so updating that updates them all.
        nn.utils.vector_to_parameters(self.weights, self.parameters)
        self.average = self.weights.clone() if settings.averaging else self.weights
        self.gradient = torch.zeros_like(self.weights)
        self.restraint = min(1.0, _FULLY_REGULARISED_ROWS / self.rows.n_rows)
        decay = self.restraint * settings.weight_decay
        self.update = optimiser(settings.optimiser, self.weights, self.gradient, decay)
        self.n_steps = 0
        self.cooldown_seconds = _COOLDOWN * context.seconds_left

    def run_epoch(self) -> np.ndarray:
        """Take an epoch's steps, or those that there is time for. Returns each fold's mean loss."""
        totals = []
        for _ in range(self.steps_per_epoch):
            totals.append(self._step())
            if self.context.seconds_left <= 0:
                break
        mean_weight = self.rows.class_totals.sum(axis=1) / self.rows.n_rows
        return torch.stack(totals).mean(0).cpu().numpy() / mean_weight

    def _step(self) -> Tensor:
        x, targets = self.rows.take(self.order.next_rows())
        output = self.network(x)
        losses = output.logits.log_softmax(1) * (targets * (-1 / self.batch_size))
        self.order.observe(losses)
        # Folds share no weights, so in the sum of their losses each gets only its own gradient.
        loss = losses.sum()
        if output.penalty is not None:
            loss = loss + self.restraint * output.penalty
        gradients = torch.autograd.grad(loss, self.parameters)
        torch.cat([each.reshape(-1) for each in gradients], out=self.gradient)
        self.update(lr=self._learning_rate())
        self.n_steps += 1
        if self.settings.averaging:
            # Early on the average has a short memory, so that it forgets the random start.
            memory = min(self.settings.averaging * self.steps_per_epoch, self.n_steps / 3)
            self.average.lerp_(self.weights, 1 / max(1.0, memory))
        return losses.detach().sum((1, 2))

    def _learning_rate(self) -> float:
        settings = self.settings
        done = self.n_steps / (settings.epochs * self.steps_per_epoch)
        share = SCHEDULES[settings.schedule](done)
        if 0 < self.cooldown_seconds < math.inf:
            share = min(share, max(0.0, self.context.seconds_left) / self.cooldown_seconds)
        return share * settings.learning_rate * RATE_FACTORS[settings.optimiser]

    @contextmanager
    def evaluating(self) -> Iterator[None]:
        """Inside, the network is the one that would be saved if training ended here."""
        latest = self.weights.clone()
        self.weights.copy_(self.average)
        with torch.no_grad():
            measure_norms(self.network.eval(), self.sample)
            yield
        self.weights.copy_(latest)
        self.network.train()

    def watch_loss(self, watch: StackedRows) -> np.ndarray:
        total = np.zeros(len(watch.class_totals))
        for rows in np.array_split(np.arange(watch.n_rows), math.ceil(watch.n_rows / _WATCH_BATCH)):
            x, targets = watch.take(rows)
            total -= (self.network(x).logits.log_softmax(1) * targets).sum((1, 2)).cpu().numpy()
        return total / watch.class_totals.sum(axis=1)

    def snapshot(self) -> dict[str, np.ndarray]:
        return {name: each.cpu().numpy().copy() for name, each in self.network.state_dict().items()}


def _initialise(network: nn.Module, class_totals: np.ndarray, seed: int) -> None:
    generator = torch.Generator().manual_seed(int(seed))
    totals = class_totals + 0.01  # A class that a fold lacks is very unlikely, not impossible.
    for layer in network.modules():
        if isinstance(layer, Seeded):
            layer.seed(generator)
        if isinstance(layer, Head):
            layer.log_prior = torch.tensor(totals / totals.sum(1, keepdims=True)).log()[:, :, None]


def _batch_size(wanted: int, n_rows: int) -> int:
    """Smaller than wanted on a small table, where an epoch would be only a step or two."""
    return min(wanted, _BATCH_MULTIPLE * math.ceil(n_rows / _MIN_STEPS_PER_EPOCH / _BATCH_MULTIPLE))


def _thinned_watch(fold: Fold, n_classes: int) -> Rows | None:
    """The matched watch rows, with large classes thinned: each epoch has to score them all."""
    if fold.watch is None or not len(fold.watch):
        return None
    members = (np.flatnonzero(fold.watch.y == label) for label in range(n_classes))
    kept = [rows[:: max(1, round(len(rows) / _WATCH_ROWS_PER_CLASS))] for rows in members]
    if sum(map(len, kept)) < len(fold.watch):
        fold = Fold(fold.train, fold.watch.take(np.concatenate(kept)))
    return fold.matched_watch(n_classes)


def _device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name.startswith("cuda") and not torch.cuda.is_available():
        raise InputError("torch finds no CUDA device. Use the device 'cpu' or 'auto'.")
    if name != "cpu" and not name.startswith("cuda"):
        raise InputError(f"There is no device {name!r}. Choose from: auto, cpu, cuda.")
    return torch.device(name)

"""Turn a model's raw probabilities into ones that match the true class frequencies."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np

from automl_core.recipe.heldout import HeldOut
from automl_core.recipe.outlook import Outlook

# A negative slope would turn a model that is worse than chance on these rows into a good one.
_SLOPE_RANGE = (0.02, 8.0)
_SLOPE_PRIOR = 0.5  # The slope is pulled towards 1, as strongly as this many rows would pull it.
_LEAST_FLOOR = 1e-9
# How far a model may follow its prior, and how far a change of the class shares.
_FOLLOWS = np.array(list(product(np.linspace(0, 1, 21), repeat=2)))
_LEAN_TO_USUAL = 0.01  # As much evidence as log-odds that differ by 0.14 between blocks.


@dataclass(frozen=True)
class Calibration:
    """`softmax(slope * log(raw + floor) + bias)`."""

    floor: float
    slope: float
    bias: list[float]

    def __call__(self, raw: np.ndarray) -> np.ndarray:
        return _softmax(self.slope * np.log(raw + np.float64(self.floor)) + self.bias)


def _softmax(logits: np.ndarray) -> np.ndarray:
    # Bounded logits need no shift, and einsum sums short rows far faster than sum().
    odds = np.exp(logits.clip(-600, 600))
    return odds / np.einsum("ij->i", odds)[:, None]


def _floor(raw: np.ndarray) -> float:
    """A forest's 0 means "less than one tree", not "impossible"."""
    if raw.min() > 0:
        return _LEAST_FLOOR
    return float(np.clip(raw[raw > 0].min() / 2, _LEAST_FLOOR, 0.01))


def level(raw: np.ndarray, held: HeldOut) -> np.ndarray:
    """Remove the shift that each fold's training prior leaves in its predictions.

    A fold that validates a rare row trains on one fewer, so its model expects fewer: pooled as
    they are, a constant model's predictions would rank that row last. How far a model follows its
    prior is measured from the predictions, since one that balances its classes does not at all.
    """
    present, starts, sizes = np.unique(held.fold, return_index=True, return_counts=True)
    spread = np.maximum.reduceat(raw, starts) - np.minimum.reduceat(raw, starts)
    if spread.max() < 1e-7 and sizes.max() > 1:  # No fold's model tells any two rows apart.
        return np.tile(held.shares, (len(raw), 1))
    offsets = _centred(np.log(held.priors + _LEAST_FLOOR))
    # A replay stays as it is, since measuring the shifts takes later blocks.
    if held.replay or (np.abs(offsets).max() < 0.002 and not held.ordered):
        return raw
    if held.forecasts:
        # The saved model knows a class that came too late for a fold's. Calibrating the fold's
        # zeros up to that class's share would make the saved model see it everywhere.
        prior, unseen = held.forecasts.prior, held.priors < _LEAST_FLOOR
        raw = np.where(unseen[held.fold], prior, raw)
        shifts = _shifts_from_next_period(raw, held, np.where(unseen, 1, held.priors / prior))
    logs = np.log(raw + np.float64(_LEAST_FLOOR))
    if not held.ordered:
        response = _centred(np.add.reduceat(logs, starts) / sizes[:, None])
        shifts = offsets * np.clip((offsets[present] * response).sum() / (offsets**2).sum(), 0, 1)
    levelled = _softmax(logs - shifts[held.fold])
    return np.where((raw == 0) & (levelled < 1e-6), 0, levelled)


def _shifts_from_next_period(raw: np.ndarray, held: HeldOut, taught: np.ndarray) -> np.ndarray:
    """Per block, how far its log-probabilities lie from the saved model's in the next period.

    They differ in two ways. The saved model trains on other class shares. And where the columns
    show why a class grows more frequent, a model follows that by itself, so that calibrating it
    to the new shares would count the change twice. Both show in the rows of the commonest class.

    `taught` has each fold's training shares, divided by the saved model's.
    """
    n_blocks, n_classes = held.priors.shape
    common = held.y == held.shares.argmax()
    blocks, weight = held.fold[common], held.weight[common]
    mass = np.array([np.bincount(blocks, weight * each, n_blocks) for each in raw[common].T]).T
    totals = np.bincount(held.fold * n_classes + held.y, held.weight, held.priors.size)
    shares = np.array([Outlook.steady(each).shares for each in totals.reshape(n_blocks, -1)])
    causes = np.log([taught, shares / held.shares])
    seen = mass.min(axis=1) > 0
    if seen.sum() < 2:
        return np.zeros_like(mass)
    design = np.array([_centred(cause[seen]).ravel() for cause in causes])
    misfit = ((_FOLLOWS @ design - _centred(np.log(mass[seen])).ravel()) ** 2).sum(axis=1)
    # Few blocks cannot tell the two apart, so the fit leans to the usual case: the prior alone.
    misfit += _LEAN_TO_USUAL * ((_FOLLOWS - (1, 0)) ** 2).sum(axis=1)
    return np.tensordot(_FOLLOWS[misfit.argmin()], causes, axes=1)


def _centred(matrix: np.ndarray) -> np.ndarray:
    matrix = matrix - matrix.mean(axis=0)
    return matrix - matrix.mean(axis=1, keepdims=True)


def fit_calibrations(
    levelled: np.ndarray, held: HeldOut, targets: Mapping[int, Outlook]
) -> list[Calibration]:
    """A calibration for each split in `targets`, to the class shares that it has there."""
    floor = _floor(levelled)
    logs = np.log(levelled + np.float64(floor))
    centre = held.weight @ logs / held.weight.sum()
    logs -= centre
    calibrations, start, shares = [], np.append(1.0, np.zeros(len(centre))), np.ones(len(centre))
    for split, target in targets.items():
        places, _ = held.splits[split]
        weight = held.weight_for(target, places)
        weight /= weight.mean()
        # The optimum is unique, so starting near the last one saves steps and changes nothing.
        start[1:] += np.log(target.shares / shares)
        shares = target.shares
        start = _newton(logs[places], held.y[places], weight, shares, start)
        slope = float(start[0])
        calibrations.append(Calibration(floor, slope, (start[1:] - slope * centre).tolist()))
    return calibrations


def _newton(
    logs: np.ndarray, y: np.ndarray, weight: np.ndarray, shares: np.ndarray, theta: np.ndarray
) -> np.ndarray:
    """Minimise the log loss over (slope, *bias), holding the mean probabilities at `shares`."""
    observed = np.append(weight @ logs[np.arange(len(y)), y], shares * weight.sum())

    def evaluate(theta: np.ndarray) -> tuple[float, np.ndarray]:
        odds = np.exp((theta[0] * logs + theta[1:]).clip(-600, 600))
        total = np.einsum("ij->i", odds)
        penalty = _SLOPE_PRIOR * (theta[0] - 1) ** 2 / 2
        return weight @ np.log(total) - observed @ theta + penalty, odds / total[:, None]

    loss, proba = evaluate(theta)
    for _ in range(30):
        mass, moment = weight[:, None] * proba, proba * logs
        mean_log = np.einsum("ij->i", moment)
        gradient = np.append(weight @ mean_log + _SLOPE_PRIOR * (theta[0] - 1), weight @ proba)
        gradient -= observed
        hessian = np.diag(np.append(_SLOPE_PRIOR, weight @ proba) + 1e-6)
        hessian[0, 0] += weight @ (np.einsum("ij,ij->i", moment, logs) - mean_log**2)
        hessian[0, 1:] = hessian[1:, 0] = weight @ moment - mean_log @ mass
        hessian[1:, 1:] -= mass.T @ proba
        step = -np.linalg.solve(hessian, gradient)
        bounded = np.clip(theta[0] + step[0], *_SLOPE_RANGE) - theta[0]
        if abs(bounded - step[0]) > 1e-9:
            pull = gradient[1:] + hessian[1:, 0] * bounded
            step = np.append(bounded, -np.linalg.solve(hessian[1:, 1:], pull))
        if -gradient @ step < 1e-3:
            break
        step /= max(1.0, np.abs(step).max() / 4)
        for _ in range(20):
            new_loss, proba = evaluate(theta + step)
            if new_loss <= loss:
                break
            step /= 2
        theta, loss = theta + step, new_loss
    return theta

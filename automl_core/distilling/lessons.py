"""The rows that a student learns from: its fold's training rows, and many made from them.

A table has too few rows to show what a blend does between them. Made-up rows cost only the
teacher's time, since it labels them.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from automl_core.components.thinning import thin
from automl_core.features import Features
from automl_core.interfaces.coded import Coded
from automl_core.interfaces.teaching import Lesson
from automl_core.learning import Context
from automl_core.task.task import Task

_MADE_UP_ROWS, _MOST_REAL_ROWS = 100_000, 300_000
_LEAST_ROWS = 4_000  # Labelled however late it is, as a small table alone would be learnt by heart.
_MOST_CELLS = 40_000_000  # Of the dense view, so that a wide table's lesson fits in memory.
_FIRST_CHUNK, _LARGEST_CHUNK = 1_000, 16_000  # Rows between looks at the clock.
_MOST_SWAPPED = 0.4  # Each row draws its own share of cells, up to this. More stray too far.
# A class is drawn by this power of its size, so that the student sees much of the rare ones.
_POWER_OF_CLASS_SIZE = 0.5
# New rows bring levels that training never saw, which are read as gaps.
_SHARE_OF_UNSEEN_LEVELS = 0.005


def label_lesson(
    task: Task,
    rows: np.ndarray,
    sources: Sequence[str],
    teach: Callable[[Coded], np.ndarray],
    view: Callable[[Coded], Features],
    context: Context,
) -> Lesson:
    """As much as `teach` can label by the deadline, from these training `rows` alone.

    `sources` has the user's column of each native one. `view` gives what the student sees.
    """
    rng = np.random.default_rng(context.seed)
    most = _MOST_CELLS // len(view(task.coded.take(rows[:1])).sources)
    chosen, kept = thin(task.y[rows], min(_MOST_REAL_ROWS, most // 2), rng)
    real = rng.permutation(rows[chosen])
    total = min(most, len(real) + _MADE_UP_ROWS)

    views, probas = [], []
    for start, stop in _chunks(len(real), total):
        if start < len(real):
            chunk = task.coded.take(real[start:stop])
        else:
            chunk = made_up(task, rows, sources, stop - start, rng)
        probas.append(teach(chunk).astype(np.float32))
        views.append(view(chunk))
        if context.seconds_left <= 0 and stop >= _LEAST_ROWS:
            break
    X = views[0].like(np.concatenate([each.native for each in views]))
    real = real[: len(X)]
    weight = (1.0 if task.weight is None else task.weight[real]) / kept[task.y[real]]
    return Lesson(X, np.concatenate(probas), weight)


def _chunks(n_real: int, total: int) -> Iterator[tuple[int, int]]:
    """Growing ranges of the lesson's rows. None holds both real and made-up ones."""
    start, size = 0, _FIRST_CHUNK
    while start < total:
        stop = min(start + size, n_real if start < n_real else total)
        yield start, stop
        start, size = stop, min(2 * size, _LARGEST_CHUNK)


def made_up(
    task: Task, rows: np.ndarray, sources: Sequence[str], count: int, rng: np.random.Generator
) -> Coded:
    """Some of `rows`, with cells from others of them. The parts of one cell move together."""
    y = task.y[rows]
    chances = np.bincount(y)[y] ** (_POWER_OF_CLASS_SIZE - 1)
    bases, donors = rng.choice(rows, count, p=chances / chances.sum()), rng.choice(rows, count)
    names, source_of = np.unique(sources, return_inverse=True)
    shares = rng.uniform(0, _MOST_SWAPPED, (count, 1))
    swapped = rng.random((count, len(names)), np.float32) < shares
    mixed = task.coded.mixed(bases, donors, swapped[:, source_of], sources)
    unseen = rng.random(mixed.native.shape, np.float32) < _SHARE_OF_UNSEEN_LEVELS
    mixed.native[unseen & np.greater(task.levels, 2)] = np.nan
    return mixed

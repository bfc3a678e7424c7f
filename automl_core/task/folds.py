"""Which rows each fold validates."""

import numpy as np

from automl_core.errors import InputError
from automl_core.settings import Settings

TRAINS_ONLY = -1
_MANY_ROWS = 50_000
_PLENTY_IN_A_CLASS = 200
# Ten folds are made only if every class has this many rows, and the table has at most this many
# cells for each second of the budget.
_ENOUGH_IN_A_CLASS, _CELLS_A_SECOND = 20, 5_000
_LARGE_CELLS_A_SECOND = 60_000  # The same, for a large table to keep five folds.
# The largest units of each class are placed one at a time, and the rest are dealt out.
_UNITS_PLACED_SINGLY = 500


def default_folds(y: np.ndarray, columns: int, settings: Settings) -> int:
    """Fewer folds where even the rarest class fills them: they are as precise, and cheaper.

    More where there is time to spare: the fold models are the pipeline, and each sees more rows.
    """
    counts = np.bincount(y)
    cells = len(y) * (columns + 20) * len(counts) / 2 * settings.repeats
    seconds = (settings.seconds or 0) if settings.thorough and not settings.order else 0
    if len(y) > _MANY_ROWS:
        spare = cells <= _LARGE_CELLS_A_SECOND * seconds
        return 3 if counts.min() >= _PLENTY_IN_A_CLASS and not spare else 5
    spare = cells <= _CELLS_A_SECOND * seconds
    return 10 if spare and counts.min() >= _ENOUGH_IN_A_CLASS else 5


def repeated_folds(
    y: np.ndarray, unit: np.ndarray, folds: int, repeats: int, seed: int
) -> np.ndarray:
    """Per repeat and row, its fold. `unit` counts from 0 with none skipped."""
    units = int(unit.max()) + 1
    if units < 2:
        raise InputError("All rows are in one group. --group needs at least two to compare.")
    rng = np.random.default_rng(seed)
    return np.stack([_stratified_folds(y, unit, min(folds, units), rng) for _ in range(repeats)])


def _stratified_folds(
    y: np.ndarray, unit: np.ndarray, folds: int, rng: np.random.Generator
) -> np.ndarray:
    """Units are kept whole, and each class is spread as evenly as they allow."""
    sizes = np.bincount(unit)
    fold_of_unit = np.full(len(sizes), -1, dtype=np.int32)
    fold_sizes = np.zeros(folds)
    by_class = np.split(unit[np.argsort(y, kind="stable")], np.cumsum(np.bincount(y))[:-1])
    for units in sorted(by_class, key=len):  # The rarest class chooses first.
        placed = fold_of_unit[units]
        load = np.bincount(placed[placed >= 0], minlength=folds)
        free, rows = np.unique(units[placed < 0], return_counts=True)
        order = rng.permutation(len(free))
        singly = min(int((sizes[free] > 1).sum()), _UNITS_PLACED_SINGLY)
        if singly:
            # Large units go first. The noise lets repeats differ when all sizes do.
            bulk = (rows + (sizes[free] > 1) * rows) * rng.uniform(0.75, 1.25, len(free))
            order = np.argsort(-bulk)
        for place in order[:singly]:
            emptiest = np.lexsort((fold_sizes, load))[0]
            fold_of_unit[free[place]] = emptiest
            load[emptiest] += rows[place]
            fold_sizes[emptiest] += sizes[free[place]]
        rest = free[order[singly:]]
        dealt = _deal(len(rest), load, fold_sizes, level=bool((sizes[rest] == 1).all()))
        fold_of_unit[rest] = dealt
        fold_sizes += np.bincount(dealt, sizes[rest], minlength=folds)
    return fold_of_unit[unit]


def _deal(count: int, load: np.ndarray, fold_sizes: np.ndarray, level: bool) -> np.ndarray:
    """Folds for `count` units in turn. With `level`, they first fill up to the fullest fold."""
    turn = np.lexsort((fold_sizes, load))
    behind = (load.max() - load[turn]) * level
    owed = np.repeat(np.arange(len(turn)), behind)
    heights = np.concatenate([np.arange(-each, 0) for each in behind])
    first = turn[owed[np.lexsort((owed, heights))]]
    return np.concatenate([first, turn[np.arange(count) % len(turn)]])[:count]


def forward_folds(y: np.ndarray, time: np.ndarray, gap: float, folds: int) -> np.ndarray:
    """Blocks of time of about equal size. The earliest only trains, and holds two classes.

    It is longer than the others by the gap, so that even the first fold has a block's worth of
    known labels. A weak first fold would drag down the stopping round that all folds share.
    """
    times, period, counts = np.unique(time, return_inverse=True, return_counts=True)
    ends = np.cumsum(counts)
    if len(times) < 3:
        raise InputError(
            f"--order needs at least 3 different times, and its column has {len(times)}. "
            "Choose a finer column, or leave out --order."
        )
    # Per period, the last one during which its labels are still unknown.
    unknown_until = np.searchsorted(times, times + gap, side="right") - 1
    first_seen = np.full(y.max() + 1, len(times))
    np.minimum.at(first_seen, y, period)
    earliest = int(unknown_until[np.sort(first_seen)[1]])
    folds = min(folds, len(times) - 1 - earliest)
    cuts: list[int] = []  # The last period of each block but the final one.
    for left in range(folds, 0, -1):
        if cuts:
            even = np.abs(ends - ends[cuts[-1]] - (len(y) - ends[cuts[-1]]) / (left + 1)).argmin()
        else:
            even = unknown_until[np.abs(ends - (len(y) - ends[unknown_until]) / left).argmin()]
        cuts.append(int(np.clip(even, cuts[-1] + 1 if cuts else earliest, len(times) - 1 - left)))
    # The last block is scored by a rule that is fitted on known labels of the blocks before it.
    if gap and (folds < 2 or unknown_until[cuts[0] + 1] > cuts[-1]):
        raise InputError(
            "The table is too short for this --gap: it must span one gap between training and "
            "tuning, and another before scoring. Add earlier rows, or shorten --gap."
        )
    fold = (np.searchsorted(cuts, period) + TRAINS_ONLY).astype(np.int32)
    if folds < 2 or np.count_nonzero(np.bincount(y[fold != TRAINS_ONLY])) < 2:
        raise InputError(
            "Under --order, the classes hardly overlap in time, so earlier rows cannot teach "
            "anything about later ones. Check the column, or leave out --order."
        )
    return fold

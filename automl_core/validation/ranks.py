"""Comparing methods over several tables by their ranks (Demšar, 2006)."""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

LEVEL = 0.05
# Scores that differ only by rounding error are ties.
_DECIMALS = 12


def rank_methods(scores: pd.DataFrame, sign: int) -> dict[str, Any]:
    """`scores` has a row per table and a column per method. Times `sign`, more is better."""
    merits = (sign * scores).round(_DECIMALS)
    ranks = merits.rank(axis=1, ascending=False).mean().sort_values(kind="stable")
    n_tables, n_methods = merits.shape
    # Nemenyi's test: how far apart the best and worst of so many equal methods get by chance.
    spread = stats.studentized_range.ppf(1 - LEVEL, n_methods, np.inf)
    return {
        "mean_ranks": ranks.to_dict(),
        "friedman": _friedman(merits),
        "critical_difference": float(
            spread * np.sqrt(n_methods * (n_methods + 1) / (12 * n_tables))
        ),
        "pairs": _pairs(merits[ranks.index], sign),
    }


def _friedman(merits: pd.DataFrame) -> dict[str, float] | None:
    """Two methods need no test but that of their pair."""
    if merits.shape[1] < 3:
        return None
    if (merits.nunique(axis=1) == 1).all():
        return {"statistic": 0.0, "p_value": 1.0}
    test = stats.friedmanchisquare(*merits.to_numpy().T)
    return {"statistic": float(test.statistic), "p_value": float(test.pvalue)}


def _pairs(merits: pd.DataFrame, sign: int) -> list[dict[str, Any]]:
    """Wilcoxon's signed-rank test of each method against each later one."""
    pairs = []
    for first, second in combinations(merits, 2):
        gains = (merits[first] - merits[second]).round(_DECIMALS).to_numpy()
        pairs.append(
            {
                "first": first,
                "second": second,
                "mean_difference": float(sign * gains.mean()),
                "wins": int((gains > 0).sum()),
                "ties": int((gains == 0).sum()),
                "losses": int((gains < 0).sum()),
                "p_value": float(stats.wilcoxon(gains).pvalue) if gains.any() else 1.0,
            }
        )
    corrected = holm(np.array([pair["p_value"] for pair in pairs])).tolist()
    return [pair | {"p_holm": p} for pair, p in zip(pairs, corrected, strict=True)]


def holm(p_values: np.ndarray) -> np.ndarray:
    """Corrected, so that the chance of any false finding among them stays under the level."""
    order = np.argsort(p_values)
    stepped = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return stepped.clip(max=1)[np.argsort(order)]


def tied_spans(ranks: list[float], critical_difference: float) -> list[tuple[int, int]]:
    """The first and last place of each run of sorted `ranks` that cannot be told apart."""
    spans: list[tuple[int, int]] = []
    for first, rank in enumerate(ranks):
        last = int(np.searchsorted(ranks, rank + critical_difference)) - 1
        if last > max(first, spans[-1][1] if spans else 0):
            spans.append((first, last))
    return spans

"""The threshold that keeps a floor on precision or recall, or a cap on flags, on new rows."""

import numpy as np

from automl_core.settings import Objective

# Standard errors of margin. Two cover the error of the tuning rows together with that of a new
# batch a third their size, about five times in six.
_FLOOR_MARGIN = 2.0
_CAP_MARGIN = 1.0


def floor_threshold(
    objective: Objective, scores: np.ndarray, positive: np.ndarray, counts: np.ndarray
) -> tuple[float, float | None]:
    """Return the threshold and, if none keeps the floor, the best floor that one does keep."""
    order = np.argsort(-scores)
    ranked = np.append(scores[order], 0.0)
    cuts = np.append(np.flatnonzero(np.diff(ranked[:-1])), len(order) - 1)
    thresholds = (ranked[cuts] + ranked[cuts + 1]) / 2
    thresholds[-1] = 0.0
    flagged = np.cumsum(counts[order])[cuts]
    hits = np.cumsum((counts * positive)[order])[cuts]
    precision = hits / flagged.clip(1e-12)
    recall_first = hits + 1e-6 * precision

    if objective.max_flag_rate is not None:
        rate = 1 - _lower_bound(flagged[-1] - flagged, flagged[-1], _CAP_MARGIN)
        kept = rate <= objective.max_flag_rate + 1e-12
        if not kept.any():
            return float(thresholds[0]), float(rate[0])
        return float(thresholds[np.flatnonzero(kept)[-1]]), None
    if objective.min_precision is not None:
        floor, merit = objective.min_precision, recall_first
        assured = _lower_bound(hits, flagged, _FLOOR_MARGIN)
    else:
        floor, merit = objective.min_recall or 0.0, precision
        assured = _lower_bound(hits, hits[-1], _FLOOR_MARGIN)
    if assured.max() < floor:
        return float(thresholds[assured.argmax()]), float(assured.max())
    return float(thresholds[np.where(assured >= floor, merit, -1).argmax()]), None


def _lower_bound(part: np.ndarray, whole: np.ndarray, z: float) -> np.ndarray:
    """Wilson's bound on a proportion."""
    spread = np.sqrt((part * (whole - part)).clip(0) / np.maximum(whole, 1e-12) + z * z / 4)
    return (part + z * z / 2 - z * spread) / (whole + z * z)

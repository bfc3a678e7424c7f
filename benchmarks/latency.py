"""How long a fitted system takes to predict."""

import statistics
import time
from collections.abc import Callable

import pandas as pd

BATCH_ROWS = 100_000


def timed(call: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - start


def prediction_times(predict: Callable[[pd.DataFrame], object], X: pd.DataFrame) -> dict:
    """The median over single rows, and one batch drawn from the same rows."""
    rows = [timed(predict, X.iloc[[row]]) for row in range(11)]
    batch = X.sample(BATCH_ROWS, replace=len(X) < BATCH_ROWS, random_state=0).reset_index(drop=True)
    return {"row_ms": 1000 * statistics.median(rows), "batch_seconds": timed(predict, batch)}

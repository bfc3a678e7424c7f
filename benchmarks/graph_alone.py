"""Score an exported graph. Runs in an environment that holds only `onnxruntime`."""

import statistics
import sys
import time

import numpy as np
import onnxruntime

TIMED_ROWS = 200


def main(model: str, rows: str, out: str) -> None:
    session = onnxruntime.InferenceSession(model)
    feed = {
        name: a.astype(object) if a.dtype.kind == "U" else a for name, a in np.load(rows).items()
    }
    proba, label = session.run(["probabilities", "label"], feed)
    seconds = []
    for row in range(min(TIMED_ROWS, len(label))):
        one = {name: cells[row : row + 1] for name, cells in feed.items()}
        start = time.perf_counter()
        session.run(None, one)
        seconds.append(time.perf_counter() - start)
    np.savez(out, proba=proba, label=label, row_ms=1000 * statistics.median(seconds))


if __name__ == "__main__":
    main(*sys.argv[1:])

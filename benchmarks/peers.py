"""Run the peers, each in an environment of its own, and cache their predictions."""

import subprocess
import sys
import venv
from pathlib import Path

import numpy as np

from benchmarks.suite import CACHE, Split

# Each inner list is one `pip install`. Torch goes first, or AutoGluon brings a CUDA build.
INSTALLS = {
    "autogluon": [
        ["torch==2.13.0"],
        ["autogluon.tabular[lightgbm,catboost,xgboost,fastai]==1.6.3"],
    ],
    "flaml": [["flaml[automl]==2.8.0"]],
    "balanced_forest": [],
}


def interpreter(peer: str) -> Path:
    """That of the peer's library, which its presets share."""
    library = next(name for name in INSTALLS if peer.startswith(name))
    return environment(library, INSTALLS[library]) if INSTALLS[library] else Path(sys.executable)


def environment(name: str, installs: list[list[str]]) -> Path:
    """The interpreter of a cached environment that holds only these packages."""
    home = CACHE / "envs" / name
    python, ready = home / "bin" / "python", home / "ready"
    if not ready.exists():
        venv.create(home, with_pip=True)
        for packages in installs:
            subprocess.run([python, "-m", "pip", "install", "--quiet", *packages], check=True)
        ready.touch()
    return python


def run_peer(peer: str, split: Split, seconds: float, *dates: str) -> dict[str, np.ndarray]:
    """The peer's test probabilities, validation predictions and timings. `dates` are columns."""
    cell = split.folder / f"{peer}-{seconds:g}.npz"
    if not cell.exists():
        arguments = [peer, split.folder, str(seconds), cell, *dates]
        subprocess.run(
            [interpreter(peer), "-m", "benchmarks.peer_fit", *arguments],
            cwd=Path(__file__).parent.parent,
            check=True,
        )
    return dict(np.load(cell))

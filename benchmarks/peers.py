"""Run the peers, each in an environment of its own, and cache their predictions."""

import subprocess
import sys
from pathlib import Path

import numpy as np

from benchmarks.suite import CACHE, Split

# With a later plum-dispatch AutoGluon skips its fastai network, and FLAML fails on a later
# scikit-learn.
INSTALLS = {
    "autogluon": [
        "autogluon.tabular[lightgbm,catboost,xgboost,fastai]==1.6.3",
        "plum-dispatch<2.11",
    ],
    "flaml": ["flaml[automl]==2.8.0", "scikit-learn<1.10"],
    "balanced_forest": [],
}
PEERS_PYTHON = "python3.13"  # The newest that AutoGluon installs on.


def interpreter(peer: str) -> Path:
    """That of the peer's library, which its presets share."""
    library = next(name for name in INSTALLS if peer.startswith(name))
    packages = INSTALLS[library]
    return environment(library, packages, PEERS_PYTHON) if packages else Path(sys.executable)


def environment(name: str, packages: list[str], base: str = sys.executable) -> Path:
    """The interpreter of a cached environment that holds only these packages."""
    home = CACHE / "envs" / name
    python, ready = home / "bin" / "python", home / "ready"
    if not ready.exists():
        subprocess.run([base, "-m", "venv", home], check=True)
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

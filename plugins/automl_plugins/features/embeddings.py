"""A pretrained sentence model's view of a row's texts. The model runs on this machine."""

import logging
from dataclasses import dataclass
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from automl_core import Context, Features, InputError, NewColumns, Rows, SkipTrial, Texts
from automl_plugins.features.ridge import fit_ridge

# Its vector is stored, to notice when a name has come to mean another model.
_PROBE = "Is this still the same model?"
_SAME_MODEL = 0.99


@cache
def _load(model: str) -> Any:
    """From the files on this machine if they are there, so that predicting needs no network."""
    if find_spec("sentence_transformers") is None:
        raise InputError(
            'embeddings needs an extra. Install it: pip install "imbalanced-automl[text]"'
        )
    from sentence_transformers import SentenceTransformer
    from transformers.utils.logging import disable_progress_bar

    disable_progress_bar()
    for library in ("sentence_transformers", "huggingface_hub"):  # They log each retry.
        logging.getLogger(library).setLevel(logging.ERROR)
    for local in (True, False):
        try:
            return SentenceTransformer(model, device="cpu", local_files_only=local)
        except Exception as error:
            failure = error
    raise InputError(
        f"The sentence model {model!r} is not on this machine, and could not be fetched from "
        "huggingface.co. Check the name and the network, or give a folder as its model in --space."
    ) from failure


def _encode(model: str, context: Context | None, texts: list[str]) -> np.ndarray:
    if context is not None and context.seconds_left <= 0:
        raise SkipTrial("embeddings needs more time for these texts; resume keeps its work so far")
    vectors = _load(model).encode(texts, normalize_embeddings=True, show_progress_bar=False)
    return (vectors * np.array([bool(text) for text in texts])[:, None]).astype(np.float16)


def _vectors(model: str, texts: Texts, context: Context | None = None) -> np.ndarray:
    return texts.vectors(f"embeddings {model}", partial(_encode, model, context)).astype(np.float32)


@cache
def _probe(model: str) -> np.ndarray:
    return _encode(model, None, [_PROBE])[0].astype(np.float32)


@dataclass(frozen=True, eq=False)
class _Dense:
    values: np.ndarray

    def times(self, weights: np.ndarray) -> np.ndarray:
        return self.values @ weights

    def transposed_times(self, amounts: np.ndarray) -> np.ndarray:
        return self.values.T @ amounts


@dataclass(frozen=True, eq=False)
class EmbeddingScores:
    """It names the sentence model, and does not hold it."""

    model: str
    probe: np.ndarray
    centre: np.ndarray
    weights: np.ndarray
    axes: np.ndarray

    def columns(self, X: Features) -> np.ndarray:
        probe = _probe(self.model)
        if probe.shape != self.probe.shape or probe @ self.probe < _SAME_MODEL:
            raise InputError(
                f"The sentence model {self.model!r} is not the one that this pipeline was trained "
                "with. Restore that one, or search again."
            )
        vectors = np.hstack([_vectors(self.model, texts) for texts in X.texts.values()])
        return (vectors - self.centre) @ np.hstack([self.weights, self.axes])


@dataclass(frozen=True, kw_only=True)
class Embeddings:
    """Each class's linear score of the vectors, and their first principal `components`.

    `model` is a name on Hugging Face, or a folder.
    """

    model: str = "sentence-transformers/all-MiniLM-L6-v2"
    C: float = 0.5
    components: int = 8

    def prepare(self) -> None:
        _load(self._model)

    @property
    def _model(self) -> str:
        return str(Path(self.model).resolve()) if Path(self.model).is_dir() else self.model

    def fit_columns(self, rows: Rows, context: Context) -> NewColumns:
        vectors = np.hstack([_vectors(self._model, t, context) for t in rows.X.texts.values()])
        centre = vectors.mean(axis=0)
        vectors -= centre
        ridge = fit_ridge([_Dense(vectors)], rows, self.C, context)
        axes = np.linalg.eigh(vectors.T @ vectors)[1][:, ::-1][:, : self.components].copy()
        maker = EmbeddingScores(self._model, _probe(self._model), centre, ridge.weights[0], axes)
        names = [f"embeddings for class {code}" for code in ridge.classes]
        names += [f"embeddings {n + 1}" for n in range(axes.shape[1])]
        return NewColumns(maker, np.hstack([ridge.parts[0], vectors @ axes]), names)

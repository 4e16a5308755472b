"""Sentence embeddings and cross-encoder relevance."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rag_eval_pipeline.models.embedded import device, loading


def embed(model: str, texts: Sequence[str]) -> NDArray[np.float32]:
    """A unit vector for each text."""
    vectors = _encoder(model).encode(
        list(texts), normalize_embeddings=True, show_progress_bar=False
    )
    return np.asarray(vectors, np.float32)


def relevance(model: str, question: str, passages: Sequence[str]) -> NDArray[np.float32]:
    """How well each passage answers the question; only the order means anything."""
    pairs = [(question, passage) for passage in passages]
    return np.asarray(_cross_encoder(model).predict(pairs, show_progress_bar=False), np.float32)


@cache
def _encoder(model: str) -> Any:
    with loading(model):
        from sentence_transformers import SentenceTransformer

        return SentenceTransformer(model, device=device())


@cache
def _cross_encoder(model: str) -> Any:
    with loading(model):
        from sentence_transformers import CrossEncoder

        return CrossEncoder(model, device=device())

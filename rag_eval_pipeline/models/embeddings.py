"""Sentence embeddings and cross-encoder relevance."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rag_eval_pipeline.models.embedded import device, kept_loaded, loading


def embed(model: str, texts: Sequence[str]) -> NDArray[np.float32]:
    """A unit vector for each text."""
    vectors = _load(model).encode(list(texts), normalize_embeddings=True, show_progress_bar=False)
    return np.asarray(vectors, np.float32)


def embed_whole(model: str, text: str) -> NDArray[np.float32]:
    """A unit vector for all of a text: the mean over its windows, where it needs several."""
    encoder = _load(model)
    tokens = encoder.tokenizer(text, add_special_tokens=False, return_offsets_mapping=True)
    # A few tokens are left for those that the model adds.
    starts = [start for start, _ in tokens["offset_mapping"][:: encoder.max_seq_length - 8]]
    cuts = [0, *starts[1:], len(text)]
    windows = [text[start:end] for start, end in pairwise(cuts)]
    mean = np.average(embed(model, windows), axis=0, weights=[len(w) or 1 for w in windows])
    return np.asarray(mean / np.linalg.norm(mean), np.float32)


def relevance(model: str, question: str, passages: Sequence[str]) -> NDArray[np.float32]:
    """How well each passage answers the question; only the order means anything."""
    pairs = [(question, passage) for passage in passages]
    scores = _load(model, "CrossEncoder").predict(pairs, show_progress_bar=False)
    return np.asarray(scores, np.float32)


@kept_loaded
def _load(model: str, kind: str = "SentenceTransformer") -> Any:
    with loading(model):
        import sentence_transformers

        return getattr(sentence_transformers, kind)(model, device=device())

"""Sentence embeddings and cross-encoder relevance."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rag_eval_pipeline.models import embedded

_MEAN_POOLED = (["Transformer", "Pooling"], ["Transformer", "Pooling", "Normalize"])


def embed(model: str, texts: Sequence[str]) -> NDArray[np.float32]:
    """A unit vector for each text."""
    vectors = np.asarray(_embedder(model).encode(list(texts)) if texts else [], np.float32)
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12))


def embed_whole(model: str, text: str) -> NDArray[np.float32]:
    """A unit vector for all of a text: the mean over its windows, where it needs several."""
    embedder = _embedder(model)
    # A few tokens are left for those that the model adds.
    starts = [start for start, _ in embedder.token_spans(text)[:: embedder.max_tokens - 8]]
    cuts = [0, *starts[1:], len(text)]
    windows = [text[start:end] for start, end in pairwise(cuts)]
    mean = np.average(embed(model, windows), axis=0, weights=[len(w) or 1 for w in windows])
    return np.asarray(mean / np.linalg.norm(mean), np.float32)


def relevance(model: str, question: str, passages: Sequence[str]) -> NDArray[np.float32]:
    """How well each passage answers the question; only the order means anything."""
    pairs = [(question, passage) for passage in passages]
    scores = _load(model, "CrossEncoder").predict(pairs, show_progress_bar=False)
    return np.asarray(scores, np.float32)


@dataclass(frozen=True)
class _Embedder:
    encode: Callable[[list[str]], Any]
    token_spans: Callable[[str], Sequence[tuple[int, int]]]
    max_tokens: int


@embedded.kept_loaded
def _embedder(model: str) -> _Embedder:
    """On a CPU, a mean-pooled BERT runs on ONNX Runtime. sentence-transformers has the rest."""
    with embedded.loading(model):
        from rag_eval_pipeline.models import encoders

        folder = embedded.model_folder(model, "modules.json", "*config*.json")
        config, limit = embedded.read_config(folder / "config.json"), _mean_pools(folder)
        fits = embedded.device() == "cpu" and encoders.is_bert(config)
        if limit and fits and encoders.fetch(model):
            network = encoders.bert_means(folder, config)
            cutting, whole = encoders.tokenizer(folder), encoders.tokenizer(folder)
            cutting.enable_truncation(limit)
            return _Embedder(
                lambda texts: network(cutting.encode_batch(texts)),
                lambda text: whole.encode(text, add_special_tokens=False).offsets,
                limit,
            )
    theirs = _load(model, "SentenceTransformer")
    options = {"add_special_tokens": False, "return_offsets_mapping": True}
    return _Embedder(
        partial(theirs.encode, show_progress_bar=False),
        lambda text: theirs.tokenizer(text, **options)["offset_mapping"],
        theirs.max_seq_length,
    )


def _mean_pools(folder: Path) -> int | None:
    """How many tokens a sentence-transformers model reads, if it does nothing but average them."""
    modules, pooling, reading, prompting = (
        embedded.read_config(folder / f"{name}.json")
        for name in (
            "modules",
            "1_Pooling/config",
            "sentence_bert_config",
            "config_sentence_transformers",
        )
    )
    modes = [mode for mode, used in pooling.items() if mode.startswith("pooling_mode") and used]
    plain = (
        [module["type"].rpartition(".")[2] for module in modules] in _MEAN_POOLED
        and modes == ["pooling_mode_mean_tokens"]
        and not (reading.get("do_lower_case") or prompting.get("default_prompt_name"))
    )
    return reading.get("max_seq_length") if plain else None


@embedded.kept_loaded
def _load(model: str, kind: str) -> Any:
    with embedded.loading_with_torch(model):
        import sentence_transformers

        return getattr(sentence_transformers, kind)(model, device=embedded.device())

"""Embedded models that score whole texts. One longer than a model reads is taken in windows."""

from typing import Any

import numpy as np

from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.models.embedded import device, pretrained
from rag_eval_pipeline.models.embeddings import embed_whole

_MAX_TOKENS = 512
# The bulk of a long text sways a classifier, so one rude line is seen only in a short window.
_CLASSIFIER_WINDOW = 64


def similarity(model: str, first: str, second: str) -> float:
    """The cosine of two texts' embeddings, with anything below 0 as 0."""
    return _unit(embed_whole(model, first) @ embed_whole(model, second))


def bert_score(model: str, layer: int, candidate: str, reference: str) -> float:
    """The F1 of Zhang et al. (ICLR 2020): each token is matched with its nearest in the other."""
    ours, our_words = _token_vectors(model, layer, candidate)
    theirs, their_words = _token_vectors(model, layer, reference)
    if not (our_words.any() and their_words.any()):
        return 0.0
    cosines = ours @ theirs.T
    precision = cosines.max(axis=1)[our_words].mean()
    recall = cosines.max(axis=0)[their_words].mean()
    return _unit(2 * precision * recall / (precision + recall))


def label_probability(model: str, label: str, text: str) -> float:
    """The highest probability that a classifier gives `label` anywhere in the text."""
    tokenizer, classifier = pretrained(model, "AutoModelForSequenceClassification")
    labels = {name.lower(): number for number, name in classifier.config.id2label.items()}
    if label.lower() not in labels:
        raise UserError(f"{model} has no label '{label}'. Set `label` to one of {list(labels)}.")
    independent = classifier.config.problem_type == "multi_label_classification" or len(labels) == 1
    chances = []
    for window, _ in _windows(tokenizer, text, _CLASSIFIER_WINDOW, _CLASSIFIER_WINDOW // 2):
        logits = classifier(**window).logits[0]
        by_label = logits.sigmoid() if independent else logits.softmax(-1)
        chances.append(by_label[labels[label.lower()]])
    return float(max(chances))


def _token_vectors(model: str, layer: int, text: str) -> tuple[Any, Any]:
    """A unit vector for each token, and which of the tokens are the text's own."""
    tokenizer, encoder = pretrained(model, "AutoModel")
    vectors, own = [], []
    for window, special in _windows(tokenizer, text.strip(), _MAX_TOKENS, 0):
        layers = encoder(**window, output_hidden_states=True).hidden_states
        if layer >= len(layers):
            raise UserError(f"{model} has {len(layers) - 1} layers, so `layer` cannot be {layer}.")
        vectors.append(layers[layer][0].cpu().numpy())
        own += [not flag for flag in special]
    joined = np.concatenate(vectors)
    return joined / np.linalg.norm(joined, axis=1, keepdims=True), np.array(own)


def _windows(tokenizer: Any, text: str, size: int, overlap: int) -> list[tuple[Any, list[int]]]:
    """A model's input for each window, and which of its tokens the tokeniser added."""
    import torch

    encoded = tokenizer(
        text,
        truncation=True,
        max_length=min(size, tokenizer.model_max_length),
        stride=overlap,
        return_overflowing_tokens=True,
        return_special_tokens_mask=True,
    )
    return [
        ({"input_ids": torch.tensor([ids], device=device())}, special)
        for ids, special in zip(encoded["input_ids"], encoded["special_tokens_mask"], strict=True)
    ]


def _unit(value: Any) -> float:
    return float(np.clip(round(float(value), 6), 0, 1))

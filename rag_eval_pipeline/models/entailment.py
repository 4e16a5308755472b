"""A sequence classifier that says whether a premise supports a claim."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.models.embedded import device, loading

_BATCH = 8
_MAX_TOKENS = 512
_SUPPORT_LABELS = ("entailment", "entailed", "supported", "supports", "consistent")


def support(model: str, pairs: Sequence[tuple[str, str]]) -> list[float]:
    """The probability that each premise supports its claim.

    A premise longer than the model reads is checked in overlapping windows, of which the best
    counts, so nothing is cut.
    """
    if not pairs:
        return []
    tokenizer, classifier, label = _load(model)
    import torch

    encoded = tokenizer(
        [premise for premise, _ in pairs],
        [claim for _, claim in pairs],
        truncation="only_first",
        max_length=_MAX_TOKENS,
        stride=32,
        return_overflowing_tokens=True,
    )
    owners = encoded.pop("overflow_to_sample_mapping")
    order = sorted(range(len(owners)), key=lambda window: len(encoded["input_ids"][window]))
    best = [0.0] * len(pairs)
    for start in range(0, len(order), _BATCH):
        windows = order[start : start + _BATCH]
        batch = {name: [column[w] for w in windows] for name, column in encoded.items()}
        with torch.inference_mode():
            logits = classifier(**tokenizer.pad(batch, return_tensors="pt").to(device())).logits
        for window, chance in zip(windows, logits.softmax(-1)[:, label].tolist(), strict=True):
            best[owners[window]] = max(best[owners[window]], chance)
    return best


@cache
def _load(model: str) -> tuple[Any, Any, int]:
    with loading(model):
        import torch
        from transformers import AutoModelForSequenceClassification, AutoTokenizer

        tokenizer = AutoTokenizer.from_pretrained(model)
        classifier = AutoModelForSequenceClassification.from_pretrained(model, dtype=torch.float32)
    labels = {name.lower(): number for number, name in classifier.config.id2label.items()}
    label = next((labels[name] for name in _SUPPORT_LABELS if name in labels), None)
    if label is None and set(labels) in ({"0", "1"}, {"label_0", "label_1"}):
        label = 1
    if label is None:
        raise UserError(
            f"{model} is not an entailment model: its labels are {', '.join(labels)}. "
            "Set `judge.model` to one with an `entailment` label."
        )
    return tokenizer, classifier.to(device()).eval(), label

"""A sequence classifier that says whether a premise supports a claim."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.models.embedded import device, kept_loaded, loading

_MAX_TOKENS = 512
_OVERLAP_TOKENS = 32
_BATCH_TOKENS = {"cpu": 1024, "cuda": 16384}
_SUPPORT_LABELS = ("entailment", "entailed", "supported", "supports", "consistent")

Encoded = dict[str, list[list[int]]]


def support(model: str, pairs: Sequence[tuple[str, str]], *, quantise: bool) -> list[float]:
    """The log-odds that each premise supports its claim.

    A premise longer than the model reads is checked in overlapping windows, of which the best
    counts, so nothing is cut.
    """
    if not pairs:
        return []
    classifier = _load(model, quantise)
    encoded = classifier.tokenizer(
        [premise for premise, _ in pairs],
        [claim for _, claim in pairs],
        truncation="only_first",
        max_length=_MAX_TOKENS,
        stride=_OVERLAP_TOKENS,
        return_overflowing_tokens=True,
    )
    owners = encoded.pop("overflow_to_sample_mapping")
    found: list[list[float]] = [[] for _ in pairs]
    for windows in _batches([len(tokens) for tokens in encoded["input_ids"]]):
        batch = {name: [column[w] for w in windows] for name, column in encoded.items()}
        for window, odds in zip(windows, classifier(batch), strict=True):
            found[owners[window]].append(odds)
    return list(map(max, found))


def _batches(lengths: Sequence[int]) -> Iterator[list[int]]:
    """Positions in `lengths`, grouped with those of a like length, so that little is padded."""
    batch: list[int] = []
    room = _BATCH_TOKENS[device()]
    for position in sorted(range(len(lengths)), key=lengths.__getitem__):
        if (len(batch) + 1) * lengths[position] > room:
            yield batch
            batch = []
        batch.append(position)
    yield batch


@dataclass(frozen=True)
class _Classifier:
    tokenizer: Any
    logits: Callable[[Encoded], Any]
    label: int

    def __call__(self, batch: Encoded) -> list[float]:
        chances = self.logits(batch).double().softmax(-1)[:, self.label]
        return list(chances.logit(eps=1e-9).tolist())


@kept_loaded
def _load(model: str, quantise: bool) -> _Classifier:
    with loading(model):
        import torch
        from transformers import AutoModelForSequenceClassification, AutoTokenizer

        from rag_eval_pipeline.models import deberta, int8

        tokenizer = AutoTokenizer.from_pretrained(model)
        network = AutoModelForSequenceClassification.from_pretrained(model, dtype=torch.float32)
    label = _support_label(model, network.eval().config.id2label)
    if device() == "cpu" and deberta.fits(network.config):
        packed = deberta.PackedDeberta(
            network, _MAX_TOKENS, quantise=quantise and int8.is_available()
        )
        return _Classifier(tokenizer, lambda batch: packed(batch["input_ids"]), label)
    return _Classifier(tokenizer, partial(_padded, tokenizer, network.to(device())), label)


def _padded(tokenizer: Any, network: Any, batch: Encoded) -> Any:
    import torch

    with torch.inference_mode():
        return network(**tokenizer.pad(batch, return_tensors="pt").to(device())).logits


def _support_label(model: str, names: dict[int, str]) -> int:
    labels = {name.lower(): number for number, name in names.items()}
    if set(labels) in ({"0", "1"}, {"label_0", "label_1"}):
        return 1
    if (label := next((labels[name] for name in _SUPPORT_LABELS if name in labels), None)) is None:
        raise UserError(
            f"{model} is not an entailment model: its labels are {', '.join(labels)}. "
            "Set `judge.model` to one with an `entailment` label."
        )
    return label

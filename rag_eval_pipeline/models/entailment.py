"""A sequence classifier that says whether a premise supports a claim."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.models import embedded

_MAX_TOKENS = 512
_OVERLAP_TOKENS = 32
_BATCH_TOKENS = {"cpu": 1024, "cuda": 16384}
_SUPPORT_LABELS = ("entailment", "entailed", "supported", "supports", "consistent")


def support(model: str, pairs: Sequence[tuple[str, str]], *, quantise: bool) -> list[float]:
    """The log-odds that each premise supports its claim.

    A premise longer than the model reads is checked in overlapping windows, of which the best
    counts, so nothing is cut.
    """
    if not pairs:
        return []
    tokenizer, network, label = _load(model, quantise)
    windows = [[pair, *pair.overflowing] for pair in tokenizer.encode_batch(list(pairs))]
    logits = network([window for pair in windows for window in pair]).astype(float)
    odds = iter(logits[:, label] - np.logaddexp.reduce(np.delete(logits, label, axis=1), axis=1))
    return [float(max(next(odds) for _ in pair)) for pair in windows]


@embedded.kept_loaded
def _load(model: str, quantise: bool) -> tuple[Any, Any, int]:
    """On a CPU, DeBERTa-v3 runs on ONNX Runtime. Anything else is left to transformers."""
    with embedded.loading(model):
        from tokenizers import Tokenizer

        from rag_eval_pipeline.models import encoders

        config = embedded.read_config(embedded.model_folder(model, "config.json") / "config.json")
        if (
            embedded.device() == "cpu"
            and encoders.is_deberta_v3(config)
            and (folder := encoders.fetch(model))
        ):
            tokenizer = encoders.tokenizer(folder)
            network = encoders.deberta_logits(folder, config, quantise=quantise)
        else:
            theirs, classifier = embedded.pretrained(model, "AutoModelForSequenceClassification")
            tokenizer = Tokenizer.from_str(theirs.backend_tokenizer.to_str())
            tokenizer.no_padding()
            network = partial(_in_batches, theirs, classifier)
    tokenizer.enable_truncation(_MAX_TOKENS, stride=_OVERLAP_TOKENS, strategy="only_first")
    return tokenizer, network, _support_label(model, config.get("id2label") or {0: "0", 1: "1"})


def _in_batches(tokenizer: Any, classifier: Any, texts: Sequence[Any]) -> Any:
    logits = np.empty((len(texts), classifier.config.num_labels))
    for batch in _batches(list(map(len, texts))):
        inputs = {"input_ids": [texts[n].ids for n in batch]}
        if "token_type_ids" in tokenizer.model_input_names:
            inputs["token_type_ids"] = [texts[n].type_ids for n in batch]
        padded = tokenizer.pad(inputs, return_tensors="pt").to(classifier.device)
        logits[batch] = classifier(**padded).logits.tolist()
    return logits


def _batches(lengths: Sequence[int]) -> Iterator[list[int]]:
    """Positions in `lengths`, grouped with those of a like length, so that little is padded."""
    batch: list[int] = []
    room = _BATCH_TOKENS[embedded.device()]
    for position in sorted(range(len(lengths)), key=lengths.__getitem__):
        if (len(batch) + 1) * lengths[position] > room:
            yield batch
            batch = []
        batch.append(position)
    yield batch


def _support_label(model: str, names: Mapping[Any, str]) -> int:
    labels = {name.lower(): int(number) for number, name in names.items()}
    if set(labels) in ({"0", "1"}, {"label_0", "label_1"}):
        return 1
    if (label := next((labels[name] for name in _SUPPORT_LABELS if name in labels), None)) is None:
        raise UserError(
            f"{model} is not an entailment model: its labels are {', '.join(labels)}. "
            "Set `judge.model` to one with an `entailment` label."
        )
    return label

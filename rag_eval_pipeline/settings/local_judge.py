"""Settings of the embedded judge."""

from typing import Literal

from rag_eval_pipeline.settings.base import Section, Share

DEFAULT_MODEL = "MoritzLaurer/deberta-v3-base-zeroshot-v2.0"


class LocalJudgeSettings(Section):
    """An entailment model that runs in this process and needs no key."""

    kind: Literal["local"] = "local"
    model: str = DEFAULT_MODEL
    """A sequence classifier: a Hugging Face name or a folder."""
    threshold: Share = 0.5
    """The probability from which a claim counts as supported."""
    word_credit: bool | None = None
    """Let shared words offset the model's doubt. Unset, only the default model gets this."""
    quantise: bool = True
    """Run a DeBERTa-v3 model in 8-bit integers on an x86 processor, which is faster."""
    english_only: bool = True
    """Report other languages as judge errors. Set to false for a multilingual model."""

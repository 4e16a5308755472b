"""Settings of the embedded judge."""

from typing import Literal

from rag_eval_pipeline.settings.base import Section, Share


class LocalJudgeSettings(Section):
    """An entailment model that runs in this process and needs no key."""

    kind: Literal["local"] = "local"
    model: str = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
    """A sequence classifier: a Hugging Face name or a folder."""
    threshold: Share = 0.5
    """The probability from which a claim counts as supported."""
    english_only: bool = True
    """Report other languages as judge errors. Set to false for a multilingual model."""

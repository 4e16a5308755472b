"""The `judge` and `generator` sections."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from rag_eval_pipeline.settings.base import Section, Target
from rag_eval_pipeline.settings.endpoints import EndpointSettings

DEFAULT_JUDGE_MODEL = "MoritzLaurer/deberta-v3-base-zeroshot-v2.0"
MULTILINGUAL_MODEL = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"
DEFAULT_EMBEDDING_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
NEED_NO_EXTRA = {DEFAULT_JUDGE_MODEL, MULTILINGUAL_MODEL, DEFAULT_EMBEDDING_MODEL}
"""Models that are known, without being fetched, to run without PyTorch."""


class PluginSettings(Section):
    """Code of your own."""

    kind: Literal["python"]
    target: Target
    """`module:name` of a class or function, imported from the project's folder."""


class LocalGeneratorSettings(Section):
    """An instruction model that runs in this process and needs no key."""

    kind: Literal["local"] = "local"
    model: str = "HuggingFaceTB/SmolLM2-360M-Instruct"
    """A chat model: a Hugging Face name or a folder."""
    reader: str = "deepset/tinyroberta-squad2"
    """An extractive question-answering model, which checks English questions against passages."""


class EndpointGeneratorSettings(EndpointSettings):
    """A model behind an OpenAI-compatible endpoint."""

    kind: Literal["openai"]


class JudgeSettings(Section):
    """What every `judge` has. Each kind adds its own keys, in `judges/`."""

    kind: str

    embedded: ClassVar[bool] = False
    """It runs in this process. Labels then score what they can, as they do it better."""
    has_language_model: ClassVar[bool] = False
    """Rubrics and RAGAS's further metrics can be put to it."""
    knows_core_metrics: ClassVar[bool] = True
    """Otherwise it is asked only for those that the project names."""

    def sensitivity(self, metric: str) -> float:
        """1 less its two error rates on the metric, where those are known."""
        return 1.0


GeneratorSettings = Annotated[
    LocalGeneratorSettings | EndpointGeneratorSettings | PluginSettings, Field(discriminator="kind")
]

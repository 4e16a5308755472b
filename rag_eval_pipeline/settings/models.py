"""The `judge` and `generator` sections."""

from typing import Annotated, Literal

from pydantic import Field

from rag_eval_pipeline.domain.base import Text
from rag_eval_pipeline.settings.base import Section, Share, Target
from rag_eval_pipeline.settings.endpoints import EndpointSettings

DEFAULT_JUDGE_MODEL = "MoritzLaurer/deberta-v3-base-zeroshot-v2.0"


class PluginSettings(Section):
    """An object of your own that implements `Judge` or `Generator`."""

    kind: Literal["python"]
    target: Target
    """`module:name` of a class or function that makes it, imported from the project's folder."""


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


class LocalJudgeSettings(Section):
    """An entailment model that runs in this process and needs no key."""

    kind: Literal["local"] = "local"
    model: str = DEFAULT_JUDGE_MODEL
    """A sequence classifier: a Hugging Face name or a folder."""
    threshold: Share = 0.5
    """The probability from which a claim counts as supported."""
    word_credit: bool | None = None
    """Let shared words offset the model's doubt. Unset, only the default model gets this."""
    quantise: bool = True
    """Run a DeBERTa-v3 model in 8-bit integers on an x86 processor, which is faster."""
    english_only: bool = True
    """Report other languages as judge errors. Set to false for a multilingual model."""


class EndpointJudgeSettings(EndpointSettings):
    """A model behind an OpenAI-compatible endpoint."""

    kind: Literal["ragas", "compact"]
    """`ragas` runs the RAGAS library's metrics. `compact` scores the same in two calls a case."""
    embedding_model: Text = "text-embedding-3-small"
    """At the same endpoint. Only `answer_relevancy` and `answer_correctness` use it."""


JudgeSettings = Annotated[
    LocalJudgeSettings | EndpointJudgeSettings | PluginSettings, Field(discriminator="kind")
]
GeneratorSettings = Annotated[
    LocalGeneratorSettings | EndpointGeneratorSettings | PluginSettings, Field(discriminator="kind")
]

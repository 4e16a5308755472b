"""The `judge` and `generator` sections."""

from typing import Annotated, Literal

from pydantic import Field

from rag_eval_pipeline.settings.base import Section, Target
from rag_eval_pipeline.settings.local_judge import LocalJudgeSettings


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


JudgeSettings = Annotated[LocalJudgeSettings | PluginSettings, Field(discriminator="kind")]
GeneratorSettings = Annotated[LocalGeneratorSettings | PluginSettings, Field(discriminator="kind")]

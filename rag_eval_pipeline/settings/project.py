"""The top level of `rag-eval.yaml`."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Annotated, Literal

from pydantic import Discriminator, Field, StringConstraints, Tag

from rag_eval_pipeline.domain.base import SCHEMA_VERSION, Text
from rag_eval_pipeline.settings.base import Duration, Section, Share
from rag_eval_pipeline.settings.gates import DeploySettings, GateSettings
from rag_eval_pipeline.settings.golden import GoldenSettings
from rag_eval_pipeline.settings.metrics import CustomMetrics
from rag_eval_pipeline.settings.models import (
    GeneratorSettings,
    JudgeSettings,
    LocalGeneratorSettings,
    PluginSettings,
)
from rag_eval_pipeline.settings.orchestration import ExecutionSettings, SensorSettings
from rag_eval_pipeline.settings.production import ProductionSettings
from rag_eval_pipeline.settings.systems import SystemSettings

# A config's name is also a file's name and a Dagster partition key.
ConfigName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$")]


class CorpusFunction(PluginSettings):
    """A function of your own that yields each `Document`."""

    watch: tuple[str, ...] = ()
    """Files and folders whose change makes a sensor call it again."""


class CorpusTable(Section):
    """A table of documents, with headings of its own."""

    path: Text
    """The file, or a saved Hugging Face dataset."""
    map: dict[Literal["id", "title", "text"], str] = {}
    """Each field's column, or a JMESPath into the row. With `id: ""`, the text is its id."""


def _corpus_kind(value: object) -> str:
    if not isinstance(value, dict | Section):
        return "name"
    return "table" if dict(value).keys() & {"path", "map"} else "python"


CorpusSetting = Annotated[
    Annotated[Text, Tag("name")]
    | Annotated[CorpusTable, Tag("table")]
    | Annotated[CorpusFunction, Tag("python")],
    Discriminator(_corpus_kind),
]


class Settings(Section):
    """All but the kinds of system and of judge, which `engine.ProjectSettings` fills in."""

    schema_version: int = Field(default=SCHEMA_VERSION, le=SCHEMA_VERSION)
    """The format of this file."""
    corpus: CorpusSetting | None = None
    """A folder of documents, a table of them (JSONL, CSV, Parquet), a SQuAD file, or a function.
    Without one, cases have no evidence, and replies are scored against references."""
    addresses: dict[Text, str] = {}
    """Where a page's address does not end in its file's path: the beginning of the address, with
    the beginning of the document's id to put in its place."""
    configs: Mapping[ConfigName, SystemSettings]
    generator: GeneratorSettings = LocalGeneratorSettings()
    """The model that writes questions."""
    judge: JudgeSettings
    golden: GoldenSettings = GoldenSettings()
    """How the golden set is made and weighed."""
    metrics: tuple[str, ...] = ()
    """Reported beside all that are gated."""
    custom_metrics: CustomMetrics = {}
    """Metrics of your own, and other models for the opt-in ones. Each is reported."""
    gates: dict[str, GateSettings] | None = None
    """A rule for each gated metric. Leave it out for the default gates."""
    max_error_rate: Share = 0.02
    """Errors on more of a metric's cases than this leave the verdict undecided."""
    max_outdated: Share = 0.10
    """More cases than this with a reworded quote leave the verdict undecided."""
    max_stale: Share = 0.0
    """More replies than this with text that has left the corpus leave the verdict undecided. A
    `recorded` config is allowed `max_outdated`, where that is more."""
    refusal_phrases: tuple[Text, ...] | None = None
    """What your system says when it has no answer. Replaces the built-in reading of English."""
    settle_seconds: float = Field(default=30, ge=0)
    """How long files must stay unchanged before a sensor acts on them."""
    sensors: SensorSettings = SensorSettings()
    """The runs that sensors start."""
    execution: ExecutionSettings = ExecutionSettings()
    """Where Dagster runs its steps."""
    deploy: DeploySettings = DeploySettings()
    """What may be released, and how."""
    retention: Duration = timedelta(days=90)
    """How long `rag-eval prune` keeps a run that nothing rests on."""
    production: ProductionSettings | None = None
    """Live traffic. With this section, Dagster pulls, scores and watches it on a schedule."""

    @property
    def traffic(self) -> ProductionSettings:
        """The `production` section, or its defaults: the `traces` commands work without one."""
        return self.production or ProductionSettings()

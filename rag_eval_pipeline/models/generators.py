"""From the `generator` setting to a generator."""

from rag_eval_pipeline.domain.protocols import Generator
from rag_eval_pipeline.models.embedded import model_source
from rag_eval_pipeline.models.instruct import LocalGenerator
from rag_eval_pipeline.models.plugins import load_plugin
from rag_eval_pipeline.store.workspace import Workspace


def open_generator(workspace: Workspace) -> Generator:
    settings = workspace.settings.generator
    if settings.kind == "python":
        generator: Generator = load_plugin(settings.target, workspace.root)()
        return generator
    return LocalGenerator(settings.model, model_source(settings.model, workspace.root))

"""From the `generator` setting to a generator."""

from collections.abc import Sequence

from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.protocols import Generator, Prompt
from rag_eval_pipeline.models.connection import BlankError, ModelError
from rag_eval_pipeline.models.embedded import model_source
from rag_eval_pipeline.models.endpoint import Endpoint
from rag_eval_pipeline.models.instruct import LocalGenerator
from rag_eval_pipeline.models.parallel import in_parallel
from rag_eval_pipeline.settings.plugins import load_plugin
from rag_eval_pipeline.store.workspace import Workspace

_HOPELESS = 4
"""So many prompts that all fail are the endpoint's fault, and not the prompts'."""


def open_generator(workspace: Workspace) -> Generator:
    settings = workspace.settings.generator
    if settings.kind == "python":
        generator: Generator = load_plugin(settings.target, workspace.root)()
        return generator
    if settings.kind == "openai":
        return EndpointGenerator(Endpoint(settings, workspace, "generator"))
    return LocalGenerator(settings.model, model_source(settings.model, workspace.root))


class EndpointGenerator:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self.name = endpoint.settings.model

    def complete(self, prompts: Sequence[Prompt]) -> list[str]:
        """A prompt that fails by itself gets a blank reply. No endpoint is given an opening."""
        replies = dict(in_parallel(self._reply, set(prompts), self._endpoint.settings.concurrency))
        failures = [reply for reply in replies.values() if isinstance(reply, ModelError)]
        if len(failures) == len(replies) >= _HOPELESS:
            raise UserError(f"The generator failed on {len(failures)} prompts: {failures[0]}.")
        return [reply if isinstance(reply := replies[prompt], str) else "" for prompt in prompts]

    def _reply(self, prompt: Prompt) -> str | ModelError:
        try:
            return self._endpoint.complete(
                prompt.text, system=prompt.instruction, examples=prompt.examples
            ).text
        except BlankError:
            return ""
        except ModelError as error:
            return error

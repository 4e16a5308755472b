"""The builtin system's answers from a model behind an endpoint."""

from collections.abc import Iterator, Sequence

from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.replies import Attempt
from rag_eval_pipeline.domain.text import read_text
from rag_eval_pipeline.models.connection import ModelError
from rag_eval_pipeline.models.endpoint import Endpoint
from rag_eval_pipeline.settings.answerer import PLACEHOLDER, AnswererSettings, check_prompt
from rag_eval_pipeline.store.workspace import Workspace
from rag_eval_pipeline.systems.asking import Respondent, ask_concurrently

_PROMPT = """\
Answer the question briefly, from the passages alone. If they do not hold the answer, reply \
"I don't know."

Passages:
{contexts}

Question: {question}"""


class AnsweringRespondent(Respondent):
    """Adds an answer to what a retriever found. The two are cached apart, so prompts share their
    retrieval, and an edit to one page asks the model again only where that page is retrieved.
    """

    def __init__(
        self, retriever: Respondent, settings: AnswererSettings, workspace: Workspace, config: str
    ) -> None:
        self._retriever = retriever
        self._settings = settings
        self._template = _template(settings, workspace)
        self._endpoint = Endpoint(settings, workspace, f"configs.{config}.answerer")

    def ask(self, cases: Sequence[Case], *, fresh: bool) -> Iterator[Attempt]:
        retrieved = {item.case_id: item for item in self._retriever.ask(cases, fresh=fresh)}
        return ask_concurrently(
            lambda case: self._answer(case.question, retrieved[case.id], fresh),
            cases,
            self._settings.concurrency,
        )

    def doubts(self, cases: Sequence[Case]) -> list[str]:
        return self._retriever.doubts(cases)

    def close(self) -> None:
        self._retriever.close()

    def _answer(self, question: str, retrieved: Attempt, fresh: bool) -> Attempt:
        if (reply := retrieved.reply) is None:
            return retrieved
        numbered = (f"[{rank}] {text}" for rank, text in enumerate(reply.passages, 1))
        values = {"question": question, "context": "\n\n".join(numbered)}
        # In one pass, so that a placeholder in a question or a passage stays text.
        prompt = PLACEHOLDER.sub(lambda match: values[match[1] or match[2]], self._template)
        try:
            made = self._endpoint.complete(
                prompt, system=self._settings.system_prompt, cache=not fresh
            )
        except ModelError as error:
            return Attempt(case_id=retrieved.case_id, error=f"the answerer failed: {error}")
        answered = {"answer": made.text, "usage": made.usage, "cost_usd": made.cost_usd}
        return Attempt(
            case_id=retrieved.case_id,
            reply=reply.model_copy(update=answered),
            latency_ms=(retrieved.latency_ms or 0) + made.seconds * 1000,
            cached=retrieved.cached or made.cached,
            model=made.served.model,
        )


def _template(settings: AnswererSettings, workspace: Workspace) -> str:
    if settings.prompt_file is None:
        return settings.prompt or _PROMPT
    path = workspace.path(settings.prompt_file)
    try:
        return check_prompt(read_text(path).strip())
    except ValueError as error:
        raise UserError(f"{path}: {error}.") from None

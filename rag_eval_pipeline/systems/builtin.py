"""The reference RAG system."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Discriminator, Field, Tag, model_validator

from rag_eval_pipeline.corpus.snapshots import require_documents
from rag_eval_pipeline.domain.replies import Context, Reply
from rag_eval_pipeline.settings.answerer import AnswererSettings
from rag_eval_pipeline.settings.base import Share
from rag_eval_pipeline.settings.models import DEFAULT_EMBEDDING_MODEL
from rag_eval_pipeline.systems.adapter import Setup, SystemAdapter
from rag_eval_pipeline.systems.answering import AnsweringRespondent
from rag_eval_pipeline.systems.asking import FunctionRespondent, Respondent
from rag_eval_pipeline.systems.extractive import extract_answer
from rag_eval_pipeline.systems.retrieval import Retriever

_VERSION = 1  # raised with any change that alters replies
_REFUSAL = "I don't know."


def _answerer_kind(value: object) -> str:
    return "extractive" if isinstance(value, str) else "openai"


# Tagged, so that a mistake is reported against the form that the user chose.
Answerer = Annotated[
    Annotated[Literal["extractive"], Tag("extractive")]
    | Annotated[AnswererSettings, Tag("openai")],
    Discriminator(_answerer_kind),
]


class BuiltinConfig(SystemAdapter):
    """The reference RAG system, for trying chunking and retrieval choices on a corpus."""

    cacheable = True
    kind: Literal["builtin"]
    retriever: Literal["bm25", "dense", "hybrid"] = "bm25"
    """`hybrid` fuses the other two by reciprocal rank."""
    chunk_size: int | None = Field(default=800, ge=20)
    """In characters; null keeps documents whole."""
    chunk_overlap: int = Field(default=0, ge=0)
    """Characters shared by neighbouring chunks."""
    top_k: int = Field(default=5, ge=1)
    """Contexts returned."""
    language: str = "english"
    """The Snowball stemmer for BM25, or `none`."""
    embedding_model: str = DEFAULT_EMBEDDING_MODEL
    """For `dense` and `hybrid`: a Hugging Face name or a folder."""
    reranker: str | None = None
    """A cross-encoder, such as cross-encoder/ms-marco-MiniLM-L6-v2."""
    rerank_depth: int = Field(default=20, ge=1)
    """Chunks given to the reranker."""
    answerer: Answerer | None = None
    """`extractive` answers with the best sentence of the contexts; `{kind: openai, ...}` asks a
    model. Without one: retrieval only."""
    abstain_below: Share = 0.5
    """The extractive answerer refuses when its sentence matches less of the question than this."""

    @property
    def endpoint(self) -> AnswererSettings | None:
        """The answerer, if it is a model behind an endpoint."""
        return self.answerer if isinstance(self.answerer, AnswererSettings) else None

    @model_validator(mode="after")
    def _overlap_fits(self) -> Self:
        if self.chunk_size is not None and self.chunk_overlap >= self.chunk_size:
            raise ValueError("chunk_overlap must be smaller than chunk_size")
        return self

    def open(self, setup: Setup) -> Respondent:
        require_documents(setup.corpus, f"The builtin system of '{setup.config}'")
        if self.endpoint:
            alone = self.model_copy(update={"answerer": None}).open(setup)
            return AnsweringRespondent(alone, self.endpoint, setup.workspace, setup.config)
        replies = self.reply_cache(setup, _VERSION)
        return FunctionRespondent(lambda: BuiltinSystem(self, setup), replies)

    def watched(self, root: Path) -> list[str]:
        folders = [
            name for name in self.embedded_models if (root / Path(name).expanduser()).is_dir()
        ]
        prompt = self.endpoint.prompt_file if self.endpoint else None
        return [*self.watch, *folders, *filter(None, [prompt])]

    @property
    def most_contexts(self) -> int:
        return self.top_k

    @property
    def answer_models(self) -> list[str]:
        return [*super().answer_models, *([self.endpoint.model] if self.endpoint else ())]

    @property
    def secrets(self) -> list[str]:
        return list(filter(None, [self.endpoint.secret_variable])) if self.endpoint else []

    @property
    def embedded_models(self) -> list[str]:
        embedder = None if self.retriever == "bm25" else self.embedding_model
        return list(filter(None, [embedder, self.reranker]))

    def setting_for(self, part: str) -> str:
        return "`answerer`" if part == "answer" else "`retriever`"


class BuiltinSystem:
    """A `System`, like any that a user writes."""

    def __init__(self, config: BuiltinConfig, setup: Setup) -> None:
        self._config = config
        self._retriever = Retriever(config, setup.corpus, setup.workspace)
        # Build the indexes and load the models now, outside any question's latency.
        self._retriever.retrieve(next(iter(setup.corpus.documents.values())).text[:200])

    def __call__(self, question: str) -> Reply:
        chunks = self._retriever.retrieve(question)
        contexts = tuple(
            Context(text=c.text, doc_id=c.document.id, id=f"{c.document.id}#{c.start}")
            for c in chunks
        )
        if self._config.answerer is None:
            return Reply(contexts=contexts)
        answer = extract_answer(
            question, chunks, self._retriever.lexical, self._config.abstain_below
        )
        return Reply(contexts=contexts, answer=answer or _REFUSAL, abstained=answer is None)

"""The `configs` section: the systems to evaluate."""

import json
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Discriminator, Field, JsonValue, Tag, model_validator

from rag_eval_pipeline.settings.answerer import AnswererSettings
from rag_eval_pipeline.settings.base import Command, Section, Share, Target
from rag_eval_pipeline.settings.http import QUESTION, Headers, ReplyPaths, Url


def _upper(value: object) -> str:
    return str(value).upper()


def _answerer_kind(value: object) -> str:
    return "extractive" if isinstance(value, str) else "openai"


# Tagged, so that a mistake is reported against the form that the user chose.
Answerer = Annotated[
    Annotated[Literal["extractive"], Tag("extractive")]
    | Annotated[AnswererSettings, Tag("openai")],
    Discriminator(_answerer_kind),
]


class _Config(Section):
    compare_to: str | None = None
    """The config whose baseline this one is gated against. By default, its own."""
    watch: tuple[str, ...] = ()
    """Files and folders that are part of the system. A change to one re-runs the config."""
    answer_model: str | None = None
    """The model that writes your system's answers, so that reports can warn if it is the judge."""


class BuiltinConfig(_Config):
    """The reference RAG system, for trying chunking and retrieval choices on a corpus."""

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
    embedding_model: str = "sentence-transformers/all-MiniLM-L6-v2"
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


class LiveConfig(_Config):
    """A system of your own, which is asked afresh in every run."""

    prepare: Command = ()
    """Run once before a run's first question, without a shell, to rebuild your index."""
    timeout_seconds: float = Field(default=60, gt=0)
    """For one question."""


class PythonConfig(LiveConfig):
    """A function of your own, called in a process of its own."""

    kind: Literal["python"]
    target: Target
    """`module:function`, imported from the project's folder. It takes the question."""
    interpreter: str | None = None
    """Your app's own Python, such as `.venv/bin/python`. By default, the one that runs rag-eval."""
    concurrency: int = Field(default=1, ge=1, le=256)
    """Processes asked side by side."""


class HttpConfig(LiveConfig):
    """A running service that takes and gives JSON."""

    kind: Literal["http"]
    url: Url
    """It may hold `{question}`, and `${NAME}` for a variable of the environment."""
    method: Annotated[Literal["POST", "PUT", "GET"], BeforeValidator(_upper)] = "POST"
    """With GET, the keys of `body` go into the query string."""
    headers: Headers = {}
    """Write a secret as `${NAME}`, to take it from the environment."""
    body: JsonValue = None
    """The JSON to send, with `"{question}"` in it. By default `{question: "{question}"}`."""
    paths: ReplyPaths = ReplyPaths()
    """Where the response holds the answer and the contexts."""
    concurrency: int = Field(default=4, ge=1, le=256)
    """Requests in flight."""
    retries: int = Field(default=6, ge=0, le=20)
    """After HTTP 408, 429 or 5xx, or a broken connection. A time-out is retried once at most."""

    @property
    def request_body(self) -> JsonValue:
        if self.body is None and not QUESTION.search(self.url):
            return {"question": "{question}"}
        return self.body

    @model_validator(mode="after")
    def _sends_the_question(self) -> Self:
        if not QUESTION.search(json.dumps([self.url, self.request_body])):
            raise ValueError('`body` must hold "{question}", in quotes, where the question goes')
        if self.method == "GET" and not isinstance(self.body, dict | None):
            raise ValueError("with GET, `body` is the query string, so it must have keys")
        return self


class RecordedConfig(_Config):
    """Replies that were saved to a file."""

    kind: Literal["recorded"]
    path: str
    """A table of replies, each with its case's `id` or `question`."""


Config = Annotated[
    BuiltinConfig | PythonConfig | HttpConfig | RecordedConfig, Field(discriminator="kind")
]

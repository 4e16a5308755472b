"""The `configs` section: the systems to evaluate."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from rag_eval_pipeline.settings.base import Command, Section, Share, Target


class _Config(Section):
    compare_to: str | None = None
    """The config whose baseline this one is gated against. By default, its own."""
    watch: tuple[str, ...] = ()
    """Files and folders that are part of the system. A change to one re-runs the config."""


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
    answerer: Literal["extractive"] | None = None
    """`extractive` answers with the best sentence of the contexts. Without one: retrieval only."""
    abstain_below: Share = 0.5
    """The extractive answerer refuses when its sentence matches less of the question than this."""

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
    concurrency: int = Field(default=1, ge=1)
    """Processes asked side by side."""


class RecordedConfig(_Config):
    """Replies that were saved to a file."""

    kind: Literal["recorded"]
    path: str
    """A table of replies, each with its case's `id` or `question`."""


Config = Annotated[BuiltinConfig | PythonConfig | RecordedConfig, Field(discriminator="kind")]

"""Stop quality regressions in a RAG system from shipping. This module is the whole public API."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rag_eval_pipeline.domain.cases import Case
    from rag_eval_pipeline.domain.documents import Document
    from rag_eval_pipeline.domain.errors import Refused, UserError
    from rag_eval_pipeline.domain.protocols import Generator, Judge, Judgement, Sample, System
    from rag_eval_pipeline.domain.replies import Context, Reply
    from rag_eval_pipeline.domain.scores import Claim, Score
    from rag_eval_pipeline.domain.verdicts import Verdict
    from rag_eval_pipeline.project import Project
    from rag_eval_pipeline.systems.adapter import SystemAdapter

__all__ = [
    "Case",
    "Claim",
    "Context",
    "Document",
    "Generator",
    "Judge",
    "Judgement",
    "Project",
    "Refused",
    "Reply",
    "Sample",
    "Score",
    "System",
    "SystemAdapter",
    "UserError",
    "Verdict",
]

# Loaded on first use: `rag-eval --help`, and an app that imports only `Reply`, skip the rest.
_DOMAIN = ("cases", "documents", "errors", "protocols", "replies", "scores", "verdicts")
_MODULES = (*(f"domain.{name}" for name in _DOMAIN), "systems.adapter", "project")


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    modules = (import_module(f"{__name__}.{module}") for module in _MODULES)
    return next(getattr(module, name) for module in modules if hasattr(module, name))

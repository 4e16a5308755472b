"""Stop quality regressions in a RAG system from shipping. This module is the whole public API."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rag_eval_pipeline.domain.cases import Case
    from rag_eval_pipeline.domain.errors import Refused, UserError
    from rag_eval_pipeline.domain.protocols import Generator, Judge, System
    from rag_eval_pipeline.domain.replies import Context, Reply
    from rag_eval_pipeline.domain.verdicts import Verdict
    from rag_eval_pipeline.project import Project

__all__ = [
    "Case",
    "Context",
    "Generator",
    "Judge",
    "Project",
    "Refused",
    "Reply",
    "System",
    "UserError",
    "Verdict",
]

# Loaded on first use: `rag-eval --help`, and an app that imports only `Reply`, skip the rest.
_MODULES = {
    "Case": "domain.cases",
    "Context": "domain.replies",
    "Generator": "domain.protocols",
    "Judge": "domain.protocols",
    "Project": "project",
    "Refused": "domain.errors",
    "Reply": "domain.replies",
    "System": "domain.protocols",
    "UserError": "domain.errors",
    "Verdict": "domain.verdicts",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)

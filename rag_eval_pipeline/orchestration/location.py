"""The code location that `rag-eval ui` serves: the project that RAG_EVAL_PROJECT names."""

import os

from rag_eval_pipeline.orchestration.definitions import build_definitions
from rag_eval_pipeline.project import Project

defs = build_definitions(Project(os.environ.get("RAG_EVAL_PROJECT", ".")))

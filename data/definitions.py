"""All that a project needs in order to be a Dagster code location."""

from pathlib import Path

from rag_eval_pipeline import Project
from rag_eval_pipeline.orchestration import build_definitions

defs = build_definitions(Project(Path(__file__).parent))

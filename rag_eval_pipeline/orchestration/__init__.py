"""The lifecycle as Dagster definitions. Hang your own assets below these keys."""

from rag_eval_pipeline.orchestration.definitions import build_definitions
from rag_eval_pipeline.orchestration.keys import (
    BASELINE,
    CANDIDATES,
    CORPUS_SNAPSHOT,
    DEPLOYMENT,
    EVAL_RESULTS,
    GOLDEN_VERSION,
    REVIEW_SAMPLE,
    VERDICT,
)

__all__ = [
    "BASELINE",
    "CANDIDATES",
    "CORPUS_SNAPSHOT",
    "DEPLOYMENT",
    "EVAL_RESULTS",
    "GOLDEN_VERSION",
    "REVIEW_SAMPLE",
    "VERDICT",
    "build_definitions",
]

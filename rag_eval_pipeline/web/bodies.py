"""What the page sends."""

from pydantic import ConfigDict

from rag_eval_pipeline.domain.base import Record


class Body(Record):
    # FastAPI warns about its own field settings when a model's schema is built late.
    model_config = ConfigDict(defer_build=False)


class Signed(Body):
    reviewer: str

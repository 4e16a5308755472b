"""What a route is given: the project, and what the page sent."""

from typing import Annotated

from fastapi import Depends, Request
from pydantic import ConfigDict

from rag_eval_pipeline.domain.base import Record
from rag_eval_pipeline.engine import Engine


def _engine(request: Request) -> Engine:
    """Opened for each request, since commands, sensors and git change the project meanwhile."""
    return Engine.open(request.app.state.root, kept=request.app.state.kept)


Opened = Annotated[Engine, Depends(_engine)]


class Body(Record):
    # FastAPI warns about its own field settings when a model's schema is built late.
    model_config = ConfigDict(defer_build=False)


class Signed(Body):
    reviewer: str

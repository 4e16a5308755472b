"""How a route reaches the project, which commands, sensors and git change meanwhile."""

from typing import Annotated

from fastapi import Depends, Request

from rag_eval_pipeline.engine import Engine


def _engine(request: Request) -> Engine:
    return Engine.open(request.app.state.root, kept=request.app.state.kept)


Opened = Annotated[Engine, Depends(_engine)]

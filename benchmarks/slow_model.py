"""The tests' stand-in for a model, behind a fixed delay, in a process of its own."""

import json
import multiprocessing
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

from rag_eval_pipeline_tests.support.model_server import ModelServer, Request
from rag_eval_pipeline_tests.support.word_model import word_model

_DEEPEVAL_REPLIES = {
    "Truths": {"truths": ["A fact that one of the contexts states."] * 5},
    "Claims": {"claims": ["A claim that the answer makes."] * 3},
    "Verdicts": {"verdicts": [{"verdict": "yes", "reason": "It says so."}] * 5},
}


class Traffic(NamedTuple):
    calls: int
    prompt_tokens: float
    """Characters over four, schemas included."""
    most_in_flight: int


class SlowModel:
    def __init__(self, latency: float) -> None:
        self._pipe, far_end = multiprocessing.Pipe()
        multiprocessing.Process(target=_serve, args=(far_end, latency), daemon=True).start()
        self.url: str = self._pipe.recv()

    def traffic(self) -> Traffic:
        """Since this was last called."""
        self._pipe.send(True)
        return Traffic(*self._pipe.recv())


def _respond(request: Request) -> Any:
    """DeepEval's prompts get replies of the right form, and the others are judged by words."""
    schema = request.body.get("response_format", {}).get("json_schema", {}).get("name")
    return (
        _DEEPEVAL_REPLIES[schema] if request.body["model"] != "test-model" else word_model(request)
    )


def _size(request: Request) -> int:
    parts = [message["content"] for message in request.body["messages"]]
    texts = [part if isinstance(part, str) else part[0]["text"] for part in parts]
    schema = json.dumps(request.body.get("response_format"), separators=(",", ":"))
    return len("\n".join(texts) + schema)


def _serve(pipe: Connection, latency: float) -> None:
    with ModelServer(_respond, latency) as server:
        pipe.send(server.url)
        while pipe.recv():
            requests = server.take()
            pipe.send((len(requests), sum(map(_size, requests)) / 4, server.most_in_flight))
            server.most_in_flight = 0

"""The stand-in for a model, behind a fixed delay, in a process of its own."""

import json
import multiprocessing
from functools import partial
from multiprocessing.connection import Connection
from time import monotonic, sleep
from typing import Any, NamedTuple

from testbed.model_server import ModelServer, Request
from testbed.word_model import word_model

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
    if request.body["model"] == "test-model":
        return word_model(request)
    for message in request.body["messages"]:
        message["content"] = "".join(part["text"] for part in message["content"])
    return _DEEPEVAL_REPLIES[request.body["response_format"]["json_schema"]["name"]]


def _on_time(latency: float, request: Request) -> Any:
    """The stand-in's own work is part of the delay, so that it is not charged to the client."""
    reply = _respond(request)
    sleep(max(0, request.at + latency - monotonic()))
    return reply


def _size(request: Request) -> int:
    return len(
        request.text + json.dumps(request.body.get("response_format"), separators=(",", ":"))
    )


def _serve(pipe: Connection, latency: float) -> None:
    with ModelServer(partial(_on_time, latency)) as server:
        pipe.send(server.url)
        while pipe.recv():
            requests = server.take()
            pipe.send((len(requests), sum(map(_size, requests)) / 4, server.most_in_flight))
            server.most_in_flight = 0

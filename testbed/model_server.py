"""An OpenAI-compatible server on loopback, whose replies a test decides.

    with ModelServer(lambda request: "Forty euros.") as server:
        shop.configure(judge=server.settings(kind="compact"))

`server.respond` takes a `Request`, and gives the reply's text, a dict to send as JSON text, or a
`Response`. By default it is `word_model`, which judges by words and is always right in form.
"""

import json
import random
import sys
import threading
import time
import zlib
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from testbed.judges import words
from testbed.word_model import word_model


@dataclass
class Request:
    path: str
    headers: dict
    body: dict
    at: float = field(default_factory=time.monotonic)

    @property
    def prompt(self):
        return self.body["messages"][-1]["content"]

    @property
    def text(self):
        """All that the model would read."""
        return "\n".join(message["content"] for message in self.body.get("messages", ()))


@dataclass
class Response:
    content: str | None = None
    finish_reason: str = "stop"
    status: int = 200
    """0 hangs up without a word."""
    body: object = None
    """Sent in place of a completion."""
    headers: dict = field(default_factory=dict)


def failure(status, message="it failed", headers=None, **details):
    body = {"error": {"message": message, **details}}
    return Response(status=status, body=body, headers=headers or {})


def flaky(respond, rate=0.2, seed=0):
    """`respond`, but a share of requests meet a server error, a rate limit or a hang-up."""
    chance = random.Random(seed)
    limited = failure(429, "slow down", {"retry-after-ms": "5"})
    faults = [failure(500), failure(503), limited, Response(status=0)]
    return lambda request: chance.choice(faults) if chance.random() < rate else respond(request)


def word_vector(text):
    vector = [0.0] * 64
    for word in words(text):
        vector[zlib.crc32(word.encode()) % 64] += 1
    return vector


class ModelServer:
    def __init__(self, respond=word_model, latency=0.0, port=0, tls=None):
        self.respond, self.latency = respond, latency
        self.served = "test-model-2025-01"
        self.requests = []
        self.most_in_flight = self._in_flight = 0
        self._lock = threading.Lock()
        self._server = _Server(("127.0.0.1", port), _Handler)
        self._server.owner = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_port
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def settings(self, **settings):
        return {"model": "test-model", "base_url": self.url, **settings}

    def take(self):
        """The requests since this was last called."""
        with self._lock:
            taken, self.requests = self.requests, []
        return taken

    def handle(self, request):
        with self._lock:
            self.requests.append(request)
            self._in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self._in_flight)
        try:
            time.sleep(self.latency)
            return self._embed(request) if "input" in request.body else self._chat(request)
        finally:
            with self._lock:
                self._in_flight -= 1

    def _embed(self, request):
        texts = request.body["input"]
        texts = [texts] if isinstance(texts, str) else texts
        data = [{"index": n, "embedding": word_vector(text)} for n, text in enumerate(texts)]
        return Response(body={"data": data, "usage": {"prompt_tokens": len(" ".join(texts)) // 4}})

    def _chat(self, request):
        reply = self.respond(request)
        if not isinstance(reply, Response):
            reply = Response(reply if isinstance(reply, str) else json.dumps(reply))
        if reply.body is not None or reply.status != 200:
            return reply
        schema = json.dumps(request.body.get("response_format", ""))[2:]
        read, written = len(request.text + schema) // 4, len(reply.content or "") // 4
        message = {"role": "assistant", "content": reply.content}
        body = {
            "id": "chat-1",
            "object": "chat.completion",
            "created": 0,
            "model": self.served,
            "choices": [{"index": 0, "message": message, "finish_reason": reply.finish_reason}],
            "usage": {
                "prompt_tokens": read,
                "completion_tokens": written,
                "total_tokens": read + written,
            },
        }
        return Response(body=body)


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request, address):
        """A client that was killed or timed out is no fault; a mistake in a test's script is."""
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        reply = self.server.owner.handle(Request(self.path, headers, body))
        if not reply.status:
            self.close_connection = True
            return
        data = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        sent = {"content-type": "application/json", "content-length": len(data), **reply.headers}
        for name, value in sent.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass

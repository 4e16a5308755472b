"""The shop's RAG service on loopback, whose responses a test decides.

`respond` takes a `Call`, and gives JSON to send or a `Raw` response.
"""

import json
import re
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

from testbed.shop import good_reply


@dataclass
class Call:
    method: str
    path: str
    headers: dict
    body: object
    at: float = field(default_factory=time.monotonic)

    @property
    def item(self):
        """The number of the item that the question is about."""
        return int(re.search(r"item(\d+)", f"{unquote(self.path)} {self.body}", re.I)[1])


@dataclass
class Raw:
    status: int = 200
    """0 hangs up without a word."""
    text: str = ""
    headers: dict = field(default_factory=dict)
    seconds_a_byte: float = 0


def sse(*events):
    """Each is its data, as text or JSON, or a pair of its name and its data."""
    text = ""
    for event in events:
        name, data = event if isinstance(event, tuple) else (None, event)
        data = data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)
        text += f"event: {name}\n" * bool(name) + f"data: {data}\n\n"
    return Raw(text=text, headers={"content-type": "text/event-stream; charset=utf-8"})


def ndjson(*events):
    text = "".join(json.dumps(event, ensure_ascii=False) + "\n" for event in events)
    return Raw(text=text, headers={"content-type": "application/x-ndjson"})


def answers_well(call):
    return good_reply(call.item)


class Service(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, respond=answers_well):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.respond, self.calls = respond, []
        self.url = f"http://127.0.0.1:{self.server_port}/ask"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def config(self, **settings):
        return {"kind": "http", "url": self.url, **settings}

    def take(self):
        """The calls since this was last called."""
        taken, self.calls = self.calls, []
        return taken


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def serve(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        call = Call(self.command, self.path, dict(self.headers), json.loads(body or "null"))
        self.server.calls.append(call)
        reply = self.server.respond(call)
        reply = reply if isinstance(reply, Raw) else Raw(text=json.dumps(reply))
        if not reply.status:
            return
        data = reply.text.encode()
        self.send_response(reply.status)
        for name, value in {"content-length": len(data), **reply.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        step = 1 if reply.seconds_a_byte else len(data) or 1
        for start in range(0, len(data), step):
            time.sleep(reply.seconds_a_byte)
            self.wfile.write(data[start : start + step])

    do_GET = do_POST = do_PUT = serve  # noqa: N815

    def handle(self):
        with suppress(ConnectionError):  # the client was killed, or gave up
            super().handle()

    def log_message(self, *_):
        pass

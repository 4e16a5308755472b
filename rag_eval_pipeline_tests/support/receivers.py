"""Servers on loopback that take what production sends: a webhook and an OTLP collector."""

import base64
import gzip
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


class Receiver:
    """`respond` gives a status, and text, a JSON value or protobuf bytes.

    `failures` are served first: each a status, or a status and its body.
    """

    def __init__(self):
        self.failures, self.requests = [], []
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                url = urlsplit(self.path)
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                if self.headers.get("Content-Encoding") == "gzip":
                    body = gzip.decompress(body)
                query = dict(parse_qsl(url.query))
                receiver.requests.append((url.path, query, self.headers))
                failure = receiver.failures.pop(0) if receiver.failures else None
                if isinstance(failure, int):
                    failure = failure, {"message": "not now"}
                status, content = failure or receiver.respond(url.path, query, self.headers, body)
                if isinstance(content, bytes):
                    kind, data = "application/x-protobuf", content
                elif isinstance(content, str):
                    kind, data = "text/html", content.encode()
                else:
                    kind, data = "application/json", json.dumps(content).encode()
                self.send_response(status)
                self.send_header("Content-Type", kind)
                self.send_header("Content-Length", str(len(data)))
                self.send_header("Retry-After", "1")
                self.end_headers()
                self.wfile.write(data)

            do_POST = do_GET  # noqa: N815

            def log_message(self, *arguments):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()


class Webhook(Receiver):
    """As Slack's incoming webhooks: a JSON object with `text`, and one word in reply."""

    def __init__(self):
        super().__init__()
        self.texts = []

    def respond(self, path, query, headers, body):
        if headers.get_content_type() != "application/json":
            return 400, "invalid_payload"
        if not isinstance(text := json.loads(body).get("text"), str) or not text:
            return 400, "no_text"
        self.texts.append(text)
        return 200, "ok"


class Collector(Receiver):
    """Appends spans to `file` as OTLP JSON lines, and keeps log records in `events`."""

    def __init__(self, file):
        super().__init__()
        self.file, self.events, self.rejects = file, [], 0

    def respond(self, path, query, headers, body):
        from opentelemetry.proto.collector.logs.v1 import logs_service_pb2 as logs

        if path == "/v1/traces":
            with self.file.open("a") as file:
                file.write(json.dumps(otlp_json(body)) + "\n")
            return 200, b""
        request = logs.ExportLogsServiceRequest.FromString(body)
        scopes = (scope for resource in request.resource_logs for scope in resource.scope_logs)
        self.events += [record for scope in scopes for record in scope.log_records]
        partial = {"rejected_log_records": self.rejects, "error_message": "too old"}
        response = logs.ExportLogsServiceResponse(partial_success=partial if self.rejects else None)
        return 200, response.SerializeToString()


def otlp_json(protobuf):
    """OTLP JSON is protobuf's JSON, but with ids in hex and enums as numbers."""
    from google.protobuf.json_format import MessageToDict
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

    message = ExportTraceServiceRequest.FromString(protobuf)
    request = MessageToDict(message, use_integers_for_enums=True)
    for span in spans_of(request):
        for key in span.keys() & {"traceId", "spanId", "parentSpanId"}:
            span[key] = base64.b64decode(span[key]).hex()
    return request


def spans_of(request):
    scopes = (scope for resource in request["resourceSpans"] for scope in resource["scopeSpans"])
    return [span for scope in scopes for span in scope["spans"]]

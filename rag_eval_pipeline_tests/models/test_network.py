"""Proxies and certificates, for a model's endpoint and for a service. All of it is on loopback."""

import os
import socket
import ssl
import subprocess
from contextlib import closing, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from threading import Thread

import pytest

from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.models.connection import ModelError
from rag_eval_pipeline.models.network import proxy_advice
from rag_eval_pipeline.systems.chat import ChatConfig
from rag_eval_pipeline.systems.http_client import HttpRespondent
from testbed.model_server import ModelServer, Response
from testbed.servers import free_port
from testbed.shop import case

ELSEWHERE = "rag.invalid"  # only a proxy of ours is ever given this name


@pytest.fixture(autouse=True)
def _no_proxies(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture(params=["endpoint", "service"])
def ask(request, endpoint):
    """Gives the answer from an address, or else the error's words."""

    def service(url):
        config = ChatConfig(kind="openai", base_url=url, retries=0).as_http
        with closing(HttpRespondent(config)) as respondent:
            [attempt] = respondent.ask([Case.model_validate(case(0))], fresh=True)
        return attempt.error or attempt.reply.answer

    def run(url):
        try:
            if request.param == "service":
                return service(url)
            return endpoint(base_url=url, retries=0).complete("?").text
        except (UserError, ModelError) as error:
            return str(error)

    return run


@pytest.mark.parametrize(
    ("variable", "scheme"), [("HTTP_PROXY", "http"), ("all_proxy", "socks5"), ("ALL_PROXY", "http")]
)
def test_this_machine_is_never_asked_through_a_proxy(ask, server, monkeypatch, variable, scheme):
    monkeypatch.setenv(variable, f"{scheme}://127.0.0.1:{free_port()}")
    assert ask(server.url) == "Forty euros."


def test_a_proxy_that_fails_is_named_without_its_password(ask, server, monkeypatch):
    proxy = server.url.removesuffix("/v1")
    for variable in ("HTTP_PROXY", "HTTPS_PROXY"):
        monkeypatch.setenv(variable, proxy.replace("//", "//me:sesame@"))
    server.respond = lambda request: Response(status=502, body=b"")
    advice = f"_PROXY, {proxy}, or add {ELSEWHERE} to NO_PROXY."
    assert f"HTTP{advice}" in ask(f"http://{ELSEWHERE}/v1")
    assert f"HTTPS{advice}" in ask(f"https://{ELSEWHERE}/v1")  # it refuses to open a tunnel
    monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{free_port()}")
    assert "Check the proxy in HTTP_PROXY" in ask(f"http://{ELSEWHERE}/v1")
    monkeypatch.setenv("NO_PROXY", ".invalid")
    assert not proxy_advice(f"http://{ELSEWHERE}/v1")


def test_a_socks_proxy_is_used(ask, server, monkeypatch):
    class Socks(BaseRequestHandler):
        """Whatever host is asked for, it is `server`."""

        def handle(self):
            for reply in (b"\x05\x00", b"\x05\x00\x00\x01" + bytes(6)):
                self.request.recv(512)
                self.request.sendall(reply)
            with socket.create_connection(("127.0.0.1", server.port)) as onward:
                Thread(target=relay, args=(onward, self.request), daemon=True).start()
                relay(self.request, onward)

    def relay(source, target):
        with suppress(OSError):
            while data := source.recv(65536):
                target.sendall(data)

    with ThreadingTCPServer(("127.0.0.1", 0), Socks) as proxy:
        proxy.daemon_threads = True
        Thread(target=proxy.handle_request, daemon=True).start()
        monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{proxy.server_address[1]}")
        assert ask(f"http://{ELSEWHERE}/v1") == "Forty euros."


@pytest.mark.parametrize(
    ("variable", "value"), [("ALL_PROXY", "socks4://127.0.0.1:1"), ("SSL_CERT_FILE", "absent.pem")]
)
def test_a_variable_that_cannot_be_used_is_named(ask, server, monkeypatch, variable, value):
    monkeypatch.setenv(variable, value)
    assert variable in ask(server.url)


def test_a_certificate_is_named_until_it_is_trusted(ask, server, monkeypatch, tmp_path):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    make = ["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=shop"]
    make += ["-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key]
    subprocess.run(make, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with ModelServer(server.respond, tls=tls) as secure:
        assert "set SSL_CERT_FILE" in (said := ask(secure.url))
        assert "Start" not in said
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert ask(secure.url) == "Forty euros."
        assert "host name" in ask(secure.url.replace("127.0.0.1", "localhost"))
    assert "write http://" in ask(server.url.replace("http:", "https:"))


def test_a_reply_that_broke_off_is_no_answer(ask, server):
    server.respond = lambda request: Response("The fee is", finish_reason="error")
    assert "broke off" in ask(server.url)

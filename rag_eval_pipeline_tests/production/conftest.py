from uuid import uuid4

import pytest

from rag_eval_pipeline_tests.support.receivers import Collector, Webhook


@pytest.fixture
def webhook(monkeypatch):
    with Webhook() as server:
        monkeypatch.setenv("ALERT_HOOK", f"{server.url}/secret-path")
        yield server


@pytest.fixture
def collector(shop):
    with Collector(shop.root / "spans.jsonl") as server:
        yield server


@pytest.fixture
def langfuse_server(shop, monkeypatch):
    from rag_eval_pipeline_tests.support.langfuse_server import SECRET, LangfuseServer

    # The SDK keeps one client for each public key, with the address that it was first given.
    monkeypatch.setenv("LANGFUSE_PUBLIC_KEY", f"pk-lf-{uuid4()}")
    monkeypatch.setenv("LANGFUSE_SECRET_KEY", SECRET)
    with LangfuseServer() as server:
        monkeypatch.setenv("LANGFUSE_BASE_URL", server.url)
        shop.configure(production={"langfuse": {"base_url": server.url, "history": "2h"}})
        yield server


@pytest.fixture
def langfuse(langfuse_server):
    """The SDK's client, as an app would have it."""
    from langfuse import Langfuse
    from opentelemetry.sdk.trace import TracerProvider

    client = Langfuse(
        base_url=langfuse_server.url, tracer_provider=TracerProvider(), flush_interval=0.02
    )
    yield client
    client.shutdown()

"""Generation, answering and both judges against a real llama-server. Slow, so opt-in.

Set RAG_EVAL_LLAMA_SERVER to the binary and RAG_EVAL_LLAMA_MODEL to a GGUF chat model. A small
model proves the protocol and is no judge, so nothing here asserts what it should think.
"""

import os
import subprocess
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest

from rag_eval_pipeline.models.connection import RejectedError
from rag_eval_pipeline_tests.support.judged import CORE
from testbed.servers import free_port, serving, wait_until
from testbed.shop import Shop, page

BINARY, MODEL = map(os.environ.get, ("RAG_EVAL_LLAMA_SERVER", "RAG_EVAL_LLAMA_MODEL"))

pytestmark = [
    pytest.mark.services,
    pytest.mark.skipif(not (BINARY and MODEL), reason="run `make test-services`"),
]


@pytest.fixture(scope="module")
def llama():
    """An endpoint's settings."""
    port = free_port()
    command = [BINARY, "-m", MODEL, "--host", "127.0.0.1", "--port", port, "-c", 4096, "-np", 1]
    with serving(command, port, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as url:

        def loaded():
            try:
                with urlopen(f"{url}/health"):
                    return True
            except HTTPError:
                return False

        wait_until(loaded)
        limits = {"concurrency": 1, "timeout_seconds": 900, "max_tokens": 256}
        yield {"model": "local", "base_url": f"{url}/v1", **limits}


def test_generation(llama, tmp_path):
    shop = Shop(tmp_path / "shop", size=1).configure(generator={"kind": "openai", **llama})
    (shop.root / "docs" / "returns.md").write_text(
        "# Returns\n\nCustomers can return any item within 30 days of its delivery. "
        "Refunds are paid to the original card within five working days.\n"
    )
    generated = shop.project.generate(2)
    assert generated.written >= 1, generated
    assert shop.project.spending["generator"].output_tokens > 0


def test_answering(llama, tmp_path):
    config = {"kind": "builtin", "top_k": 1, "answerer": {"kind": "openai", **llama}}
    shop = Shop(tmp_path / "shop", size=2)
    shop.configure(configs={"app": config}, gates={"answer_rate": {"floor": 0}}).frozen()
    for result in shop.engine().evaluator("app").run().results:
        assert result.attempt.reply.answer
        assert result.attempt.reply.usage.input_tokens > len(page(0).split())
        assert result.attempt.model.endswith(".gguf")


@pytest.mark.parametrize("kind", ["compact", "ragas"])
def test_judging(llama, tmp_path, kind):
    shop = Shop(tmp_path / "shop", size=1).configure(judge={"kind": kind, **llama}).frozen()
    run = shop.engine().evaluator("app").run()
    scores = run.results[0].scores
    print({metric: scores[metric].model_dump(exclude_none=True) for metric in CORE})
    assert all(scores[metric].claims for metric in CORE)
    served = run.info.scoring.judge["served"]
    assert served["model"].endswith(".gguf")
    assert served["parameters"]["response_format"] == "json_schema"
    assert not shop.project.eval("app").spending


def test_a_prompt_past_the_window_fails_alone(llama, endpoint):
    client = endpoint(**llama)
    with pytest.raises(RejectedError, match="context size"):
        client.complete(page(0) * 600)
    assert client.complete("Say yes.").text

"""`--dry-run`, `--max-cost`, the same-model warning and `init` with an endpoint."""

import json
import subprocess
import sys

import pytest

from rag_eval_pipeline import Project
from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.engine import Engine
from rag_eval_pipeline.evaluation.independence import same_model_warnings
from rag_eval_pipeline_tests.support.judged import Judged
from testbed.model_server import ModelServer

PRICE = {"input": 100, "output": 100}


@pytest.fixture
def judged(tmp_path):
    with ModelServer() as server:
        yield Judged(tmp_path / "shop", server)


@pytest.mark.parametrize("kind", ["compact", "ragas"])
def test_a_dry_run_makes_no_call_and_foretells_the_real_one(judged, kind):
    judged.kind = kind
    judged.judge(price=PRICE).frozen()
    forecast = json.loads(judged.cli("eval", "app", "--dry-run", "--json").stdout)
    assert not judged.server.requests
    spent = json.loads(judged.cli("eval", "app", "--json").stdout)["spending"]["judge"]
    assert spent["calls"] == len(judged.server.requests)
    # Here the reference is the answer, so RAGAS repeats some prompts, which the cache answers.
    assert spent["calls"] <= forecast["calls"] <= 1.2 * spent["calls"]
    assert 1 <= forecast["input_tokens"] / spent["input_tokens"] < 1.5
    assert judged.project.forecast("app").calls == 0


def test_a_dry_run_leaves_a_live_system_alone_and_admits_an_unknown_price(judged):
    live = {"kind": "python", "target": "missing:answer", "prepare": ["false"]}
    result = judged.configure(configs={"app": live}).frozen().cli("eval", "app", "--dry-run")
    assert result.exit_code == 0
    assert "12 calls" in result.stdout
    assert "cost unknown" in result.stdout


def test_the_cap_stops_a_command_and_reports_carry_the_warning(judged):
    judged.settings["configs"]["app"]["answer_model"] = "Test-Model"
    judged.judge(price=PRICE, max_tokens=100).frozen()
    stopped = judged.cli("promote", "app", "--max-cost", 0.2)
    assert stopped.exit_code == 2
    assert "cap of $0.2" in stopped.stderr
    assert f"judge: {len(judged.server.requests)} calls" in stopped.stderr
    for command in ("promote", "eval", "gate"):
        assert "The judge and the answerer are the same model" in judged.cli(command, "app").stdout
    assert len(judged.server.requests) == 12


@pytest.mark.parametrize(
    ("writer", "answerer", "pairs"),
    [
        ("small", "large", []),
        ("test-model-mini", None, []),
        ("openai/test-model", "large", ["judge and the question writer"]),
        ("small", "test-model-2025-01", ["judge and the answerer"]),
        ("gpt-4o", "gpt-4o-2024-08-06", ["question writer and the answerer"]),
    ],
)
def test_one_model_in_two_parts_is_recognised(judged, writer, answerer, pairs):
    judged.settings["configs"]["app"]["answer_model"] = answerer
    run = judged.configure().run()
    cases = [Case(id="c", question="?", origin={"kind": "model", "name": writer})]
    warnings = same_model_warnings(Engine.open(judged.root).workspace, run, cases)
    assert [text.removeprefix("The ").partition(" are")[0] for text in warnings] == pairs


def test_init_with_an_endpoint_suggests_ragas(judged, tmp_path):
    Project(tmp_path / "new").init(judged.root / "docs", model="llama3:8b", base_url="http://a/v1")
    settings = Engine.open(tmp_path / "new").workspace.settings
    assert (settings.judge.kind, settings.generator.kind) == ("ragas", "openai")
    assert (settings.judge.model, settings.judge.base_url) == ("llama3:8b", "http://a/v1")


def test_an_endpoint_judge_needs_no_embedded_model(judged):
    script = (
        "import sys\n"
        "sys.modules.update(torch=None, transformers=None, sentence_transformers=None)\n"
        "from pathlib import Path; from types import SimpleNamespace\n"
        "from rag_eval_pipeline_tests.support.judged import Judged\n"
        "server = SimpleNamespace(settings=lambda **s: dict(s, model='m', base_url=sys.argv[2]))\n"
        "print(Judged(Path(sys.argv[1]), server).score().value)"
    )
    command = [sys.executable, "-c", script, judged.root / "bare", judged.server.url]
    assert subprocess.run(command, capture_output=True, text=True).stdout == "0.5\n"

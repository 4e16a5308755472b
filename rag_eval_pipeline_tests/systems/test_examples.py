"""The example apps, each connected from nothing and gated over loopback."""

import importlib
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest
import uvicorn
import yaml
from typer.testing import CliRunner

from rag_eval_pipeline import Project
from rag_eval_pipeline.cli.app import app
from testbed.servers import free_port, wait_until
from testbed.shop import WORD_JUDGE, outcomes

REPOSITORY = Path(__file__).parents[2]
APPS = REPOSITORY / "examples/apps"
CORPUS = ["--corpus", REPOSITORY / "data/docs"]


@contextmanager
def served(api):
    """In this process, so that a test can change the app's constants."""
    server = uvicorn.Server(uvicorn.Config(api, port=(port := free_port()), log_level="error"))
    (thread := threading.Thread(target=server.run)).start()
    try:
        wait_until(lambda: server.started)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.should_exit = True
        thread.join()


@pytest.mark.parametrize(
    ("name", "corpus", "harmless", "harmful", "gated", "blocked_by"),
    [
        (
            "chat",
            CORPUS,
            ("TURNS_REMEMBERED", 5),
            ("TURNS_REMEMBERED", 0),
            "faithfulness",
            "correctness",
        ),
        ("agent", CORPUS, ("LAST_PART_FIRST", True), ("MOST_SEARCHES", 1), "steps", "recall@5"),
        (
            "bot",
            [],
            ("GREETING", "Thanks for asking. "),
            ("MOST_WORDS", 5),
            "answer_rate",
            "correctness",
        ),
    ],
    ids=["chat", "agent", "bot"],
)
def test_a_harmless_change_passes_and_a_harmful_one_is_blocked(
    tmp_path, monkeypatch, name, corpus, harmless, harmful, gated, blocked_by
):
    def run(*words):
        result = CliRunner().invoke(app, [*map(str, words), "--project", str(tmp_path)])
        assert result.exit_code == 0, result.output

    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    monkeypatch.syspath_prepend(APPS)
    module, project = importlib.import_module(name), Project(tmp_path)
    with served(module.api) as url:
        run("connect", url, *corpus)
        # The default judge would load a model, which has its own tests.
        settings = yaml.safe_load((path := tmp_path / "rag-eval.yaml").read_text())
        path.write_text(yaml.safe_dump(settings | {"judge": WORD_JUDGE}))
        run("import", *APPS.glob(f"{name}-questions.*"), "--verified-by", "a test")
        run("freeze")
        assert project.check("app").problems == ()
        assert {gated, blocked_by} <= set(project.promote("app").gated)
        monkeypatch.setattr(module, *harmless)
        assert project.gate("app").verdict == "pass"
        monkeypatch.setattr(module, *harmful)
        verdict = project.gate("app")
        assert (verdict.verdict, outcomes(verdict)[blocked_by]) == ("blocked", "regression")

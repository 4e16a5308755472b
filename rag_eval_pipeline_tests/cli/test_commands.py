import json
import subprocess
import sys

import pytest

from testbed.shop import missed_reply


@pytest.mark.parametrize(
    ("misses", "code", "word"), [(0, 0, "pass"), (10, 1, "blocked"), (2, 3, "undecided")]
)
def test_gate_exit_codes(shop, misses, code, word):
    shop.promoted().reply(missed_reply, misses)
    for_people, for_programs = shop.cli("gate", "app"), shop.cli("gate", "app", "--json")
    assert (for_people.exit_code, for_programs.exit_code) == (code, code)
    assert word.upper() in for_people.stdout
    assert "Next: rag-eval" in for_people.stdout
    assert json.loads(for_programs.stdout)["verdict"] == word


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["gate", "app"], 2, "rag-eval promote app"),
        (["eval", "ap"], 2, "Did you mean 'app'"),
        (["eval", "app", "--golden", "v7"], 2, "no golden version 'v7'"),
        (["import", "nowhere.jsonl"], 2, "nothing at"),
        (["deploy", "app"], 1, "no verdict"),
    ],
)
def test_a_mistake_gets_one_message(shop, arguments, code, message):
    result = shop.frozen().cli(*arguments)
    assert (result.exit_code, result.stdout) == (code, "")
    assert message in result.stderr
    assert "Traceback" not in result.stderr


def test_json_output(shop):
    scores = json.loads(shop.frozen().cli("eval", "app", "--json").stdout)
    assert (scores["config"], scores["golden"]) == ("app", "v1")
    assert scores["metrics"]["recall@5"].items() >= {"value": 1, "scored": 40, "errors": 0}.items()
    status = json.loads(shop.cli("status", "--json").stdout)
    assert status["evidence"] == {"intact": 40, "moved": 0, "changed": 0, "gone": 0}


def test_a_missing_extra_gives_the_install_command(shop, monkeypatch):
    monkeypatch.setattr("rag_eval_pipeline.domain.extras.find_spec", lambda name: None)
    reranked = {"kind": "builtin", "reranker": "some/model"}
    result = shop.configure(configs={"app": reranked}).frozen().cli("eval", "app")
    assert (result.exit_code, 'pip install ".[local]"' in result.stderr) == (2, True)


def test_a_gate_loads_nothing_heavy(shop):
    heavy = {"dagster", "torch", "ragas", "great_expectations", "openai", "pandas"}
    code = (
        "import sys; from rag_eval_pipeline import Project; Project(sys.argv[1]).gate('app');"
        f"print(sorted({heavy} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, shop.promoted().root]) == b"[]\n"

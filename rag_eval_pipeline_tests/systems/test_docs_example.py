"""The first example of docs/systems.md, run as it is written."""

import re
import shlex
import sys
from pathlib import Path

import yaml

from testbed.servers import free_port, serving
from testbed.shop import WORD_JUDGE, case, write_jsonl

PAGE = Path(__file__).parents[2] / "docs/systems.md"
READERS_OWN_CODE = """
from pathlib import Path
from langchain_core.runnables import RunnableLambda

def make_retriever(pages):
    def retrieve(question):
        item = "item1" if Path("broken").exists() else question.rstrip("?").split()[-1]
        return [page for page in pages if f"{item} " in page.page_content]
    return RunnableLambda(retrieve)

def write_answer(question, documents):
    return documents[0].page_content.split(". ")[1]
"""


def first_block(language):
    return re.search(f"```{language}\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)[1]


def test_an_existing_app_reaches_a_first_gate_in_ten_lines(shop, monkeypatch):
    settings, port = first_block("yaml"), free_port()
    assert len(settings.splitlines()) <= 10
    (shop.root / "app.py").write_text(first_block("python"))
    (shop.root / "myproject.py").write_text(READERS_OWN_CODE)
    # The default judge would load a model, which has its own tests.
    settings = settings.replace(":8000", f":{port}") + yaml.safe_dump({"judge": WORD_JUDGE})
    (shop.root / "rag-eval.yaml").write_text(settings)
    write_jsonl(shop.root / "cases.jsonl", [case(n) for n in range(20)])
    monkeypatch.chdir(shop.root)
    uvicorn = [sys.executable, "-m", "uvicorn", "app:api", "--port", port, "--log-level", "error"]
    with serving(uvicorn, port):
        for line in first_block("sh").splitlines():
            result = shop.cli(*shlex.split(line)[1:])
            assert result.exit_code == 0, result.output
        served = shop.project.eval("service").metrics
        assert served["recall@5"].value == served["faithfulness"].value == 1
        assert shop.project.eval("chain").metrics == served
        (shop.root / "broken").touch()
        assert shop.cli("gate", "service").exit_code == 1

"""On MTRAG-UN (Rosenthal et al.), a retriever that stops using the history is blocked."""

import json

from rag_eval_pipeline import Project
from testbed.shop import WORD_JUDGE, write_jsonl

APP = """
import json, bm25s

passages = [json.loads(line) for line in open("corpus.jsonl")]
index = bm25s.BM25()
index.index(bm25s.tokenize([p["text"] for p in passages], show_progress=False), show_progress=False)

def forgetful(question):
    terms = bm25s.tokenize(question, return_ids=False, show_progress=False)
    found, _ = index.retrieve(terms, k=5, show_progress=False)
    return [passages[n] for n in found[0]]

def attentive(question, history):
    earlier = [turn["content"] for turn in history if turn["role"] == "user"]
    return forgetful(" ".join([*earlier[-1:], question]))
"""


def test_ignoring_the_history_is_blocked(tmp_path, public_data):
    rows = list(map(json.loads, (public_data / "conversations/mtrag_un.jsonl").open()))
    passages = {item["doc_id"]: item for row in rows for item in row["contexts"]}
    write_jsonl(tmp_path / "corpus.jsonl", passages.values())
    cases = [
        {key: row[key] for key in ("id", "question", "history")}
        | {"evidence": [{"doc_id": item["doc_id"]} for item in row["contexts"]]}
        for row in rows
        if row["contexts"] and row["answerability"] == "answerable"
    ]
    configs = {
        name: {"kind": "python", "target": f"app:{name}", "compare_to": "attentive"}
        for name in ("attentive", "forgetful")
    }
    settings = {"corpus": "corpus.jsonl", "judge": WORD_JUDGE, "configs": configs}
    (tmp_path / "rag-eval.yaml").write_text(json.dumps(settings))
    (tmp_path / "app.py").write_text(APP)
    project = Project(tmp_path)
    project.import_cases(write_jsonl(tmp_path / "cases.jsonl", cases), verified_by="a test")
    project.freeze()
    project.promote("attentive")
    assert project.gate("attentive").verdict == "pass"
    verdict = project.gate("forgetful")
    assert (verdict.verdict, verdict.checks[0].outcome) == ("blocked", "regression")

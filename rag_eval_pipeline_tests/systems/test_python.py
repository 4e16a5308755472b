import pytest

from rag_eval_pipeline.domain.errors import UserError
from testbed.shop import case

APP = """
import os, time

{prefix}def answer(question):
    print("chatter on standard output")
    if "item0?" in question: raise ValueError("no index")
    if "item1?" in question: time.sleep(60)
    if "item2?" in question: os._exit(7)
    if "item3?" in question: return {{"output": "under no key of ours"}}
    return {{"answer": "{answer}", "contexts": []}}
"""


def with_app(shop, prefix="", answer="yes"):
    (shop.root / "app.py").write_text(APP.format(prefix=prefix, answer=answer))
    return shop.configure(
        configs={"app": {"kind": "python", "target": "app:answer", "timeout_seconds": 2}}
    )


def attempts(shop):
    return [result.attempt for result in shop.engine().evaluator("app").run().results]


@pytest.mark.parametrize("prefix", ["", "async "])
def test_each_kind_of_failure_costs_one_case(shop, prefix):
    *failed, last = attempts(with_app(shop, prefix).frozen([case(n) for n in range(5)]))
    expected = ["ValueError: no index", "no reply within 2", "status 7", "not a valid reply"]
    assert all(text in attempt.error for text, attempt in zip(expected, failed, strict=True))
    assert last.reply.answer == "yes"


def test_every_run_imports_todays_code(shop):
    assert attempts(with_app(shop).frozen([case(4)]))[0].reply.answer == "yes"
    assert attempts(with_app(shop, answer="nay"))[0].reply.answer == "nay"


def test_a_wrong_target_is_a_mistake_and_not_a_score(shop):
    shop.configure(configs={"app": {"kind": "python", "target": "missing:answer"}}).frozen()
    with pytest.raises(UserError, match="Cannot import missing:answer"):
        shop.project.eval("app")


def fingerprint(shop):
    workspace = shop.engine().workspace
    return workspace.config("app").fingerprint(workspace)


def test_the_fingerprint_follows_the_code_and_not_our_own_files(shop):
    with_app(shop).commit()
    before = fingerprint(shop)
    (shop.root / "golden").mkdir()
    (shop.root / "golden/pending.jsonl").write_text("\n")
    (shop.root / "verdict.json").write_text('{"format": "rag-eval/verdict"}')
    assert fingerprint(shop) == before
    (shop.root / "verdict.json").unlink()
    (shop.root / "prompt.txt").write_text("Be brief.")
    edited = fingerprint(shop)
    shop.commit()
    assert before != edited == fingerprint(shop)

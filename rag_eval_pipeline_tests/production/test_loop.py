"""From a bad answer in production to a gate that blocks its return."""

import json

from examples.tracing import langfuse_app
from examples.tracing.tiny_rag import TinyRag
from rag_eval_pipeline.web.server import serving
from rag_eval_pipeline_tests.support.traffic import CarelessRag
from testbed.shop import case, fact, write_jsonl

MARKUP = "<img src=x onerror=alert(1)>"


def test_a_bad_answer_cannot_ship_twice(shop, langfuse_server, langfuse, browser_page):
    careless, fixed = (kind(shop.root / "docs", "v1") for kind in (CarelessRag, TinyRag))
    questions = [case(n)["question"] for n in range(8, 40)]

    def record_replies():
        for name, rag in (("app", fixed), ("careless", careless)):
            replies = (
                {
                    "question": q,
                    "contexts": (pages := rag.retrieve(q)),
                    "answer": rag.generate(q, pages),
                }
                for q in questions
            )
            write_jsonl(shop.root / f"{name}.jsonl", replies)

    # The golden set has nothing on item7, so the careless system passes, and ships.
    record_replies()
    app = {"kind": "recorded", "path": "app.jsonl"}
    configs = {"app": app, "careless": {**app, "path": "careless.jsonl", "compare_to": "app"}}
    shop.configure(configs=configs).promoted([case(n) for n in range(8, 40)])
    assert shop.cli("gate", "careless").exit_code == 0

    asked = [case(1)["question"], case(2)["question"], f"Fee for item7? {MARKUP} jo@example.org"]
    ids = [langfuse_app.answer(langfuse, careless, question, "s")[1] for question in asked]
    for trace_id in ids[1:]:  # one of the two answers that are rated down is faithful
        langfuse_app.rate(langfuse, trace_id, helpful=False, comment=f"I was charged. {MARKUP}")
    langfuse.flush()
    assert shop.cli("traces", "pull").exit_code == 0
    queued = json.loads(shop.cli("traces", "score", "--json").stdout)["queued"]["cases"]
    assert list(queued) == [ids[2]]

    with serving(shop.root, 0) as url:
        page = browser_page
        page.goto(url)
        questions.append(page.locator("h1.question").inner_text())
        assert questions[-1] == f"Fee for item7? {MARKUP} [email]"
        assert "Item7 is free." in (told := page.locator(".told").inner_text())
        assert f"I was charged. {MARKUP}" in told
        assert (page.locator("img").count(), page.outside) == (0, [])
        edit = {key: case(7)[key] for key in ("reference", "evidence")} | {"must_pass": True}
        decision = {
            "case_id": queued[ids[2]],
            "decision": "valid",
            "reviewer": "a test",
            "edit": edit,
        }
        assert page.request.post(f"{url.rstrip('/')}/api/decisions", data=decision).ok
    incident = shop.project.freeze().golden.cases[-1]
    assert (incident.origin.name, incident.reference) == (ids[2], fact(7))
    assert (incident.human_verified, incident.must_pass) == (True, True)

    record_replies()
    assert shop.cli("promote", "app", "--golden", "v2").exit_code == 0
    blocked = shop.cli("gate", "careless", "--json")
    assert (blocked.exit_code, incident.id in json.loads(blocked.stdout)["reason"]) == (1, True)
    assert shop.cli("gate", "app").exit_code == 0

import json

import pytest

from rag_eval_pipeline.store.runs import latest_full_run
from testbed.service import Raw
from testbed.shop import fact, good_reply, page


def with_contexts(make):
    return lambda call: {"answer": fact(call.item), "contexts": make(call.item)}


def test_a_sound_connection_is_shown_and_stores_no_run(shop, service):
    shop.configure(configs={"app": service.config()}).frozen()
    result = shop.cli("check", "app")
    assert result.exit_code == 0
    assert f"answer: {fact(0)}\n  evidence: at rank 1" in result.output
    assert "5 of 5 contexts are in the corpus" in result.output
    assert len({call.item for call in service.calls}) == 5
    assert latest_full_run(shop.engine().workspace.store, "app") is None


def test_before_there_are_cases_the_corpus_gives_the_questions(shop):
    shop.configure(configs={"app": {"kind": "builtin"}})
    checkup = json.loads(shop.cli("check", "app", "--json").stdout)
    assert (checkup["from_cases"], checkup["problems"]) == (False, [])
    assert [probe["result"]["findings"][0]["rank"] for probe in checkup["probes"]] == [1] * 5


def test_each_wiring_mistake_is_named(shop, service):
    shop.configure(configs={"app": service.config(paths={"answer": "answer"})})
    mistakes = {
        "5 of 5 questions failed: HTTP 404": lambda call: Raw(404),
        "No reply holds a context": with_contexts(lambda n: []),
        "have no `text`, and '17' is no document's id": with_contexts(lambda n: [{"id": 17}]),
        "printed as text": with_contexts(lambda n: [json.dumps({"body": page(n)})]),
        "ids given as text": with_contexts(lambda n: [f"docs/item{n}.md"]),
        "shortened previews": with_contexts(lambda n: [page(n)[:20] + "..."]),
        "lower case": with_contexts(lambda n: [page(n).lower()]),
        "that `corpus` is what it indexed": with_contexts(lambda n: [f"Some other page, {n}."]),
        "Check its key in `body`": lambda call: good_reply(1),
        "Check `paths.answer`": lambda call: {"contexts": [page(call.item)], "text": "Yes."},
        "corpus_version, v9": lambda call: {**good_reply(call.item), "corpus_version": "v9"},
    }
    for message, service.respond in mistakes.items():
        (problem,) = shop.project.check("app").problems
        assert message in problem
    assert shop.cli("check", "app").exit_code == 2


@pytest.mark.parametrize(
    ("contexts", "warning"),
    [
        (lambda n: [page(n), "From the web."] * 3, "contexts are not in the corpus"),
        (lambda n: [{"text": page(n), "doc_id": f"uuid-{n}"}] * 5, "found by their text alone"),
        (lambda n: [page(n + 1)] * 5, "Is the right index loaded?"),
        (lambda n: [page(n)], "recall@5 looks at 5 contexts"),
    ],
)
def test_what_only_may_be_wrong_is_a_warning(shop, service, contexts, warning):
    service.respond = with_contexts(contexts)
    checkup = shop.configure(configs={"app": service.config()}).project.check("app")
    assert not checkup.problems
    assert [warning in text for text in checkup.warnings] == [True]

import pytest

from rag_eval_pipeline_tests.support.judged import CORE, Judged
from testbed.model_server import ModelServer
from testbed.shop import fact, page
from testbed.word_model import data_of, word_model


@pytest.fixture
def judged(tmp_path):
    with ModelServer() as server:
        yield Judged(tmp_path / "shop", server, size=1)


def test_five_metrics_take_two_calls_and_faithfulness_never_sees_the_reference(judged):
    judged.server.respond = lambda request: dict(reversed(word_model(request).items()))
    scores = judged.scores(
        *CORE,
        "context_utilisation",
        answer=f"{fact(0)} {fact(7)} {fact(2)} {fact(8)}",
        reference=f"{fact(0)} {fact(1)} {fact(999)}",
        contexts=[page(2), " ", page(0), page(1)],
    )
    assert {name: score.value for name, score in scores.items()} == pytest.approx(
        {
            "faithfulness": 2 / 4,
            "correctness": 1 / 3,
            "context_recall": 2 / 3,
            "context_precision": (1 / 3 + 2 / 4) / 2,
            "context_utilisation": (1 / 1 + 2 / 3) / 2,
        }
    )
    calls = sorted(("claims" in data_of(r), "item999" in r.text) for r in judged.server.requests)
    assert calls == [(False, True), (True, False)]


def test_the_schema_requires_every_id_and_puts_reasons_first(judged):
    judged.score()
    schema = judged.server.requests[0].body["response_format"]["json_schema"]["schema"]
    assert (schema["required"], schema["additionalProperties"]) == (["s1", "s2"], False)
    assert [list(item["properties"]) for item in schema["$defs"].values()] == [
        ["reason", "supported"]
    ]


def test_a_sentence_that_asserts_nothing_earns_nothing(judged):
    greeting = {"s1": {"reason": "a greeting", "supported": None}}
    judged.server.respond = lambda request: word_model(request) | greeting
    assert judged.score(answer=f"What a world. {fact(0)} {fact(1)}").value == 0.5
    assert judged.score(answer="Hello.").status == "judge_error"


def test_a_valid_draft_does_not_stand_in_for_a_faulty_final_reply(judged):
    draft, final = ('{"s1": {"reason": "-", "supported": %s}}' % flag for flag in ("true", 5))  # noqa: UP031
    judged.server.respond = lambda request: f"Draft: {draft}\nFinal: {final}"
    assert judged.score(answer=fact(0)).status == "judge_error"

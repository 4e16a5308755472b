"""Our RAGAS scores against the library's own, on one server."""

import asyncio
import json

import pytest

from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline_tests.support.judged import Judged
from testbed.model_server import ModelServer, failure
from testbed.shop import fact, page
from testbed.word_model import data_of, word_model

QUESTION = "What are the fees?"
ANSWER = f"{fact(0)} {fact(7)} {fact(2)}"
REFERENCE = f"{fact(0)} {fact(1)} {fact(3)} {fact(4)}"
CONTEXTS = [page(2), page(0), page(5), page(1), page(3)]
SAMPLE = {"question": QUESTION, "answer": ANSWER, "reference": REFERENCE, "contexts": CONTEXTS}
U, A, R = {"user_input": QUESTION}, {"response": ANSWER}, {"reference": REFERENCE}
C = {"retrieved_contexts": CONTEXTS}

LIBRARY = {
    "faithfulness": ("Faithfulness", {}, U | A | C),
    "context_precision": ("ContextPrecision", {}, U | R | C),
    "context_recall": ("ContextRecall", {}, U | R | C),
    "correctness": (
        "FactualCorrectness",
        {"mode": "precision"},
        {"response": REFERENCE, "reference": ANSWER},
    ),
    "context_utilisation": ("ContextUtilization", {}, U | A | C),
    "answer_relevancy": ("AnswerRelevancy", {"embeddings": None}, U | A),
    "answer_correctness": ("AnswerCorrectness", {"embeddings": None}, U | A | R),
    "factual_correctness": ("FactualCorrectness", {}, A | R),
    "context_entity_recall": ("ContextEntityRecall", {}, R | C),
    "noise_sensitivity": ("NoiseSensitivity", {"mode": "irrelevant"}, U | A | R | C),
    "answer_accuracy": ("AnswerAccuracy", {}, U | A | R),
    "context_relevance": ("ContextRelevance", {}, U | C),
    "response_groundedness": ("ResponseGroundedness", {}, A | C),
}


def with_ratings(request):
    if '"rating"' in request.text:
        return {"rating": 2 if "0, 2, or 4" in request.text else 1}
    return word_model(request)


@pytest.fixture
def judged(tmp_path):
    with ModelServer(with_ratings) as server:
        yield Judged(tmp_path / "shop", server, "ragas", size=1)


async def by_the_library(url):
    from openai import AsyncOpenAI
    from ragas.embeddings import OpenAIEmbeddings
    from ragas.llms import llm_factory
    from ragas.metrics import collections

    async with AsyncOpenAI(base_url=url, api_key="none") as client:
        llm, scores = llm_factory("test-model", client=client), {}
        for name, (kind, options, arguments) in LIBRARY.items():
            if "embeddings" in options:
                options = {"embeddings": OpenAIEmbeddings(client)}
            metric = getattr(collections, kind)(llm=llm, **options)
            scores[name] = (await metric.ascore(**arguments)).value
        return scores


def test_scores_and_prompts_are_the_librarys(judged):
    noise = {"kind": "ragas", "metric": "noise_sensitivity", "options": {"mode": "irrelevant"}}
    judged.configure(custom_metrics={"noise_sensitivity": noise})
    ours = {name: score.value for name, score in judged.scores(*LIBRARY, **SAMPLE).items()}
    chats = [request for request in judged.server.take() if request.text]
    our_prompts = {request.prompt for request in chats}
    for request in chats:  # what OpenAI's strict mode demands
        schema = request.body["response_format"]["json_schema"]["schema"]
        for part in (schema, *schema.get("$defs", {}).values()):
            assert (part["required"], part["additionalProperties"]) == (
                [*part["properties"]],
                False,
            )
    theirs = asyncio.run(by_the_library(judged.server.url))
    assert ours == pytest.approx(theirs, abs=1e-9)
    assert all(0 < value < 1 for value in theirs.values())
    assert our_prompts == {request.prompt for request in judged.server.take() if request.text}


def test_each_verdict_is_kept_with_its_reason(judged):
    scores = judged.scores("faithfulness", "context_precision", **SAMPLE)
    assert [(c.text, c.supported, c.reason) for c in scores["faithfulness"].claims] == [
        (fact(n), n != 7, "by its words") for n in (0, 7, 2)
    ]
    assert [c.supported for c in scores["context_precision"].claims] == [0, 1, 0, 1, 1]


def test_all_contexts_useful_is_exactly_one(judged):
    assert judged.score("context_precision", contexts=[page(0)] * 2).value == 1


@pytest.mark.parametrize("fault", [failure(400), {"rating": 3}])
def test_a_failure_that_the_library_would_average_around_is_an_error(judged, fault):
    replies = [{"rating": 2}]
    judged.server.respond = lambda request: (
        "Yes." if data_of(request) is None else replies.pop() if replies else fault
    )
    assert judged.score("response_groundedness").status == "judge_error"


def test_finding_no_statements_is_not_full_answer_correctness(judged):
    judged.server.respond = lambda request: json.dumps({"statements": []})
    assert judged.score("answer_correctness").status == "judge_error"


def test_an_unknown_option_is_named(judged):
    wrong = {"kind": "ragas", "metric": "factual_correctness", "options": {"mood": "f1"}}
    with pytest.raises(UserError, match=r"no option 'mood'.*mode"):
        judged.configure(custom_metrics={"facts": wrong}).score("facts")

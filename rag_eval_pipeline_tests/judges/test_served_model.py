"""Scores of two models are never compared, even when both go by one name."""

import shutil

import pytest

from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline_tests.support.judged import Judged, values
from testbed.model_server import ModelServer
from testbed.shop import fact, good_reply
from testbed.word_model import word_model


@pytest.fixture
def judged(tmp_path):
    with ModelServer() as server:
        yield Judged(tmp_path / "shop", server)


def upgrade(server):
    """To a model that finds no claim supported."""
    server.served = "test-model-2026-01"
    server.respond = lambda request: {
        name: verdict | {"supported": False} for name, verdict in word_model(request).items()
    }


def forget_cache(judged):
    shutil.rmtree(judged.root / ".rag-eval" / "cache")


def test_a_gate_sees_a_silent_upgrade_and_then_deploys_without_the_endpoint(judged):
    judged.promoted().reply(lambda n: {**good_reply(n), "answer": f"{fact(n)} Delivery."}, 1)
    upgrade(judged.server)
    verdict = judged.project.gate("app")
    check = next(c for c in verdict.checks if (c.metric, c.slice) == ("faithfulness", "all"))
    assert (check.baseline, check.candidate) == (0, 0)
    assert any("serves test-model-2026-01 in place of" in note for note in verdict.notes)
    forget_cache(judged)
    judged.server.take()
    judged.project.deploy("app")
    assert not judged.server.requests


def test_an_upgrade_between_batches_has_the_earlier_batch_scored_again(judged):
    first = judged.run()
    cases, scorer = list(map(Case.model_validate, judged.cases)), judged.engine().scorer
    upgrade(judged.server)
    scorer.score(cases, first.results[:1], fresh=True)
    assert not scorer.is_current(first)
    assert values(scorer.seal(cases, first), "faithfulness") == [0] * 6


@pytest.mark.parametrize(("model", "calls"), [("test-model", 2), ("successor", 12)])
def test_a_fresh_runner_asks_todays_model_and_no_more_than_it_must(judged, model, calls):
    baseline = judged.run()
    forget_cache(judged)
    judged.judge(model=model).server.take()
    scorer = judged.engine().scorer
    rescored = scorer.rescore(list(map(Case.model_validate, judged.cases)), baseline)
    assert scorer.is_current(rescored)
    assert [request.body["model"] for request in judged.server.requests] == [model] * calls


def test_a_run_that_needed_no_judge_can_be_compared_with_any(judged):
    baseline = judged.run()
    forget_cache(judged)
    engine = judged.reply(lambda n: {"id": f"c{n}", "answer": "", "contexts": []}, 6).engine()
    silent = judged.run(engine)
    engine.scorer.rescore(list(map(Case.model_validate, judged.cases)), baseline)
    assert engine.scorer.is_current(silent)


def test_an_endpoint_that_mixes_two_models_gives_no_scores(judged):
    def alternating(request):
        judged.server.served = f"model-{len(judged.server.requests) % 2}"
        return word_model(request)

    judged.judge(concurrency=1).server.respond = alternating
    with pytest.raises(UserError, match="keeps changing between model-"):
        judged.run()

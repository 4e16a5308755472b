import sys
from dataclasses import replace

import pytest

from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.evaluation.shards import commit_shards, evaluate_shard, plan_shards
from rag_eval_pipeline.judges.remote import served_model
from rag_eval_pipeline.store.runs import latest_full_run
from testbed.model_server import ModelServer
from testbed.service import Service
from testbed.shop import case, good_reply, missed_reply


def evaluated(shop, shard):
    return evaluate_shard(replace(shop.engine().evaluator("app"), prepared=True), shard)


def scores(run):
    return [(result.case_id, result.scores) for result in run.results]


def test_a_sharded_run_is_gated_like_any_other_and_prepares_once(shop, materialize):
    prepare = [sys.executable, "-c", "open('.prepared', 'a').write('x')"]
    with Service() as service:
        execution = {"executor": "multiprocess", "shards": 3}
        shop.configure(configs={"app": service.config(prepare=prepare)}, execution=execution)
        shop.promoted()
        service.respond = lambda call: missed_reply(call.item)
        result = materialize(job="evaluate")
    failed = {c.check_name for c in result.get_asset_check_evaluations() if not c.passed}
    assert failed == {"retrieval_gate"}
    (made,) = result.asset_materializations_for_node("eval_results.commit")
    assert (made.metadata["shards"].value, made.metadata["recall@5"].value) == (3, 0)
    assert (shop.root / ".prepared").read_text() == "xx"
    assert not list((shop.root / ".rag-eval/shards").iterdir())


def test_a_shard_of_silent_replies_is_no_retriever(shop):
    shop.frozen().reply(lambda n: good_reply(n) if n % 2 else {**good_reply(n), "answer": None}, 40)
    evaluator = shop.engine().evaluator("app")
    run = commit_shards(evaluator, [evaluated(shop, s) for s in plan_shards(evaluator, 2)])
    assert scores(run) == scores(shop.engine().evaluator("app").run())
    assert [result.scores["answer_rate"].value for result in run.results] == [0, 1] * 20


def test_a_lost_or_doubled_shard_commits_nothing(shop):
    evaluator = shop.frozen().engine().evaluator("app")
    first, second = (evaluated(shop, shard) for shard in plan_shards(evaluator, 2))
    for shards in ([first], [first, first], [first, second, second]):
        with pytest.raises(UserError, match="exactly once"):
            commit_shards(evaluator, shards)
    assert latest_full_run(evaluator.workspace.store, "app") is None


def test_a_worker_with_another_copy_of_the_project_refuses(shop):
    (shard,) = plan_shards(shop.frozen().engine().evaluator("app"), 1)
    shop.reply(missed_reply, 1)
    with pytest.raises(UserError, match="watched files: replies"):
        evaluated(shop, shard)
    shop.reply().configure(metrics=["mrr"])
    with pytest.raises(UserError, match="the metrics changed"):
        evaluated(shop, shard)


def test_a_judge_that_changes_between_shards_scores_them_all_again(shop):
    with ModelServer() as model:
        shop.configure(judge=model.settings(kind="compact")).frozen([case(n) for n in range(4)])
        first, second = plan_shards(shop.engine().evaluator("app"), 2)
        first, model.served = evaluated(shop, first), "upgraded"
        second = evaluated(shop, second)
        model.take()
        run = commit_shards(shop.engine().evaluator("app"), [first, second])
        again = {n for n in range(4) for request in model.requests if f"item{n}" in request.text}
    assert again == {0, 2}
    assert served_model(run.info.scoring.judge) == "upgraded"

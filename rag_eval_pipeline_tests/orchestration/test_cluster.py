import shutil
import threading
import time
from collections import Counter

import pytest

from rag_eval_pipeline.store.runs import latest_full_run, load_run
from testbed.cluster import Cluster, missing_programs
from testbed.service import Service
from testbed.shop import good_reply, missed_reply

pytestmark = [
    pytest.mark.services,
    pytest.mark.skipif(bool(missing_programs()), reason="run `make test-services`"),
]

LEASE = 5
NO_STORE = ("--include", "rag_eval_pipeline_tests.support.no_store")


def reply(n):
    wrong = {**good_reply(n), "answer": "It is free."}
    return [good_reply(n), missed_reply(n), wrong][n % 3]


def stored_scores(shop):
    store = shop.engine().workspace.store
    run = load_run(store, latest_full_run(store, "app"))
    return run.info.id, [(result.case_id, result.scores) for result in run.results]


def test_two_workers_score_as_one_process_does_though_one_is_killed(shop, tmp_path, monkeypatch):
    killed = threading.Event()

    def asked_by(worker):
        return [call.item for call in service.calls if call.headers["Worker"] == worker]

    def respond(call):
        if call.headers["Worker"] == "doomed" and len(asked_by("doomed")) == 10:
            cluster.kill(doomed)
            killed.set()
        if call.headers["Worker"] == "survivor" and len(asked_by("survivor")) == 1:
            # Busy, so the other shard goes to the other worker; and for longer than its lease.
            assert killed.wait(180)
            time.sleep(LEASE * 1.4)
        return reply(call.item)

    with Service(respond) as service, Cluster(shop.root, tmp_path / "cluster") as cluster:
        config = service.config(headers={"Worker": "${WORKER}"}, concurrency=1, timeout_seconds=300)
        execution = {"executor": "celery", "shards": 2, "lease_seconds": LEASE}
        shop.configure(configs={"app": config}, execution=execution)
        cluster.start_servers()
        host = cluster.worker("host", "store")
        doomed = cluster.worker("doomed", "shards", *NO_STORE)
        survivor = cluster.worker("survivor", "shards", *NO_STORE)
        shop.frozen()
        cluster.wait_for(host=host, doomed=doomed, survivor=survivor)
        cluster.materialize("eval_results", "app")
        sharded_run, sharded = stored_scores(shop)

        assert len(asked_by("doomed")) == 10
        assert Counter(asked_by("survivor")) == Counter(range(40))
        assert cluster.log("survivor").count("] received") == 2  # its own shard was not taken away
        with shop.engine().workspace.store.transaction() as db:
            rows = db.execute("SELECT count(*), count(DISTINCT case_id) FROM results").fetchone()
        assert rows == (40, 40)

        monkeypatch.setenv("WORKER", "alone")
        shutil.rmtree(shop.root / ".rag-eval/cache")
        shop.project.eval("app")
        single_run, single = stored_scores(shop)
    assert single_run != sharded_run
    assert sharded == single
    assert {scores["faithfulness"].value for _, scores in sharded} == {0, 1}

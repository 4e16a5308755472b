import pytest

from rag_eval_pipeline.domain.base import now
from rag_eval_pipeline.domain.traces import Alert
from rag_eval_pipeline.release.appeals import Appeal
from rag_eval_pipeline.store.alerts import record_alerts
from rag_eval_pipeline_tests.support.claims import CLAIM_JUDGE
from testbed.shop import Shop, case, fact, good_reply, missed_reply, page, write_jsonl

SIZE = 20
UNANSWERABLE = {"id": "gift", "question": "Do you wrap gifts?", "type": "unanswerable"}
REFUSAL = {"id": "gift", "answer": None, "abstained": True, "contexts": []}


def reply(n, config):
    """`app` as it is now: it misses eight cases, invents on two, and mends one."""
    if config == "app" and 1 <= n <= 8:
        return missed_reply(n)
    if config != "app" and n == 0:
        return missed_reply(n)
    if config == "app" and n in (9, 10):
        steps = [{"name": "lookup", "contexts": []}, {"name": "search", "contexts": [page(n)]}]
        return {"id": f"c{n}", "answer": f"{fact(n)[:-1]} [1]. Gold is free [1].", "steps": steps}
    return good_reply(n)


@pytest.fixture(scope="module")
def busy_report(tmp_path_factory):
    """The address of a report that has something in every section."""
    shop = Shop(tmp_path_factory.mktemp("busy") / "shop", size=SIZE)
    costs = {"app": 0.0014, "hybrid_search": 0.001, "large_reranker": 0.003, "small_model": 0.0004}

    def record(name, like, cost, extra):
        replies = [{**reply(n, like), "cost_usd": cost} for n in range(SIZE)]
        write_jsonl(shop.root / f"{name}.jsonl", [*replies, *extra])

    configs = {n: {"kind": "recorded", "path": f"{n}.jsonl", "compare_to": "app"} for n in costs}
    gates = {name: {"tolerance": "3%"} for name in ("recall@5", "faithfulness", "correctness")}
    shop.configure(judge=CLAIM_JUDGE, gates=gates, configs=configs, max_error_rate=1)
    record("app", "baseline", 0.001, [])
    history = [{"role": "user", "content": "Hello."}, {"role": "assistant", "content": "Welcome."}]
    cases = [{**case(n), "history": history * (n == 9), "type": f"t{n % 2}"} for n in range(SIZE)]
    shop.promoted([*cases, UNANSWERABLE])
    for name in reversed(costs):
        record(name, name, costs[name], [REFUSAL])
        (shop.project.gate if name == "app" else shop.project.eval)(name)
    appeal = Appeal(shop.engine())
    point = next(point for point in appeal.points if point.case.id == "c10")
    content = point.content(point.after)
    appeal.rule(content, "faithfulness", True, reviewer="Ann", note="It is on offer", saw=())

    served = {"1T10": "v1", "2T10": "v2", "2T11": "v3", "4T09": "v1"}
    traces = [
        {**case(n), **good_reply(n), "time": f"2025-03-0{at}:00Z", "corpus_version": version}
        | {"latency_ms": {"retrieval": 20 + n, "generation": 900}, "cost_usd": 0.001 + n / 9000}
        for n, (at, version) in enumerate(served.items())
    ]
    shop.project.traces.import_files(write_jsonl(shop.root / "traces.jsonl", traces))
    alert = Alert(rule="P1", message="Faithfulness fell.", started_at=now(), last_seen_at=now())
    record_alerts(shop.engine().store, [alert])
    assert shop.cli("report", "--out", shop.root / "report.html").exit_code == 0
    return (shop.root / "report.html").as_uri()

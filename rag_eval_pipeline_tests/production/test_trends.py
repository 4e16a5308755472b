import json
import random

import pytest
from scipy.stats import binomtest, mannwhitneyu

from rag_eval_pipeline_tests.support.traffic import import_traces, trace
from testbed.model_server import ModelServer
from testbed.shop import WORD_JUDGE, fact
from testbed.word_model import word_model

DAY = 1440


def scored(shop):
    return {row.id for row in shop.project.traces.find(min_score=0, limit=10_000)}


def test_the_sample_is_the_rate_on_a_busy_day_and_the_minimum_on_a_quiet_one(shop):
    shop.configure(production={"min_per_day": 10})
    busy = [trace(n, minute=n / 3) for n in range(3000)]
    quiet = [trace(n, minute=DAY + n % 1000) for n in range(3000, 3100)]
    import_traces(shop, busy + quiet)
    assert shop.project.traces.score().traces > 0
    assert shop.project.traces.score().traces == 0
    first = scored(shop)
    assert sum(int(id_[1:]) >= 3000 for id_ in first) == 10
    assert binomtest(len(first) - 10, 3000, 0.02).pvalue > 0.01

    shop.engine().workspace.store.path.unlink()
    import_traces(shop, quiet[::-1] + busy[::-1])
    shop.project.traces.score()
    assert scored(shop) == first


def test_complaints_are_all_scored_and_do_not_bend_the_trend(shop):
    shop.configure(production={"min_per_day": 20, "sample_rate": 0})
    import_traces(shop, [trace(n) for n in range(100)])
    others = [row.id for row in shop.project.traces.find(limit=100) if not row.sampled][:30]
    import_traces(shop, [trace(int(id_[1:]), faithful=False, rating=-1) for id_ in others])
    assert shop.project.traces.score().traces == 50
    [day] = shop.project.traces.trends().by_day
    faithfulness, negative = day.metrics["faithfulness"], day.metrics["negative_rating_rate"]
    assert (faithfulness.value, faithfulness.count, faithfulness.missing) == (1, 20, 0)
    assert negative.value == 0.3
    assert negative.ci == pytest.approx(binomtest(30, 100).proportion_ci(method="wilson"))


def test_a_quiet_day_counts_by_its_traffic_not_by_its_sample(shop):
    shop.configure(production={"min_per_day": 10, "sample_rate": 0})
    bad = [trace(n, faithful=False) for n in range(90)]
    import_traces(shop, bad + [trace(n, minute=DAY) for n in range(90, 100)])
    shop.project.traces.score()
    [version] = shop.project.traces.trends().by_version
    assert version.metrics["faithfulness"].value == pytest.approx(0.1)


def test_trends_tell_corpus_versions_apart(shop):
    def timed(n, version, **fields):
        stages = {"retrieval": n % 20 + 1, "generation": 500}
        return trace(n, corpus_version=version, latency_ms=stages, **fields)

    old = [timed(n, "old", cost_usd=0.001) for n in range(20)]
    new = [timed(n, "new", cost_usd=0.003, faithful=n % 2) for n in range(20, 36)]
    import_traces(
        shop, old + new + [timed(n, "new", answer="I don't know.") for n in range(36, 40)]
    )
    shop.project.traces.score()
    found = json.loads(shop.cli("traces", "trends", "--json").stdout)
    values = {
        period["corpus_version"]: {
            name: figure["value"] for name, figure in period["metrics"].items()
        }
        for period in found["by_day_and_version"]
    }
    assert (values["old"]["faithfulness"], values["new"]["faithfulness"]) == (1, 0.5)
    assert (values["old"]["refusal_rate"], values["new"]["refusal_rate"]) == (0, 0.2)
    assert values["new"]["cost_per_query_usd"] == pytest.approx(0.003)
    assert found["by_version"][0]["latency_p95_ms"] == {"retrieval": 19, "generation": 500}
    assert [day["traces"] for day in found["by_day"]] == [40]


def test_which_metrics_follow_the_ratings(shop):
    chance, good = random.Random(1), [n % 2 == 0 for n in range(48)]
    liked = [ok if chance.random() < 0.85 else not ok for ok in good]
    records = [
        trace(n, faithful=good[n], rating=liked[n], latency_ms=chance.uniform(100, 900))
        for n in range(48)
    ]
    import_traces(shop, records)
    shop.project.traces.score()
    links = {link.metric: link for link in shop.project.traces.trends().ratings}
    up, down = (
        [ok for ok, said in zip(good, liked, strict=True) if said == side] for side in (1, 0)
    )
    wins = mannwhitneyu([*map(int, up)], [*map(int, down)]).statistic
    assert links["faithfulness"].auc == pytest.approx(wins / len(up) / len(down))
    assert (links["faithfulness"].follows, links["latency_ms:total"].follows) == (True, False)


def test_what_the_judge_cannot_score_is_missing_and_never_good(shop):
    records = [
        trace(1, contexts=[]),
        trace(2, contexts=[{"id": "chunk-1"}]),
        trace(3, answer="JUDGE_FAILS"),
        trace(4),
    ]
    import_traces(shop, records)
    rounds = [shop.project.traces.score() for _ in range(4)]
    assert rounds[0].problems == {"the judge choked": 1, "its contexts have ids but no text": 1}
    assert [done.traces for done in rounds] == [4, 1, 1, 0]
    figure = shop.project.traces.trends().by_day[0].metrics["faithfulness"]
    assert (figure.value, figure.count, figure.missing) == (0.5, 2, 2)


def test_a_new_judge_scores_again_and_is_not_mixed_with_the_old(shop):
    import_traces(shop, [trace(1), trace(2, minute=40 * DAY)])
    shop.project.traces.score()
    shop.configure(judge={**WORD_JUDGE, "target": WORD_JUDGE["target"].replace("Word", "Harsh")})
    assert shop.project.traces.score().traces == 1
    days = shop.project.traces.trends(days=60).by_day
    assert [day.metrics["faithfulness"].value for day in days] == [None, 0.5]


def test_a_judge_behind_an_endpoint_gives_utilisation_and_may_change_its_model(shop):
    used_second = trace(1, contexts=["Nothing of use.", fact(1)])

    def respond(request):
        useful = {name: name == "c2" for name in json.loads(request.prompt)["contexts"]}
        return word_model(request) | {n: {"reason": "", "useful": u} for n, u in useful.items()}

    with ModelServer(respond) as server:
        shop.configure(judge=server.settings(kind="compact"))
        import_traces(shop, [used_second])
        assert [shop.project.traces.score().traces for _ in range(2)] == [1, 0]
        metrics = shop.project.traces.trends().by_day[0].metrics
        assert (metrics["faithfulness"].value, metrics["context_utilisation"].value) == (1, 0.5)
        server.served = "a-newer-model"
        import_traces(shop, [trace(2)])
        assert shop.project.traces.score().traces == 2
    assert shop.project.traces.trends().by_day[0].metrics["faithfulness"].count == 2


def test_list_filters(shop):
    records = [trace(1, faithful=False, rating=-1), trace(2, rating=1, corpus_version="b")]
    import_traces(shop, [*records, trace(3, minute=DAY)])
    shop.project.traces.score()

    def ids(*options):
        lines = shop.cli("traces", "list", "--json", *options).stdout.splitlines()
        return [json.loads(line)["id"] for line in lines]

    assert ids() == ["t3", "t2", "t1"]
    assert ids("--since", "2025-03-04") == ids("--rating", "none") == ids("--limit", 1) == ["t3"]
    assert ids("--max-score", 0.5) == ids("--rating", "down") == ["t1"]
    assert ids("--corpus-version", "b") == ids("--min-score", 1, "--until", "2025-03-04") == ["t2"]
    assert ids("--since", "24h") == []
    assert shop.cli("traces", "list", "--since", "03/04/2025").exit_code == 2

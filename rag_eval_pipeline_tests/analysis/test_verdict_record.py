"""What the report, `show` and the comment say of a verdict, where it is easy to say otherwise."""

import pytest
from markdown_it import MarkdownIt

from rag_eval_pipeline.release.appeals import Appeal
from rag_eval_pipeline.report.ci import as_markdown
from rag_eval_pipeline.report.page import charts, render, words
from rag_eval_pipeline.report.table import escape
from rag_eval_pipeline.report.verdicts import first_to_mend
from rag_eval_pipeline_tests.support.claims import CLAIM_JUDGE
from rag_eval_pipeline_tests.support.moody import promote_moody
from testbed.shop import Shop, case, fact, good_reply, missed_reply, page, write_jsonl

pytestmark = pytest.mark.usefixtures("unchecked_freezes")
TIGHT, LOOSE = {"tolerance": 0.02}, {"tolerance": 0.3}


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path / "shop", size=10)


def ranks(report):
    return {entry.name: board.ranks[entry] for board in report.boards for entry in board.entries}


def test_every_repeat_counts(shop):
    promote_moody(shop)(7)
    verdict = shop.project.gate("app", repeat=2)
    assert verdict.reason.startswith("recall@5 fell from 1.000 to 0.650")
    report = shop.project.report()
    assert (report.latest.failed, verdict.causes[0].cases, len(verdict.worse_cases)) == (7, 7, 7)
    assert ranks(report) == {"app (baseline)": 1, "app": 2}
    assert [moment.values["recall@5"][0] for moment in report.history.moments] == [1, 0.65]
    assert report.latest.types[0].cases == 10
    shown = shop.project.show(verdict.cases[0].id).result
    assert (shown.values["recall@5"], shown.candidate.contexts) == ((1, 0.5), ())
    assert "failed in 1 of 2 repeats" in shown.candidate.diagnosis.detail


def test_no_config_ranks_above_one_that_is_ahead_of_it_and_trade_offs_are_named(tmp_path):
    shop, configs = Shop(tmp_path / "shop", size=80), {}
    counts = {"a": (50, 78), "b": (65, 74), "c": (78, 70), "d": (79, 69)}
    for name, (found, faithful) in counts.items():
        replies = [good_reply(n) if n < found else missed_reply(n) for n in range(80)]
        for n, reply in enumerate(replies):
            reply["answer"] += " Gold." * (n < 80 - faithful)
            reply["cost_usd"] = found / 50_000
        path = write_jsonl(shop.root / f"{name}.jsonl", replies).name
        configs[name] = {"kind": "recorded", "path": path}
    shop.configure(configs=configs, deploy={}, gates={"recall@5": TIGHT, "faithfulness": TIGHT})
    shop.frozen()
    for name in configs:
        shop.project.eval(name)
    report = shop.project.report()
    assert ranks(report) == {"c": 1, "d": 1, "b": 3, "a": 4}
    [board] = report.boards
    assert list(words.standing(board, board.entries[-1])) == [
        "A trade-off with c: better on faithfulness, worse on recall@5.",
        "A trade-off with d: better on faithfulness, worse on recall@5.",
        "Behind b on recall@5.",
    ]
    plots = {chart.title: chart for chart in charts.trade_off_charts(board)}
    assert "recall@5 against faithfulness" in plots
    cost = plots["recall@5 against cost_per_query_usd"]
    assert [dot.title[0] for dot in sorted(cost.dots, key=lambda dot: dot.x)] == list("abcd")
    assert cost.first != cost.last


def test_a_must_pass_case_leads_when_it_alone_blocks(shop):
    def outranked(n):
        return {**good_reply(n), "contexts": [page(0), page(n)]}

    def now(n):
        wrong = {**outranked(n), "answer": "Delivery takes a week."}
        return {1: missed_reply(n), 2: missed_reply(n), 9: wrong}.get(n, good_reply(n))

    gates = dict.fromkeys(("recall@5", "context_precision", "correctness"), LOOSE)
    shop.configure(gates=gates, judge=CLAIM_JUDGE)
    shop.reply(lambda n: outranked(n) if n == 9 else good_reply(n), 10)
    shop.promoted([{**case(n), "must_pass": n == 9} for n in range(10)])
    verdict = shop.reply(now, 10).project.gate("app")
    lead = first_to_mend(verdict)
    assert (lead.cause, lead.example) == ("wrong_answer", "c9")
    assert 'href="#app/cases/c9?show=wrong_answer"' in render(shop.project.report()).html
    assert [example.id for example in verdict.examples] == ["c9"]


def test_a_partial_run_hides_no_full_one_and_each_baseline_and_judge_is_named_once(shop):
    app = shop.settings["configs"]["app"]
    rivals = {n: {"kind": "recorded", "path": "b.jsonl", "compare_to": "app"} for n in "bc"}
    write_jsonl(shop.root / "b.jsonl", [*map(missed_reply, range(8)), *map(good_reply, (8, 9))])
    shop.configure(configs={"app": app, **rivals}).promoted()
    shop.project.gate("b")
    shop.reply(missed_reply, 1).project.promote("app", reason="A cheaper index.")
    shop.reply().project.gate("app")
    shop.project.gate("app", only="retrieval")
    assert ranks(shop.project.report()) == {"app": 1, "app (baseline)": 1, "b": 3}
    shop.reply(missed_reply, 2).project.gate("app")
    assert {"app (baseline)", "app (former baseline)"} < ranks(shop.project.report()).keys()

    shop.configure(judge=CLAIM_JUDGE)
    for name in ("app", "b", "c"):
        shop.project.eval(name)
    events = [moment.events for moment in shop.project.report().history.moments]
    assert events[-3:] == [("judge",), (), ()]


def test_production_marks_each_change_of_corpus_and_charts_each_stage(shop):
    served = [
        "1T10 v1",
        "2T09 v1",
        "2T10 v2",
        "2T11 v3",
        "3T09 v3",
        "3T10 v1",
        "4T09 v4",
        "4T10 v1",
    ]
    traces = [
        {
            **case(n),
            **good_reply(n),
            "time": f"2025-03-0{row.split()[0]}:00Z",
            "corpus_version": row.split()[1],
            "latency_ms": {"retrieval": 20, "generation": 900},
        }
        for n, row in enumerate(served)
    ]
    shop.project.traces.import_files(write_jsonl(shop.root / "traces.jsonl", traces))
    trends = shop.project.report().trends
    changes = charts.corpus_changes(trends)
    assert list(changes.values()) == [["v1"], ["v2", "v3"], ["v1"], ["v4", "v1"]]
    found = {chart.title: chart for chart in charts.production_charts(trends)}
    assert {"latency_p95_ms (retrieval)", "latency_p95_ms (generation)"} < found.keys()
    assert len({rule.x for rule in found["refusal_rate"].rules}) == 4


def test_the_comment_and_show_give_the_claim_its_passage_and_what_people_ruled(shop):
    def citing(n, answer=None):
        steps = [
            {"name": "lookup", "contexts": []},
            {"name": "search", "contexts": [page(n), "Ad"]},
        ]
        return {"id": f"c{n}", "answer": answer or fact(n).replace(".", " [1]."), "steps": steps}

    def worse(n):
        miscited = fact(n).replace(".", " [2].")
        return citing(n, miscited if n == 7 else f"{citing(n)['answer']} See www.gold.example [1].")

    history = [{"role": "user", "content": "Hello."}, {"role": "assistant", "content": "Welcome."}]
    shop.configure(judge=CLAIM_JUDGE, gates={"faithfulness": TIGHT}).reply(citing, 10)
    shop.promoted([{**case(n), "history": history} for n in range(10)])
    comment = as_markdown(shop.reply(worse, 8, ()).project.gate("app"))
    assert comment.count("| Answer now |") == 3
    for row in (
        "| Earlier, assistant | Welcome. |",
        r"| Baseline's answer | The fee for item0 is 100 euros \[1\]. |",
        "| Failed claim (faithfulness) | See `www.gold.example.` |",
        r"| Held against | \# Item0 Every item0 is packed by hand.",
        "| c7: A citation is wrong |",
    ):
        assert row in comment

    appeal = Appeal(shop.engine())
    point = next(p for p in appeal.points if (p.case.id, p.metric.name) == ("c1", "faithfulness"))
    appeal.rule(
        point.content(point.after), "faithfulness", True, reviewer="Ann", note="Ours", saw=()
    )
    assert shop.project.show("c1").result.values["faithfulness"] == (1, 1)
    shown = shop.cli("show", "c1").stdout
    for line in (
        "Ann gave full marks",
        "Step 1: lookup found nothing",
        "evidence, cited]",
        "Welcome.",
    ):
        assert line in shown
    assert "Held against: # Item2" in shop.cli("show", "c2").stdout


@pytest.mark.parametrize(
    "address",
    ["www.a.example", "HTTPS://a.example/_x_", "ann@a.example", "@ann", "#12", "o/r#12", "GH-12"],
)
def test_an_address_in_a_comment_is_code_and_so_no_link(address):
    said = f"*See* `{address}` or ({address}), for recall@5."
    [parts] = (token.children for token in MarkdownIt().parseInline(escape(said)))
    assert "".join(part.content for part in parts) == said
    assert [p.content for p in parts if p.type != "text"] == [address, f"({address}),"]

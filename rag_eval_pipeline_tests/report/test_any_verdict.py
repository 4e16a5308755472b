"""After any history, the page, the comment, JUnit and `show` say what `gate --json` said."""

import json
from collections import Counter
from itertools import permutations
from random import Random
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from rag_eval_pipeline.analysis.leaderboard import Board
from rag_eval_pipeline.domain.causes import Cause
from rag_eval_pipeline.domain.errors import Refused
from rag_eval_pipeline.domain.verdicts import Gate
from rag_eval_pipeline.report.page import render
from rag_eval_pipeline_tests.support.claims import CLAIM_JUDGE, SCRIPTED, script
from testbed.shop import Shop, case, fact, good_reply, missed_reply

SIZE = 12
MOVES = ["repeat", "fast", "retrieval", "promotion", "rollback", "errors"]
OPTIONS = {"repeat": ["--repeat", 2], "fast": ["--fast"], "retrieval": ["--only", "retrieval"]}


def replies(random, cost, harm, errors=False):
    def one(n):
        faults = [missed_reply(n), missed_reply(n), {**good_reply(n), "answer": f"{fact(n)} Gold."}]
        faults += [{**good_reply(n), "answer": "I don't know."}, *[None] * 2 * errors]
        reply = random.choice(faults) if random.random() < harm else good_reply(n)
        return reply and {**reply, "cost_usd": cost * random.choice([1, 1.0001])}

    return {case(n)["question"]: [one(n), one(n)] for n in range(SIZE)}


def assert_written(texts, values):
    """Each text is its value, rounded, and no two values that differ have one text."""
    seen = {}
    for text, value in zip(texts, values, strict=True):
        if value is None:
            assert text == "-"
            continue
        number = text.split()[0].replace(",", "")
        step = 10 ** -len(number.partition(".")[2])
        assert abs(float(number) - value) <= step * 0.501 + abs(value) * 1e-12
        assert seen.setdefault(number, value) == pytest.approx(value, rel=1e-9, abs=1e-14)


def assert_row(check, baseline, now, change, interval):
    assert_written([baseline, now], [check["baseline"], check["candidate"]])
    assert_written([change], [check["delta"]])
    assert_written(interval.split(" to "), check["ci"] or [None])


def label(check):
    return check["metric"] + ("" if check["slice"] == "all" else f" ({check['slice']})")


def assert_comment(verdict, text):
    comment = BeautifulSoup(MarkdownIt("js-default").render(text), "html.parser")
    rows = [[cell.text for cell in row.select("td")] for row in comment.select("tbody tr")]
    checks = {label(check): check for check in verdict["checks"]}
    assert verdict["reason"] in comment.text
    for name, *cells in (row for row in rows if row[0] in checks):
        assert_row(checks[name], *cells[:4])
    assert {c for c in checks if checks[c]["delta"] and "(" not in c} <= {row[0] for row in rows}
    counts = [
        [Cause(c["cause"]).label, str(c["baseline"]), str(c["cases"])] for c in verdict["causes"]
    ]
    assert [row[:3] for row in rows if len(row) == 5] == counts
    assert [row[0] for row in rows if len(row) == 3] == [c["id"] for c in verdict["worse_cases"]]
    answers = [example["answer"] for example in verdict["examples"]]
    assert [row[1] for row in rows if row[0] == "Answer now"] == answers


def assert_page(verdict, html):
    page = BeautifulSoup(html, "html.parser")
    article = page.find("article", id=verdict["config"])
    assert verdict["reason"].replace("`", "") in article.h1.text
    rows = {" ".join(row.th.stripped_strings): row for row in article.select(".checks tr[title]")}
    assert len(rows) == len(verdict["checks"])
    for check in verdict["checks"]:
        row = rows[label(check).replace("(", "").replace(")", "")]
        assert_row(check, *(cell.text for cell in row.select("[data-label]")[:4]))
        if check["slice"] != "all":
            of_type = next(
                r for r in article.select(".types tbody tr") if r.th.text == check["slice"]
            )
            cell = of_type.find("td", attrs={"data-label": check["metric"]})
            assert_written([cell.text], [check["candidate"]])
    counts = [
        [int(c.text) for c in row.select("[data-label]")]
        for row in article.select(".causes tbody tr")
    ]
    assert counts == [[count["baseline"], count["cases"]] for count in verdict["causes"]]

    data = json.loads(page.find(id="/data").text)["configs"][int(article["data-number"])]
    assert len(data["cases"]) + len(data["sound"]) == verdict["cases_used"]
    for shown, found in zip(data["cases"], verdict["cases"], strict=True):
        assert (shown["id"], shown["change"]) == (found["id"], found["change"])
        assert shown["now"].get("detail") == (found["diagnosis"] or {}).get("detail")
        scores = {name: texts for name, *texts in shown.get("scores", [])}
        for metric, values in found["lost"].items():
            assert_written(scores[metric], values)
    causes = Counter(shown["now"]["cause"] for shown in data["cases"] if "cause" in shown["now"])
    assert causes == {c["cause"]: c["cases"] for c in verdict["causes"] if c["cases"]}


def assert_ranks_and_history(verdict, report):
    checks = {c["metric"]: c for c in verdict["checks"] if c["slice"] == "all" and c["pairs"]}
    for board in report.boards:
        for one, other in permutations(board.ranks, 2):
            assert not board.is_ahead(one, other) or board.ranks[one] < board.ranks[other]
        for entry in (e for e in board.entries if e.info.id == verdict["run_id"] and not e.role):
            for column in (c for c in board.columns if c.metric.name in checks):
                check = checks[column.metric.name]
                assert column.summaries[entry].value == pytest.approx(check["candidate"], 1e-12, 0)
                if {entry, entry.held_to} <= {*column.rivals} and entry is not entry.held_to:
                    lost = check["outcome"] in ("regression", "marginal")
                    assert ((entry.held_to, entry) in column.beats) == lost
    if verdict["scope"] == "full":
        last = report.history.moments[-1]
        assert last.run.info.id == verdict["run_id"]
        assert all(last.values[name][0] == check["candidate"] for name, check in checks.items())


@pytest.mark.usefixtures("unchecked_freezes")
@pytest.mark.parametrize(("seed", "cost"), [(0, 3e-7), (1, 4e8)])
def test_every_output_says_what_the_gate_said(tmp_path, seed, cost):
    random, shop = Random(seed), Shop(tmp_path / "shop", size=SIZE)
    gates = {n: {"tolerance": "3%"} for n in ("recall@5", "faithfulness", "cost_per_query_usd")}
    configs = {"app": SCRIPTED, "rival": SCRIPTED | {"compare_to": "app"}}
    shop.configure(judge=CLAIM_JUDGE, gates=gates, configs=configs, max_error_rate=0.1)
    script(shop, replies(random, cost, 0.1))
    shop.promoted([{**case(n), "type": f"t{n % 2}", "must_pass": n == seed} for n in range(SIZE)])
    baseline, comment, junit = (shop.root / n for n in ("baselines/app.jsonl", "c.md", "j.xml"))
    first = baseline.read_bytes()
    for move in random.sample(MOVES, len(MOVES)):
        cost *= random.choice([1, 1.0004, 1.4, 0.7])
        script(shop, replies(random, cost, random.choice([0.1, 0.5, 0.9]), move == "errors"))
        if move == "promotion":
            try:
                shop.project.promote("app", reason="It is cheaper.")
            except Refused:
                continue
        if move == "rollback":
            baseline.write_bytes(first)
        config, files = random.choice(list(configs)), ["--markdown", comment, "--junit", junit]
        verdict = json.loads(
            shop.cli("gate", config, "--json", *files, *OPTIONS.get(move, [])).stdout
        )
        report = shop.project.report()
        assert_page(verdict, render(report).html)
        assert_comment(verdict, comment.read_text())
        assert_ranks_and_history(verdict, report)
        tests = ElementTree.parse(junit).findall("testsuite/testcase")
        said = [(test.get("name"), test[0].get("message") or test[0].text) for test in tests]
        assert said == [(label(check), check["reason"]) for check in verdict["checks"]]
        for found in verdict["cases"][:1]:
            shown = shop.project.show(found["id"], config=config).result.model_dump(mode="json")
            assert shown["candidate"]["diagnosis"] == found["diagnosis"]
            assert found["lost"].items() <= shown["values"].items()


@given(st.lists(st.sets(st.sampled_from(list(permutations("abcde", 2)))), min_size=1, max_size=3))
def test_no_rank_is_above_that_of_a_config_that_is_ahead(duels):
    """Tests on pairs need not agree with each other: they may even run in a circle."""
    names, metric = list("abcde"), SimpleNamespace(name="m", gate=Gate.RETRIEVAL)
    columns = [SimpleNamespace(metric=metric, rivals=names, beats=beats) for beats in duels]
    board = Board(list(names), columns).rank(names)
    assert 1 in board.ranks.values()
    for one, other in permutations(names, 2):
        assert not board.is_ahead(one, other) or board.ranks[one] <= board.ranks[other]
